import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parsePublicKey, storedLog } from '@zombie/audit';
import { Bus } from '@zombie/messaging';
import { inOrder, say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation, ROOT } from '../support/installation';
import { createRepo, git, makefile, scratch, writeFiles } from '../support/repo';
import { oneChange, write } from '../support/scripts';
import { holdsEvents, problemsIn } from '../support/stored-logs';

const FIXTURES = join(ROOT, 'test/fixtures');

test('a reviewer with an export and the key confirms a commit, with no installation', async () => {
  const repo = createRepo({ Makefile: makefile({ test: 'seq 1 9000' }) });
  const zombie = new Installation();
  await zombie.model(oneChange);
  const { record } = await zombie.run(repo);
  const folder = scratch();
  const [file, key] = [join(folder, 'run.jsonl'), join(folder, 'key.pem')];

  const own = await zombie.json(['replay', record.id, '--export', file, '--verify']);
  writeFileSync(key, (await zombie.cli(['key'])).stdout);

  expect(own).toMatchObject({ verified: true, requests: 3, blobs: 5, ending: { status: 'COMPLETED' } });
  expect([statSync(file).mode & 0o777, readdirSync(folder).sort()]).toEqual([0o600, ['key.pem', 'run.jsonl']]);
  expect(holdsEvents(join(zombie.home, 'nats'))).toBe(true);

  const reviewer = new Installation();
  const verify = (...args: string[]) => reviewer.cli(['replay', '--from', file, '--verify', ...args]);
  const confirm = (ref: string) => verify('--public-key', key, '--commit', ref, '--repo', repo);
  const amended = (name: string, ...args: string[]) => {
    git(repo, 'checkout', '-b', name, record.branch!);
    if (name === 'more') writeFiles(repo, { 'work.txt': 'and more\n' });
    git(repo, 'commit', '--amend', '--all', ...args);
    return name;
  };
  const refs = [
    amended('signed', '--no-edit', '--signoff'),
    amended('more', '--no-edit'),
    amended('bare', '-m', 'Work'),
  ];
  const results = await Promise.all([verify(), ...[record.branch!, ...refs].map(confirm)]);

  expect(results.map(({ code, stdout, stderr }) => [code, (stdout + stderr).trim().split('\n').at(-1)])).toEqual([
    [2, expect.stringContaining('Give --public-key')],
    [0, expect.stringContaining('is the one that this run delivered')],
    [0, expect.stringContaining('amended or rebased')],
    [1, expect.stringContaining('is not one that passed the gates')],
    [1, expect.stringContaining('has no trailer')],
  ]);
  expect(existsSync(reviewer.home)).toBe(false);
});

test('stored exports replay, and a bad file fails with its cause', async () => {
  const whole = readFileSync(join(FIXTURES, 'signed/resumed.jsonl'), 'utf8');
  const folder = scratch({ 'changed.jsonl': whole.replace('Mend the sum', 'Bend the sum'), 'text.jsonl': 'Hello\n' });
  const reviewer = new Installation();
  const verify = (file: string, ...args: string[]) =>
    reviewer.cli(['replay', '--from', file, '--verify', '--public-key', join(FIXTURES, 'signed/key.pem'), ...args]);

  const [changed, text, unsigned, ...replays] = await Promise.all([
    verify(join(folder, 'changed.jsonl'), '--json'),
    verify(join(folder, 'text.jsonl')),
    verify(join(FIXTURES, 'unsigned/repaired.jsonl')),
    ...['signed/repaired', 'signed/resumed', 'unsigned/repaired'].map((name) =>
      reviewer.cli(['replay', '--from', join(FIXTURES, `${name}.jsonl`)]),
    ),
  ]);

  expect([changed.code, text.code, unsigned.code]).toEqual([1, 1, 1]);
  expect(JSON.parse(changed.stdout)).toMatchObject({ verified: false, problem: { step: { type: 'model_replied' } } });
  expect([text.stdout, text.stderr]).toEqual([expect.stringContaining("does not begin with an export's header"), '']);
  expect(unsigned.stdout).toMatch(/not signed\.\nAll else is intact/);
  for (const { code, stdout } of replays)
    expect([code, stdout]).toEqual([0, expect.stringContaining('gate test PASS')]);
});

test('a server gives its key, says that a commit needs review, and signs no damaged log', async () => {
  const repo = createRepo({ Makefile: makefile({ test: 'false' }) });
  const zombie = new Installation();
  const nats = await zombie.externalNats();
  await zombie.model(inOrder(write('Makefile', makefile()), say('Done.'), say('It had to go.')));
  await zombie.serve();
  const { record } = await zombie.run(repo);
  const { api_url, token } = JSON.parse(readFileSync(join(zombie.home, 'connection.json'), 'utf8'));
  const remote = new Installation();
  Object.assign(remote.env, { ZOMBIE_API_URL: api_url, ZOMBIE_TOKEN: token });
  const file = join(scratch({ 'run.jsonl': 'earlier' }), 'run.jsonl');

  const [review, key] = await Promise.all([
    remote.cli(['replay', record.id, '--verify', '--commit', record.branch!, '--repo', repo]),
    remote.json(['key']),
  ]);

  expect(review.code).toBe(3);
  expect(review.stdout).toContain('flag: The change touches files that judge it: Makefile (changed)');
  expect(review.stdout).toContain(key.base64);

  zombie.damagesLogs = true;
  const bus = await Bus.connect(nats.url);
  await using _ = { [Symbol.asyncDispose]: () => bus.close() };
  const { events } = await storedLog(bus, record.id);
  await bus.streams.purge('events', record.id);
  await bus.streams.add('events', record.id, events.with(2, { ...events[2]!, note: 'added later' }));

  const [verified, exported] = await Promise.all([
    remote.cli(['replay', record.id, '--verify']),
    remote.cli(['replay', record.id, '--export', file]),
  ]);

  const named = expect.stringContaining('Step 3 (repo_inspected): It does not match its hash.');
  expect([verified.code, verified.stdout, exported.code, exported.stderr]).toEqual([1, named, 2, named]);
  expect(await problemsIn(bus, [parsePublicKey(key.pem)!])).toEqual([named]);
  expect([readFileSync(file, 'utf8'), readdirSync(join(file, '..'))]).toEqual(['earlier', ['run.jsonl']]);
  expect(existsSync(remote.home)).toBe(false);
});
