import { appendFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { testBus } from '../../../../../libs/adapters/messaging/src/test-support';
import { scratch } from '../../../../../test/support/repo';
import { SessionFiles } from './session-files';

const { blobs } = await testBus();
const textsOf = ({ files }: SessionFiles) =>
  Object.fromEntries([...files].map(([path, bytes]) => [path, String(bytes)]));

test('whatever is appended, rewritten and removed, the last save loads as the files were', async () => {
  const move = fc.record({
    name: fc.constantFrom('a', 'deep/b'),
    how: fc.constantFrom('append', 'append', 'rewrite', 'remove'),
    text: fc.string({ minLength: 1 }),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(move, { minLength: 1, maxLength: 8 }), async (moves) => {
      const home = scratch({ 's/deep/kept': 'kept', 'other/file': 'not saved' });
      const expected: Record<string, string> = { '/deep/kept': 'kept' };
      let session = await SessionFiles.load(blobs, null);
      for (const { name, how, text } of moves) {
        const [path, key] = [join(home, 's', name), `/${name}`];
        if (how === 'remove') rmSync(path, { force: true });
        else (how === 'append' ? appendFileSync : writeFileSync)(path, text);
        if (how === 'remove') delete expected[key];
        else expected[key] = (how === 'append' ? (expected[key] ?? '') : '') + text;
        await session.save(home, 's');
        session = await SessionFiles.load(blobs, session.head);
        expect(textsOf(session)).toEqual(expected);
      }
    }),
    { seed: 1, numRuns: 15 },
  );
});

test('a save holds only what is new, and no link leads it out of the home folder', async () => {
  const secrets = scratch({ key: 'secret' });
  const home = scratch({ 's/log': Array.from({ length: 20_000 }, (_, at) => Math.sin(at)).join() });
  symlinkSync(secrets, join(home, 's/folder'));
  symlinkSync(join(secrets, 'key'), join(home, 's/file'));
  symlinkSync(secrets, join(home, 'linked'));
  const session = await SessionFiles.load(blobs, null);

  await session.save(home, 'linked');
  expect(session.head).toBeNull();
  await session.save(home, 's');
  appendFileSync(join(home, 's/log'), 'one more line');
  await session.save(home, 's');

  expect(session.head!.bytes).toBeLessThan(300);
  expect([...session.files.keys()]).toEqual(['/log']);
});
