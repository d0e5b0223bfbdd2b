import { call, inOrder, say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { createRepo, git, makefile } from '../support/repo';
import { outcomes, shell, write } from '../support/scripts';

const gates = (...names: string[]) => `gate_loop: { gates: [${names.join(', ')}] }\n`;

test('a gate finds what earlier ones built from the same files, whoever asks for it', async () => {
  const repo = createRepo({
    Makefile: makefile({
      build: 'mkdir out && cp src.txt out/ && echo junk > report.txt',
      test: 'cmp src.txt out/src.txt && echo "saw $$(cat out/src.txt)"',
    }),
    '.zombie.yaml': gates('build', 'test'),
    '.gitignore': 'out\n',
    'src.txt': 'old\n',
  });
  const zombie = new Installation();
  const model = await zombie.model(
    inOrder(write('src.txt', 'one\n'), call('run_gate', { gate: 'test' }), write('src.txt', 'two\n'), say('Done.')),
  );

  const { record } = await zombie.run(repo);

  expect(model.exchanges[2]!.turn.results[0]!.text).toContain('saw one');
  expect([record.status, ...outcomes(record)]).toEqual(['COMPLETED', 'test PASS', 'build PASS', 'test PASS']);
  expect(git(repo, 'diff', '--name-only', 'main', record.branch!)).toBe('src.txt');
});

test("what a gate formats or generates reaches the agent, later gates and the branch, at no repair's cost", async () => {
  const repo = createRepo({
    Makefile: makefile({
      // As a commit hook does, it fails when it has changed something.
      lint: '! grep -q " $$" defs/* || { sed -i "s/ *$$//" defs/*; false; }',
      build: 'rm gen/*; for f in defs/*; do cp $$f gen/$$(basename $$f).out; done; echo x > gen/log.txt',
      test: 'grep -rq b gen',
    }),
    '.zombie.yaml': 'gate_loop: { max_repair_loops: 0, gates: [lint, build, test] }\n',
    ...{ 'defs/a': 'a\n', 'defs/gone': 'x\n', 'gen/a.out': 'a\n', 'gen/gone.out': 'x\n' },
  });
  const zombie = new Installation();
  const model = await zombie.model(
    inOrder(
      shell('echo "a2  " > defs/a; echo kept > /tmp/mine'),
      call('run_gate', { gate: 'lint' }),
      shell('cat -E defs/a /tmp/mine; echo "b " > defs/b; rm defs/gone'),
      say('Done.'),
    ),
  );

  const { record } = await zombie.run(repo);

  expect(model.exchanges[2]!.turn.latest).toContain('gate "lint" rewrote defs/a');
  expect(model.exchanges[3]!.turn.results[0]!.text).toContain('a2$\nkept$');
  expect(outcomes(record).join()).toBe('lint FAIL,lint FAIL,lint PASS,build PASS,lint PASS,build PASS,test PASS');
  expect(record.status).toBe('COMPLETED');
  expect(JSON.stringify(record.evidence)).toContain('did to defs/a, defs/b.');
  const delivered = git(repo, 'grep', '', record.branch!, 'defs', 'gen').replaceAll(`${record.branch}:`, '');
  expect(delivered.split('\n')).toEqual(['defs/a:a2', 'defs/b:b', 'gen/a.out:a2', 'gen/b.out:b']);
});

test.each([
  ['true', 'COMPLETED'],
  ['sed -i s/done/DONE/ work.txt', 'NEEDS_REVIEW'],
])('a gate that never settles is reported, and changes nothing for the next: with "%s", %s', async (more, status) => {
  const repo = createRepo({
    Makefile: makefile({ lint: `echo x >> stamp.txt; ${more}`, test: 'git diff --exit-code' }),
    'stamp.txt': '',
  });
  const zombie = new Installation();
  await zombie.model(inOrder(write('work.txt', 'done\n'), say('Done.')));

  const { record } = await zombie.run(repo);

  expect(record.status).toBe(status);
  expect(JSON.stringify(record.evidence)).toContain('changes tracked files every time it runs: stamp.txt');
  expect(git(repo, 'diff', '--name-only', 'main', record.branch!)).toBe('work.txt');
});
