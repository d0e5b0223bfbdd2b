import { randomInt } from 'node:crypto';
import { call, finish, inOrder } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { processesWith } from '../../libs/adapters/sandbox/src/test-support';
import { Installation } from '../support/installation';
import { eventually } from '../support/processes';
import { createProfile, createRepo, git, makefile, scratch } from '../support/repo';
import { shell } from '../support/scripts';

const uniqueSeconds = () => `600.${randomInt(1e9, 2e9)}`;
const background = (command: string) => call('shell', { command, background: true });
const gone = (word: string) => eventually(() => expect(processesWith(word)).toEqual([]));

test('no process outlives a park or the end, and the agent hears once of each loss', async () => {
  const zr = new Installation();
  const word = uniqueSeconds();
  const model = await zr.model(
    inOrder(
      background(`sleep ${word}`),
      shell('echo mine > /tmp/kept; echo work > a.txt; git stash -q'),
      finish('done', 'Done.'),
      shell('git stash pop -q; cat /tmp/kept'),
      call('read_file', { path: 'a.txt' }),
      background(`sleep ${word}`),
      finish('blocked', 'May I?'),
      shell('git status --short; git stash list'),
      finish('done', 'Done.'),
    ),
  );
  await zr.serve();
  const repo = createRepo({ Makefile: makefile({ test: 'test ! -e /tmp/kept' }), 'a.txt': 'base\n' });
  const profile = createProfile('approvals: [{ tool: read_file }]');
  const run = await zr.startRun(repo, ['--profile', profile]).id();
  const status = (wanted: string) =>
    eventually(async () => {
      const record = await (await zr.http(`/v1/runs/${run}`)).json();
      expect(record.status).toBe(wanted);
      return record;
    });
  const { approval } = await status('WAITING');
  await gone(word);
  await zr.cli(['approvals', 'approve', approval.id]);
  await status('NEEDS_INPUT');
  await gone(word);
  const record = await zr.json(['run', 'resume', run, '--message', 'Yes.']);

  const heard = model.exchanges.map(({ turn }) => turn.latest);
  expect(heard[3]).toContain('holds stashed work');
  expect(heard[4]).toContain('mine');
  const turnsWith = (text: string) => heard.flatMap((latest, index) => (latest.includes(text) ? index : []));
  expect([turnsWith('your sandbox was restarted'), turnsWith('/repo was rebuilt')]).toEqual([[5], [7]]);
  expect(heard[8]).toContain(' M a.txt');
  expect([record.status, git(repo, 'show', `${record.branch}:a.txt`)]).toEqual(['COMPLETED', 'work']);
  expect((await zr.cli(['replay', run, '--verify'])).code).toBe(0);
});

test.each(['git stash -qu', 'git add -A; git commit -qm Mine; git checkout -q main'])(
  'work that is put aside with %s can be brought back after a resume',
  async (aside) => {
    const zr = new Installation();
    const script = inOrder(shell('echo work > a.txt; echo new > b.txt'), shell(aside), finish('blocked', 'May I?'));
    await zr.model((turn) => {
      const command = /"(git restore [^"]+)"/.exec(turn.latest)?.[1];
      return command ? shell(command) : turn.index < 3 ? script(turn) : finish('done', 'Done.');
    });
    const repo = createRepo({ Makefile: makefile(), 'a.txt': 'base\n' });
    const { id } = (await zr.run(repo)).record;
    const { status, branch } = await zr.json(['run', 'resume', id, '--message', 'Yes.']);
    expect([status, git(repo, 'show', `${branch}:a.txt`, `${branch}:b.txt`)]).toEqual(['COMPLETED', 'work\nnew']);
  },
);

test('an agent that finishes with its work on another branch is told how to bring it back', async () => {
  const zr = new Installation();
  const aside = shell('git add -A; git commit -qm Mine; git checkout -q main');
  const script = inOrder(shell('echo work > a.txt'), aside);
  await zr.model((turn) => {
    const command = /"(git restore [^"]+)"/.exec(turn.results[0]?.text ?? '')?.[1];
    return command ? shell(command) : turn.index < 2 ? script(turn) : finish('done', 'Done.');
  });
  const repo = createRepo({ Makefile: makefile(), 'a.txt': 'base\n' });
  const { status, branch } = (await zr.run(repo)).record;
  expect([status, git(repo, 'show', `${branch}:a.txt`)]).toEqual(['COMPLETED', 'work']);
});

test('calls go to the gate-runner that has the sandbox, which dies with it', { tags: ['long'] }, async () => {
  const zr = new Installation();
  await zr.externalNats();
  const word = uniqueSeconds();
  const count = shell('echo >> /tmp/calls; wc -l < /tmp/calls');
  const script = inOrder(
    background(`sleep ${word}`),
    count,
    count,
    count,
    count,
    shell('touch a'),
    count,
    finish('done', 'Done.'),
  );
  const model = await zr.model(async (turn) => {
    if (turn.index === 1) await zr.serve(['serve', 'gate-runner'], { env: { ZOMBIE_HOME: scratch() } });
    if (turn.index === 6) await first!.kill('SIGKILL').then(() => gone(word));
    return script(turn);
  });
  const [first] = await Promise.all(
    ['gate-runner', 'ingress', 'scheduler', 'agent-executor', 'budget-ledger', 'memory'].map((name) =>
      zr.serve(['serve', name]),
    ),
  );
  const repo = createRepo();
  const { record } = await zr.run(repo);
  const heard = model.exchanges.map(({ turn }) => turn.latest);
  expect(heard[5]).toContain('--- stdout ---\n4\n');
  expect(heard[7]).toMatch(/--- stdout ---\n1\n.*\/repo was rebuilt/s);
  expect([record.status, git(repo, 'diff', '--name-only', 'main', record.branch!)]).toEqual(['COMPLETED', 'a']);
});
