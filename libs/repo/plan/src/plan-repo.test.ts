import { spawnSync } from 'node:child_process';
import { Plan, RepoFlags, type RepoSettings } from '@zombie/contracts';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { planRepo } from './plan-repo';

type Files = Record<string, string>;
const Makefile = 'lint test build:\n\ttrue\n';

const attempt = (files: Files, flags: Partial<RepoFlags> = {}, profile: Partial<RepoSettings> = {}) =>
  planRepo({
    flags: RepoFlags.parse(flags),
    profile: { env: {}, ...profile },
    repo: {
      files: Object.keys(files).map((path) => path.split('/')[0]!),
      paths: Object.keys(files),
      read: (path) => Promise.resolve(files[path] === undefined ? undefined : Buffer.from(files[path])),
    },
  });

async function planOf(...input: Parameters<typeof attempt>) {
  const result = await attempt(...input);
  if ('refusal' in result) throw new Error(result.refusal.message);
  return Plan.parse(result.plan);
}

async function refusalOf(...input: Parameters<typeof attempt>) {
  const result = await attempt(...input);
  if ('plan' in result) throw new Error('expected a refusal');
  return result.refusal;
}

const commands = (plan: Plan) => Object.fromEntries(plan.gates.map(({ name, command }) => [name, command]));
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

describe('a repo with no makefile', () => {
  async function proposed(files: Files) {
    const { label, message } = await refusalOf(files);
    expect(label).toBe('gate_missing');
    // Other lines follow on the screen, so the file is one block between blank lines.
    const yaml = message.split('save the block below')[1]!.split('\n\n')[1]!;
    return { message, plan: await planOf({ ...files, '.zombie.yaml': yaml }) };
  }

  /** The printed flags, as a shell would hand them over. */
  function printedFlags(message: string) {
    const words = sh('-c', `printf '%s\\n' ${/^ {2}--gate.*/m.exec(message)![0]}`).stdout.split('\n');
    const after = (flag: string) => words.filter((_, index) => words[index - 1] === flag);
    const gates = after('--gate').map((word) => ({ name: word.split('=')[0]!, command: word.replace(/^.*?=/, '') }));
    return { gates, setup: after('--setup')[0] };
  }

  const scripts = (given: Files) => JSON.stringify({ scripts: given });
  test.each<[Files, Files]>([
    [
      {
        'package.json': scripts({ build: 'tsc', test: 'vitest', lint: 'eslint', typecheck: 'tsc' }),
        'pnpm-lock.yaml': '',
      },
      { lint: 'pnpm run lint', test: 'pnpm run test', build: 'pnpm run build', typecheck: 'pnpm run typecheck' },
    ],
    [
      { 'package.json': scripts({ test: 'echo "Error: no test specified" && exit 1', build: 'tsc' }) },
      { build: 'npm run build' },
    ],
    [{ 'pyproject.toml': '[tool.ruff]' }, { lint: 'python3 -m ruff check .', test: 'python3 -m pytest' }],
    [{ 'uv.lock': 'name = "pytest"' }, { test: 'uv run --no-sync pytest' }],
    [
      { 'go.mod': '', 'package.json': scripts({ test: 'jest' }) },
      { lint: 'go vet ./...', test: 'npm run test && go test ./...', build: 'go build ./...' },
    ],
    [
      { 'pom.xml': '', mvnw: '' },
      { test: './mvnw -B -o test', build: './mvnw -B -o -DskipTests package' },
    ],
    [{ 'CMakeLists.txt': '' }, { build: 'cmake -S . -B build && cmake --build build' }],
  ])('%j gets a file, and flags that do the same', async (files, gates) => {
    const { message, plan } = await proposed(files);
    expect(commands(plan)).toEqual(gates);
    const flagged = await planOf(files, printedFlags(message));
    expect([commands(flagged), flagged.setup]).toEqual([gates, plan.setup]);
  });

  test('an unknown kind of repo gets a skeleton that cannot pass', async () => {
    const { plan } = await proposed({ 'README.md': '' });
    expect(sh('-c', commands(plan).test!)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('test command'),
    });
  });

  test('gates that all have commands need no makefile', async () => {
    const plan = await planOf({}, {}, { gates: [{ name: 'test', command: 'make -C src test' }] });
    expect(commands(plan)).toEqual({ test: 'make -C src test' });
  });

  test("no file is proposed when the profile's gates would override it", async () => {
    const { message } = await refusalOf({ 'go.mod': '' }, {}, { gates: [{ name: 'test' }] });
    expect(message).toMatch(/"make test" cannot run\.\nThe profile lists the gates.*$/);
  });

  test('whatever is printed parses into a plan that keeps what the file said', async () => {
    const names = ['Cargo.toml', 'go.mod', 'pom.xml', 'build.gradle.kts', 'CMakeLists.txt', 'setup.py', 'yarn.lock'];
    const more = ['package.json', 'requirements.txt', 'poetry.lock', 'Gemfile.lock', '.rspec', 'composer.lock'];
    const gates = [{ name: 'test', timeout: '90s' }, { name: 'odd' }];
    await fc.assert(
      fc.asyncProperty(fc.subarray([...names, ...more]), fc.string(), fc.boolean(), async (present, value, listed) => {
        const file = { env: { V: value }, sandbox: { memory: '1.5g' }, gate_loop: listed ? { gates } : undefined };
        const { plan } = await proposed({
          ...Object.fromEntries(present.map((name) => [name, ''])),
          '.zombie.yaml': stringify(file),
        });
        expect(plan).toMatchObject({ env: { V: value }, memory_bytes: 1.5 * 1024 ** 3 });
        if (listed) expect(plan.gates).toMatchObject([{ name: 'test', timeout_ms: 90_000 }, { name: 'odd' }]);
        expect(sh('-nc', [plan.setup ?? '', ...Object.values(commands(plan))].join('\n')).status).toBe(0);
      }),
      { seed: 2, numRuns: 100 },
    );
  });
});
