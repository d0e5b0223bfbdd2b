import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, inOrder, say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { scenario } from '../support/providers';
import { createProfile, createRepo, git, gitBytes, makefile, scratch, writeFiles } from '../support/repo';
import { oneChange, outcomes, shell, write } from '../support/scripts';

const lintsTabs = 'if grep -q TAB app.txt; then echo "app.txt has a TAB"; echo "lint gave up" >&2; exit 1; fi';

scenario.always('a lint failure goes back as a new turn, and the branch holds exactly the tested tree', async () => {
  const repo = createRepo({
    Makefile: makefile({ lint: lintsTabs, build: 'echo built > out.bin' }),
    'app.txt': 'old\n',
    'staged.txt': 'committed\n',
    'AGENTS.md': 'Always sign off with a bow.\n',
  });
  writeFiles(repo, { 'app.txt': 'my unsaved idea\n', 'staged.txt': 'staged\n', 'untracked.txt': 'mine\n' });
  git(repo, 'add', 'staged.txt');
  const userState = () => [
    git(repo, 'status', '--porcelain', '--branch'),
    git(repo, 'diff'),
    git(repo, 'diff', '--cached'),
  ];
  const before = userState();
  const zombie = new Installation();
  const model = await zombie.model(
    inOrder(
      write('app.txt', 'new TAB\n'),
      say('Done.'),
      call('edit_file', { path: 'app.txt', old: ' TAB', new: '' }),
      say('Removed the TAB.'),
    ),
  );

  const { code, record, stderr } = await zombie.run(repo, [], { stdin: '# Renew the app\n\nMake it new.' });

  expect(code).toBe(0);
  expect(record).toMatchObject({
    status: 'COMPLETED',
    zombie: 'coder',
    actor: 'steer:ana',
    result: 'Removed the TAB.',
  });
  expect(outcomes(record)).toEqual(['lint FAIL', 'lint PASS', 'test PASS', 'build PASS']);
  const [first, , repair] = model.exchanges.map(({ turn }) => turn);
  expect(first?.opening).toContain('Make it new.');
  expect(first?.opening).toContain('Always sign off with a bow.');
  expect(repair).toMatchObject({ step: 2, results: [{ text: 'Recorded.' }] });
  expect(repair?.latest).toMatch(/stdout ---\napp.txt has a TAB[^]*stderr ---\nlint gave up/);

  const branch = `zombie/${record.id}/renew-the-app`;
  expect(record.branch).toBe(branch);
  expect(new Set(record.gate_loops.slice(2).map(({ tree }) => tree))).toEqual(
    new Set([git(repo, 'rev-parse', `${branch}^{tree}`)]),
  );
  expect(git(repo, 'diff', '--name-only', 'main', branch)).toBe('app.txt');
  expect(git(repo, 'show', `${branch}:app.txt`)).toBe('new');
  expect(git(repo, 'rev-parse', `${branch}^`)).toBe(git(repo, 'rev-parse', 'main'));
  expect(userState()).toEqual(before);
  expect(readFileSync(join(repo, 'untracked.txt'), 'utf8')).toBe('mine\n');
  for (const shown of ['uncommitted changes', 'stage 1', 'tool write_file app.txt', 'gate lint FAIL', 'spent $']) {
    expect(stderr).toContain(shown);
  }

  const { events } = await zombie.replay(record.id);
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
  expect(new Set(events.map(({ traceparent }) => traceparent)).size).toBe(1);
  const timeline = (await zombie.cli(['replay', record.id])).stdout;
  expect(timeline).toMatch(
    /stage 1[^]*write_file[^]*lint FAIL[^]*has a TAB[^]*repair 1 of 3[^]*build PASS[^]*COMPLETED/,
  );
  const patch = (await zombie.cli(['run', 'diff', record.id])).stdout;
  expect(patch).toContain('-old\n+new\n');
});

scenario('a repair for test that breaks lint is caught', async () => {
  const repo = createRepo({ Makefile: makefile({ lint: lintsTabs, test: 'grep -q right app.txt' }), 'app.txt': '' });
  const zombie = new Installation();
  const attempt = (text: string) => [write('app.txt', text), say('Done.')];
  await zombie.model(inOrder(...attempt('wrong'), ...attempt('right TAB'), ...attempt('right')));

  const { record } = await zombie.run(repo);

  expect(outcomes(record)).toEqual(['lint PASS', 'test FAIL', 'lint FAIL', 'lint PASS', 'test PASS', 'build PASS']);
  expect(git(repo, 'show', `${record.branch}:app.txt`)).toBe('right');
});

const neverPasses = makefile({ test: 'cat app.txt; echo "no good" >&2; exit 7' });
const keepsTrying = ({ step }: { step: number }) =>
  step % 2 ? say('Done.') : write('app.txt', `try ${step / 2 + 1}\n`);
const executionsOf = (gate: string, record: Parameters<typeof outcomes>[0]) =>
  record.gate_loops.filter((loop) => loop.gate === gate && loop.purpose === 'gate').length;

scenario('a gate that never passes gets 3 repairs and 4 executions, and status tells of it', async () => {
  const repo = createRepo({ Makefile: neverPasses });
  const zombie = new Installation();
  await zombie.model(keepsTrying);

  const { code, record } = await zombie.run(repo);

  expect(code).toBe(1);
  expect(record).toMatchObject({ status: 'FAILED', failure_label: 'gate_exhausted', branch: null });
  expect([executionsOf('test', record), executionsOf('build', record)]).toEqual([4, 0]);
  expect(record.gate_failure).toMatchObject({ gate: 'test', repair_attempts: 3, stdout: 'try 4\n' });
  expect(git(repo, 'branch', '--list', 'zombie/*')).toBe('');
  const status = await zombie.cli(['run', 'status', record.id]);
  expect(status.code).toBe(0);
  expect(status.stdout).toMatch(/Failed gate: test, repair attempts: 3[^]*try 4[^]*no good/);
  expect(await zombie.json(['run', 'status', record.id])).toEqual(record);
  expect((await zombie.cli(['run', 'diff', record.id])).stdout).toContain('+try 4');
});

scenario.for([
  { where: 'the profile', settings: 'gate_loop: { max_repair_loops: 1 }', flags: [], executions: 2 },
  {
    where: 'the gate',
    settings: 'gate_loop: { max_repair_loops: 1, gates: [{ name: test, max_repair_loops: 5 }] }',
    flags: [],
    executions: 6,
  },
  {
    where: 'the flag',
    settings: 'gate_loop: { max_repair_loops: 4 }',
    flags: ['--max-repair-loops', '0'],
    executions: 1,
  },
])('the repair limit can be set by $where', { tags: ['long'] }, async ({ settings, flags, executions }) => {
  const zombie = new Installation();
  await zombie.model(keepsTrying);
  const { record } = await zombie.run(createRepo({ Makefile: neverPasses }), [
    '--profile',
    createProfile(settings),
    ...flags,
  ]);
  expect(executionsOf('test', record)).toBe(executions);
  expect(record.gate_failure?.repair_attempts).toBe(executions - 1);
});

scenario('run_gate spends no repair, and what passes owes nothing to ignored files', async () => {
  const repo = createRepo({
    Makefile: makefile({
      setup: 'mkdir deps && echo installed > deps/lib',
      test: 'grep -qx installed deps/lib && grep -q right app.txt ignored.txt -s',
    }),
    '.gitignore': 'ignored.txt\n',
    'app.txt': 'wrong\n',
  });
  const zombie = new Installation();
  const model = await zombie.model(
    inOrder(
      shell('cat deps/lib; echo right > ignored.txt; echo tampered > deps/lib; echo note > note.txt'),
      call('run_gate', { gate: 'test' }),
      say('Done.'),
      write('app.txt', 'right\n'),
      say('Done.'),
    ),
  );

  const { record } = await zombie.run(repo, ['--max-repair-loops', '1']);

  expect(model.exchanges[1]?.turn.latest).toContain('installed');
  expect(model.exchanges[2]?.turn.results[0]).toMatchObject({ isError: true });
  expect(record.gate_loops[0]).toMatchObject({ gate: 'test', purpose: 'agent', outcome: 'FAIL' });
  expect(outcomes(record).slice(1)).toEqual(['lint PASS', 'test FAIL', 'lint PASS', 'test PASS', 'build PASS']);
  expect(git(repo, 'diff', '--name-only', 'main', record.branch!)).toBe('app.txt\nnote.txt');
});

scenario('a spec that leads to no change gives no branch', async () => {
  const zombie = new Installation();
  await zombie.model(inOrder(say('It is fine as it is.')));
  const { code, record } = await zombie.run(createRepo());
  expect(code).toBe(1);
  expect(record).toMatchObject({ failure_label: 'no_changes', branch: null, result: 'It is fine as it is.' });
});

test('a repo given by URL gets the branch pushed, from the base that was asked for', { tags: ['long'] }, async () => {
  const source = createRepo();
  git(source, 'checkout', '-b', 'release');
  git(source, 'commit', '--allow-empty', '-m', 'Release');
  git(source, 'checkout', 'main');
  const remote = scratch();
  gitBytes(source, 'clone', '--bare', '.', remote);
  const zombie = new Installation();
  await zombie.model(oneChange);

  const { record } = await zombie.run(`file://${remote}`, ['--base', 'release']);

  expect(record.status).toBe('COMPLETED');
  expect(git(remote, 'rev-parse', record.branch!, `${record.branch}^`)).toBe(
    `${record.commit}\n${git(source, 'rev-parse', 'release')}`,
  );
});

test('--check runs set-up and every gate on the base, with no key', { tags: ['long'] }, async () => {
  const repo = createRepo({ Makefile: makefile({ lint: 'echo "bad $$STYLE"; false', test: 'test -f made' }) });
  const zombie = new Installation();
  const check = ['run', '--check', '--setup', 'touch made', '--env', 'STYLE=style'];

  const failed = await zombie.json(check, { cwd: repo });
  expect(outcomes(failed)).toEqual(['lint FAIL', 'test PASS', 'build PASS']);
  expect(failed).toMatchObject({
    status: 'FAILED',
    cost_dollars: 0,
    gate_failure: { gate: 'lint', stdout: 'bad style\n' },
  });
  expect((await zombie.cli([...check, '--gate', 'lint='], { cwd: repo })).code).toBe(0);
});
