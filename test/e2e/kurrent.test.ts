import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { KurrentDouble } from '../support/kurrent';
import { eventually } from '../support/processes';
import { createRepo } from '../support/repo';
import { oneChange } from '../support/scripts';

const PASSWORD = 'hunter2 @:/';

const finding = async (zombie: Installation) =>
  (await zombie.json(['doctor'])).checks.find(({ name }: { name: string }) => name === 'kurrentdb');

test('runs go on while KurrentDB is down, and replay from it elsewhere once it is back', async () => {
  const kurrent = await KurrentDouble.start(PASSWORD);
  const zombie = new Installation();
  // The client warns of an unknown option by printing the whole URL.
  zombie.env.KURRENTDB_URL = `${kurrent.url}&unknown=1`;
  await zombie.model(oneChange);
  const repo = createRepo();
  const typesIn = (run: string) => kurrent.records(`zombie_run-${run}`).map(({ type }) => type);

  const first = await zombie.run(repo);
  expect(typesIn(first.record.id).at(-1)).toBe('run_ended');
  expect(first.stderr).not.toContain('KurrentDB');

  kurrent.down();
  const second = await zombie.run(repo);
  expect([second.code, second.record.status]).toEqual([0, 'COMPLETED']);
  expect(second.stderr).toMatch(/not all in KurrentDB yet: KurrentDB at localhost:\d+ /);
  const down = await finding(zombie);
  expect(down.status).toBe('problem');

  await kurrent.up();
  expect((await finding(zombie)).detail).toMatch(/s behind, on 1 of the 2 newest runs/);
  kurrent.down();
  const server = await zombie.serve();
  await server.shows('Runs go on, and are copied later');
  await kurrent.up();
  await eventually(() => expect(typesIn(second.record.id).at(-1)).toBe('run_ended'));
  expect(await finding(zombie)).toMatchObject({ status: 'ok', detail: expect.stringContaining('not behind') });

  const elsewhere = new Installation();
  for (const { record } of [first, second]) {
    const local = await zombie.cli(['replay', record.id, '--json']);
    const mirrored = await elsewhere.cli(['replay', record.id, '--json', '--from', kurrent.url]);
    expect(local.stdout).toContain('run_ended');
    expect(mirrored.stdout, mirrored.stderr).toBe(local.stdout);
  }

  kurrent.hangs = true;
  const stopped = await server.kill('SIGTERM');
  expect(stopped.code).toBe(0);
  const log = readFileSync(join(zombie.home, 'runtime.log'), 'utf8');
  expect(log).toContain('KurrentDB');
  expect(JSON.stringify([first, second, down, stopped, log])).not.toContain('hunter2');
});
