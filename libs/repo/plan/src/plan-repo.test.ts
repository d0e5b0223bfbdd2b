import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';

import { commands, planOf, refusalOf, type Files } from './test-support';

const Makefile = 'lint test build:\n\ttrue\n';

const sh = (...args: string[]) => spawnSync('sh', args, { encoding: 'utf8' });

describe('precedence', () => {
  const described = {
    Makefile,
    '.zombie.yaml': `setup: file
env: { A: file, B: file, C: 1.10 }
sandbox: { memory: 1g }
gate_loop:
  max_repair_loops: 1
  gates: [unit, { name: e2e, command: ./e2e, max_repair_loops: 7, timeout: 1h }]`,
  };

  test("judge files add up, and the profile's sandbox, services and guard win", async () => {
    const file =
      'services: [{ command: db }]\nsandbox: { image: a, cpus: 0.5 }\ngate_loop: { judge_files: [checks/**] }';
    const files = { Makefile, '.zombie.yaml': file };
    expect(await planOf(files, {}, { image: 'b', judge_files: ['golden'] })).toMatchObject({
      ...{ services: [{ command: 'db' }], image: 'b', cpus: 0.5 },
      guard: { judge_files: ['checks/**', 'golden'] },
    });
    expect(await planOf(files, {}, { guard: false, services: [] })).not.toHaveProperty('guard');
  });

  test('the defaults', async () => {
    expect(await planOf({ Makefile })).toEqual({
      setup: null,
      env: {},
      guard: { judge_files: [] },
      memory_bytes: 4 * 1024 ** 3,
      gates: ['lint', 'test', 'build'].map((name) => ({
        name,
        command: `make ${name}`,
        max_repair_loops: 3,
        timeout_ms: 600_000,
      })),
    });
  });

  test('flags win over the profile, and the profile over the file', async () => {
    const profile = { setup: 'profile', env: { A: 'profile', B: 'profile' }, max_repair_loops: 2 };
    const flags = { env: { A: 'flag' }, gates: [{ name: 'e2e', command: 'flag' }] };
    expect(await planOf(described, flags, profile)).toEqual({
      setup: 'profile',
      guard: { judge_files: [] },
      env: { A: 'flag', B: 'profile', C: '1.10' },
      memory_bytes: 1024 ** 3,
      gates: [
        { name: 'unit', command: 'make unit', max_repair_loops: 2, timeout_ms: 600_000 },
        { name: 'e2e', command: 'flag', max_repair_loops: 7, timeout_ms: 3_600_000 },
      ],
    });
    expect(await planOf(described, { setup: '', max_repair_loops: 0 }, profile)).toMatchObject({
      setup: null,
      gates: [{ max_repair_loops: 0 }, { max_repair_loops: 0 }],
    });
  });

  test("a profile's gates replace the file's", async () => {
    const plan = await planOf(described, {}, { gates: [{ name: 'e2e' }] });
    expect(plan.gates).toEqual([{ name: 'e2e', command: 'make e2e', max_repair_loops: 1, timeout_ms: 600_000 }]);
  });

  test('--gate replaces in place, adds at the end and drops, the last word winning', async () => {
    const flag = fc.oneof(
      fc.record({ name: fc.constantFrom('lint', 'test', 'build'), command: fc.constantFrom('', 'a', 'b') }),
      fc.constant({ name: 'extra', command: 'c' }),
    );
    await fc.assert(
      fc.asyncProperty(fc.array(flag), async (gates) => {
        const wanted = ['lint', 'test', 'build', 'extra']
          .map((name) => [name, gates.findLast((gate) => gate.name === name)?.command ?? `make ${name}`])
          .filter(([, command]) => command !== '' && command !== 'make extra');
        if (wanted.length === 0)
          expect((await refusalOf({ Makefile }, { gates })).message).toContain('No gate is left');
        else expect(Object.entries(commands(await planOf({ Makefile }, { gates })))).toEqual(wanted);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  test('dropping an unknown gate is refused', async () => {
    const refusal = await refusalOf({ Makefile }, { gates: [{ name: 'biuld', command: '' }] });
    expect(refusal.message).toContain('Did you mean "build"?');
  });

  test('a command of several lines fails when any line does', async () => {
    const file = 'gate_loop:\n  gates:\n    - name: test\n      command: |\n        false\n        true\n';
    expect(sh('-c', commands(await planOf({ '.zombie.yaml': file })).test!).status).toBe(1);
  });
});

test.each([
  ['.zombie.yaml', 'env: {}\nsetpu: x', '.zombie.yaml:2: setpu: unknown key. Did you mean "setup"?'],
  ['.zombie.yaml', 'network: { allow: [a.example] }', '.zombie.yaml:1: network: a repo cannot grant'],
  ['.zombie.yaml', 'budget: {}', 'a repo cannot grant'],
  ['.zombie.yaml', 'gates: [a]', 'belongs under "gate_loop"'],
  ['.zombie.yaml', 'sandbox:\n  image: node 22', ':2: sandbox.image: '],
  ['.zombie.yaml', 's\0e\0', 'Save it as UTF-8'],
  ['.zombie.yaml', 'setup: npm\u00A0ci', 'no-break space'],
  ['.zombie.yaml', 'setup:\u00A0npm ci # first\nenv: {}', ':1: this line holds a no-break'],
  ['.zombie.yaml', 'env: {}\n\u00A0\u00A0A: b', 'no-break or invisible space'],
  ['.zombie.yaml', '```yaml\nsetup: a\n```', 'Markdown code fence'],
  ['.zombie.yml', 'setup: x', 'Rename it to .zombie.yaml'],
])('%s holding %j is refused', async (name, text, message) => {
  const refusal = await refusalOf({ Makefile, [name]: text });
  expect(refusal).toEqual({ label: 'repo_invalid', message: expect.stringContaining(message) });
});

describe('implied set-up', () => {
  test.each([
    ['setup:\n\tnpm ci', true],
    ['deps setup :: a\r\n', true],
    ['a \\\n  setup: ; X=1 npm ci', true],
    ['setup: ## install\n\n\tnpm ci', true],
    ['-include absent.mk ./mk/a.mk', true],
    ['.PHONY: setup', false],
    ['setup:\nlint:\n\ttrue', false],
    ['setup := a', false],
    ['setup ::= a', false],
    ['setup: X = 1', false],
    ['# setup: a', false],
    ['setup-db: a', false],
    ['a:\n\techo setup: done', false],
    ['define HELP\nsetup: installs\nendef', false],
    ['include Makefile $(DIR)/b.mk', false],
  ])('%j has a setup rule: %s', async (text, has) => {
    const plan = await planOf({ Makefile: text, 'mk/a.mk': 'include mk/b.mk', 'mk/b.mk': 'setup: a', 'go.mod': '' });
    expect(plan.setup).toBe(has ? 'make setup' : 'go mod download -modcacherw');
  });

  test('only the makefile that make reads counts', async () => {
    expect((await planOf({ GNUmakefile: Makefile, Makefile: 'setup: a' })).setup).toBeNull();
  });

  const node = { 'package.json': '{}' };
  test.each<[Files, RegExp]>([
    [{ ...node, 'package-lock.json': '' }, /^npm ci --prefer-offline/],
    [{ 'package.json': '{"dependencies":{"a":"1"}}' }, /^npm install --no-package-lock/],
    [{ 'package.json': '{broken', 'package-lock.json': '' }, /^npm ci/],
    [
      { ...node, 'package-lock.json': '', 'pnpm-lock.yaml': "lockfileVersion: '6.0'" },
      /pnpm@8; } && pnpm install --frozen/,
    ],
    [{ 'package.json': '{"packageManager":"pnpm@9.1.0+sha1.a"}', 'yarn.lock': '' }, /pnpm@9\.1\.0; /],
    [{ ...node, 'yarn.lock': '# yarn lockfile v1' }, /yarn@1; } && yarn install --frozen-lockfile/],
    [{ ...node, 'yarn.lock': '__metadata:\n  version: 8' }, /cli-dist@4; } && yarn install --immutable$/],
    [{ ...node, 'bun.lock': '' }, /bun install --frozen-lockfile$/],
    [
      { 'uv.lock': '', 'pyproject.toml': '[project.optional-dependencies]\ntest = []' },
      /uv sync --frozen --extra test/,
    ],
    [{ 'poetry.lock': '', 'requirements.txt': '' }, /poetry install --no-interaction$/],
    [{ 'Pipfile.lock': '' }, /pipenv sync --dev$/],
    [{ 'requirements.txt': '', 'requirements-dev.txt': '' }, /venv .*-r requirements-dev\.txt.*-r requirements\.txt$/],
    [{ 'pyproject.toml': `[project]\ndependencies = ["a>=1; os_name == 'posix'"]` }, /pip install 'a>=1; os_name/],
    [{ 'Gemfile.lock': '' }, /bundle install/],
    [{ 'composer.lock': '' }, /^composer install/],
    [{ 'Cargo.toml': '', 'Cargo.lock': '', 'go.mod': '' }, /^cargo fetch --locked && go mod download/],
  ])('%j', async (files, pattern) => {
    const { setup } = await planOf({ Makefile, ...files });
    expect(setup).toMatch(pattern);
    expect(sh('-nc', setup!).status).toBe(0);
  });

  test('manifests with nothing to install imply none', async () => {
    expect((await planOf({ Makefile, ...node, 'pyproject.toml': '[tool.ruff]' })).setup).toBeNull();
  });
});

describe('a repo with nothing that tests the code', () => {
  test('gets a skeleton that cannot pass', async () => {
    const { label, message } = await refusalOf({ 'README.md': '' });
    expect(label).toBe('gate_missing');
    const plan = await planOf({ '.zombie.yaml': message.slice(message.indexOf('# .zombie.yaml')) });
    expect(sh('-c', commands(plan).test!)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('test command'),
    });
  });

  test('needs only one flag', async () => {
    expect(commands(await planOf({}, { gates: [{ name: 'test', command: './check' }] }))).toEqual({ test: './check' });
  });

  test('gates that all have commands need no makefile', async () => {
    const plan = await planOf({}, {}, { gates: [{ name: 'test', command: 'make -C src test' }] });
    expect(commands(plan)).toEqual({ test: 'make -C src test' });
  });

  test("the profile's list is never filled in", async () => {
    const { message } = await refusalOf({ 'go.mod': '', 'a_test.go': '' }, {}, { gates: [{ name: 'test' }] });
    expect(message).toMatch(/"make test" cannot run\.\nThe profile lists the gates.*$/);
  });
});
