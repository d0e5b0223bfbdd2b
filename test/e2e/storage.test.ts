import { randomBytes } from 'node:crypto';
import { appendFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { createRepo, git, makefile, scratch } from '../support/repo';
import { oneChange } from '../support/scripts';

const bytesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).reduce(
    (sum, name) => sum + statSync(join(folder, name)).size,
    0,
  );

test("a fresh clone's new commit adds little to the store, and its export still has everything", async () => {
  const zombie = new Installation();
  await zombie.model(oneChange);
  const origin = createRepo({ Makefile: makefile(), large: randomBytes(1_000_000), notes: '' });
  const runInClone = async () => {
    const cwd = scratch();
    appendFileSync(join(origin, 'notes'), 'more\n');
    git(origin, 'commit', '-qam', 'More');
    git(cwd, 'clone', '-q', `file://${origin}`, '.');
    const record = await zombie.json(['run', 'Change it'], { cwd });
    expect(record.status).toBe('COMPLETED');
    const blobs = join(zombie.home, 'nats/jetstream/ZOMBIE/streams/OBJ_zombie_blobs');
    return { ...record, bytes: bytesIn(blobs) };
  };
  const [first, second] = [await runInClone(), await runInClone()];
  expect([first.bytes > 1_000_000, second.bytes - first.bytes < 20_000]).toEqual([true, true]);

  const file = join(scratch(), 'run.jsonl');
  await zombie.cli(['replay', second.id, '--export', file]);
  expect(await zombie.cli(['replay', '--from', file, '--verify'])).toMatchObject({ code: 0 });
  const events = (await zombie.cli(['replay', '--from', file, '--json'])).stdout.trim().split('\n').length;
  const diff = await new Installation().cli(['replay', '--from', file, '--diff', `${events}`]);
  expect(diff).toMatchObject({ code: 0, stdout: expect.stringContaining('diff --git') });
});
