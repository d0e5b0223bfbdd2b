import { join } from 'node:path';
import { inOrder, say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { createProfile, createRepo, makefile, scratch, type Files } from '../support/repo';
import { outcomes, shell } from '../support/scripts';

test('bad input is refused before any model call, with the fix', async () => {
  const zombie = new Installation();
  const model = await zombie.model(inOrder());
  const repo = createRepo();
  const specs = scratch({ 'task.md': 'Work', 'blank.md': '\n', 'huge.md': 'x'.repeat(1024 * 1024 + 1) });
  const spec = (name: string) => ['--spec', join(specs, name)];
  const task = spec('task.md');
  const cases: [string[], RegExp, Record<string, string>?][] = [
    [[], /--spec FILE/],
    [['stauts', 'x'], /Did you mean "zombiectl run status"/],
    [['task.md'], /--spec FILE/],
    [task, /write \$HOME/, { ZOMBIE_HOME: '~/data' }],
    [spec('missing.md'), /missing.md: there is no such file. Give --spec/],
    [spec('blank.md'), /the spec is empty/],
    [spec('huge.md'), /over the limit of 1 MiB/],
    [task, /Set ANTHROPIC_API_KEY/, { ANTHROPIC_API_KEY: '' }],
    [[...task, '--model', 'my-model'], /no known price[^]*models.yaml[^]*my-model: \{ context_tokens/],
    [task, /Did you mean claude-opus-5-6/, { ZOMBIE_MODEL: 'claude-opsu-5-6' }],
    [[...task, '--repo', specs], /is not in a git repo.*git init/],
    [[...task, '--repo', 'https://me:hunter2@127.0.0.1:1/a.git'], /holds a password/],
    [[...task, '--repo', 'https://hunter2@127.0.0.1:1/a.git'], /holds a user name or token/],
    [[...task, '--base', 'nowhere'], /"nowhere" names no commit/],
    [[...task, '--budget', '1,50'], /--budget 1,50: give dollars/],
    [[...task, '--timeout', '30'], /--timeout/],
    [[...task, '--gate', 'make check'], /--gate NAME=COMMAND/],
    [[...task, '--detach'], /--detach needs a server/],
    [[...task, '--bugdet', '1'], /Did you mean --budget/],
    [[...task, '--profile', createProfile('contxt: {}')], /TRIGGER.md:7: x-usezombie.contxt.*"context"/],
    [[...task, '--profile', createProfile('context: { context_cap_tokens: 1000 }')], /Raise context_cap_tokens/],
  ];

  for (const [args, message, env] of cases) {
    const { code, stderr } = await zombie.cli(['run', ...args], { cwd: repo, env });
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(message) });
    expect(stderr).not.toContain('hunter2');
  }

  expect(model.exchanges).toEqual([]);
  expect((await zombie.json(['runs', 'list'])).items).toEqual([]);
});

const others = 'lint:\n\t@true\nbuild:\n\t@true\n';

test.for<[string, Files]>([
  ['no rule', { Makefile: others }],
  ['no rule and a test folder', { Makefile: others, 'test/a': '' }],
  ['no rule and a test.sh', { Makefile: others, 'test.sh': 'exit 1' }],
  ['a bare .PHONY', { Makefile: `.PHONY: test\n${others}` }],
  ['a catch-all rule', { Makefile: `${others}%:\n\t@true\n` }],
])('a test target with %s is refused before any model call', { tags: ['long'] }, async ([, files]) => {
  const zombie = new Installation();
  const model = await zombie.model(inOrder());
  const { code, record, stderr } = await zombie.run(createRepo(files));
  expect(code).toBe(2);
  expect(record).toMatchObject({ status: 'FAILED', failure_label: 'gate_missing', stages: [] });
  expect(stderr).toContain('--gate test=');
  expect(model.exchanges).toEqual([]);
});

test.for<[string, Files]>([
  ['the target', { Makefile: `${others}test:\n\t@false\n`, 'test/a': '' }],
  ['a prerequisite', { Makefile: `${others}test: unit\nunit:\n\t@false\n`, 'unit/a': '' }],
  ["a sub-make's target", { Makefile: `${others}test:\n\t$(MAKE) unit\nunit:\n\t@false\n`, 'unit/a': '' }],
])('a folder with the name of %s does not make a pass', { tags: ['long'] }, async ([, files]) => {
  const record = await new Installation().json(['run', '--check', '--repo', createRepo(files)]);
  expect(record.status).toBe('FAILED');
  expect(outcomes(record)).not.toContain('test PASS');
});

test('a gate that pipes its output fails when its first command does', async () => {
  const repo = createRepo({ Makefile: makefile({ test: 'false' }) });
  const gates = ['lint=make lint | cat', 'test=make test | tee log', 'build=false | cat'].flatMap((gate) => [
    '--gate',
    gate,
  ]);
  const record = await new Installation().json(['run', '--check', '--repo', repo, ...gates]);
  expect(outcomes(record)).toEqual(['lint PASS', 'test FAIL', 'build FAIL']);
});

test('a target that the agent removes is a failure, not a pass', async () => {
  const zombie = new Installation();
  await zombie.model(inOrder(shell(`printf '${others}' > Makefile; mkdir test; touch test/a`), say('Done.')));
  const { record } = await zombie.run(createRepo(), ['--max-repair-loops', '0']);
  expect(record.gate_loops.findLast(({ purpose }) => purpose === 'gate')).toMatchObject({
    gate: 'test',
    outcome: 'FAIL',
    problem: expect.stringContaining('rule'),
  });
});

test('a failing set-up ends the run before any model call, with its output', async () => {
  const zombie = new Installation();
  const model = await zombie.model(inOrder());
  const { record, stderr } = await zombie.run(
    createRepo({ Makefile: makefile({ setup: 'echo "no such package"; false' }) }),
  );
  expect(record.failure_label).toBe('setup_failed');
  expect(stderr).toContain('no such package');
  expect((await zombie.cli(['run', 'status', record.id])).stdout).toContain('no such package');
  expect(model.exchanges).toEqual([]);
});
