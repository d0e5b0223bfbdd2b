import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { attempt, commands, planOf, refusalOf, type Files } from '../test-support';

const CI = '.github/workflows/ci.yml';
const job = (steps: (string | object)[], more = {}) => ({
  'runs-on': 'ubuntu-latest',
  steps: steps.map((step) => (typeof step === 'string' ? { run: step } : step)),
  ...more,
});
const workflow = (jobs: object, more = {}) => ({ [CI]: stringify({ on: ['pull_request'], jobs, ...more }) });
const steps = (...all: (string | object)[]) => workflow({ test: job(all) });
const npm = (scripts: Files, more = {}) => ({ 'package.json': JSON.stringify({ scripts, ...more }) });

const node = npm({ lint: 'eslint .', test: 'vitest run', unit: 'vitest run unit', build: 'tsc' });
const go = { 'go.mod': '', 'a_test.go': '' };
const rust = { 'Cargo.toml': '[package]', 'tests/a.rs': '' };
const python = { 'pyproject.toml': '[build-system]\nrequires = []\n[project]\nname = "a"', 'tests/test_a.py': '' };
const java = { 'pom.xml': '', 'src/test/java/ATest.java': '' };
const cmake = 'cmake -S . -B build && cmake --build build -j 4';
const ctest = 'ctest --test-dir build --output-on-failure --no-tests=error';

/** The gates in their order, as "name: command". */
const gatesOf = async (files: Files) => (await planOf(files)).gates.map(({ name, command }) => `${name}: ${command}`);
const testOf = async (files: Files) => commands(await planOf(files)).test;

describe('from manifests', () => {
  test.each<[string, Files, string[]]>([
    ['npm', node, ['lint: npm run lint', 'build: npm run build', 'test: npm run test']],
    [
      "a pnpm workspace is built first, and its packages' tests count",
      {
        ...npm({ lint: 'eslint .' }),
        'pnpm-workspace.yaml': '',
        'packages/a/package.json': npm({ build: 'tsc', test: 'jest' })['package.json'],
      },
      ['build: pnpm -r run build', 'lint: pnpm run lint', 'test: pnpm -r run test'],
    ],
    ['Yarn', { ...npm({ test: 'jest' }), 'yarn.lock': '' }, ['test: yarn run test']],
    ['a script that tests and lints', npm({ lint: 'xo', test: 'npm run lint && ava' }), ['test: npm run test']],
    ['pip', { ...python, 'ruff.toml': '' }, ['lint: ruff check .', 'test: python3 -m pytest']],
    ['uv', { ...python, 'uv.lock': '' }, ['test: UV_NO_SYNC=1 uv run python3 -m pytest']],
    ['Poetry', { ...python, 'poetry.lock': '' }, ['test: poetry run python3 -m pytest']],
    ['Go', go, ['lint: go vet ./...', 'test: go test -v ./...', 'build: go build -o /dev/null ./...']],
    ['Cargo', rust, ['test: cargo test', 'build: cargo build']],
    ['Maven, not Gradle too', { ...java, 'build.gradle': '' }, ['test: mvn -B -o test']],
    [
      'Gradle',
      { 'build.gradle.kts': '', gradlew: '', 'src/test/kotlin/A.kt': '' },
      ['test: ./gradlew --no-daemon test --offline'],
    ],
    ['CMake', { 'CMakeLists.txt': 'enable_testing()' }, [`build: ${cmake}`, `test: ${cmake} && ${ctest}`]],
    ['Bundler', { Gemfile: '', 'spec/a_spec.rb': '' }, ['test: bundle exec rspec']],
    ['just', { ...go, justfile: 'test *args:\n  go test {{args}} ./...' }, expect.arrayContaining(['test: just test'])],
    [
      'projects in folders',
      { 'web/package.json': npm({ test: 'jest' })['package.json'], 'api/Cargo.toml': '', 'api/tests/a.rs': '' },
      ['test: (cd web && npm run test) && (cd api && cargo test)', 'build: (cd api && cargo build)'],
    ],
  ])('%s', async (_, files, gates) => expect(await gatesOf(files)).toEqual(gates));

  test.each<[string, Files]>([
    ["npm's stub", npm({ test: 'echo "Error: no test specified" && exit 1', build: 'tsc' })],
    ['a script that only prints', npm({ test: 'echo ok' })],
    ['node --test with no test', npm({ test: 'node --test' })],
    ['only browser tests', npm({ test: 'playwright test' })],
    ['Go with no test', { 'go.mod': '', 'a.go': '' }],
    ['Rust with no test', { 'Cargo.toml': '', 'src/lib.rs': 'fn a() {}' }],
    ['Java with no test', { 'pom.xml': '' }],
    ['Python with no test', { 'pyproject.toml': '' }],
    ['CMake with no test', { 'CMakeLists.txt': '' }],
  ])('%s is refused', async (_, files) => expect((await refusalOf(files)).label).toBe('gate_missing'));

  test.each(['jest || true', 'jest; echo done', 'jest 2>&1 | tee log'])(
    '%s cannot fail, and is refused',
    async (test) => {
      expect((await refusalOf(npm({ test }))).message).toContain('jest: its failure is ignored');
    },
  );

  test('a manifest that cannot be read is named', async () => {
    const { message } = await refusalOf({ 'package.json': '{ "scripts": { "test": "jest", } }' });
    expect(message).toContain('Left out of package.json: all of it (it cannot be read: ');
    const { inferred } = await planOf({ ...python, 'pyproject.toml': '[project' });
    expect(inferred).toContainEqual(expect.objectContaining({ what: 'all of it', from: 'pyproject.toml' }));
  });

  test('the gates of a repo with many packages get more time', async () => {
    const packages = Object.fromEntries([...'abcdefghij'].map((name) => [`packages/${name}/package.json`, '{}']));
    const plans = [await planOf(node), await planOf({ ...node, ...packages })];
    expect(plans.map(({ gates }) => gates[0]?.timeout_ms)).toEqual([600_000, 1_800_000]);
  });

  test("CMake's switch for the tests is turned on", async () => {
    const lists = 'option(A_BUILD_TESTS "Tests" OFF)\noption(A_FUZZ_TESTS "" OFF)\nenable_testing()';
    expect(await testOf({ 'CMakeLists.txt': lists })).toContain('-B build -DA_BUILD_TESTS=ON &&');
  });
});

describe('beside a makefile', () => {
  test('its targets win, and the rest is inferred', async () => {
    const plan = await planOf({ ...node, ...steps('npm run unit'), Makefile: 'T = test\n$(T):\n\t./all' });
    expect(commands(plan)).toEqual({ lint: 'npm run lint', build: 'npm run build', test: 'make test' });
    expect(plan.inferred).toEqual(
      expect.arrayContaining([
        { what: 'test', from: 'Makefile' },
        { what: 'lint', from: 'package.json' },
        { what: 'npm run unit', from: CI, left_out: 'another source comes first' },
      ]),
    );
  });

  test('so does its target typecheck', async () => {
    const plan = await planOf({ ...python, Makefile: 'typecheck:\n\tmypy a' });
    expect([commands(plan).typecheck, plan.setup]).toEqual(['make typecheck', expect.stringContaining(' mypy')]);
  });

  test('with all three, or with flags for the others, nothing is inferred', async () => {
    const all = await planOf({ ...node, ...steps('npm run unit'), Makefile: 'lint test build:\n\tdocker run a' });
    expect(Object.values(commands(all))).toEqual(['make lint', 'make test', 'make build']);
    const gates = ['lint', 'build'].map((name) => ({ name, command: '' }));
    expect(commands(await planOf({ ...node, Makefile: 'test:\n\ttox' }, { gates }))).toEqual({ test: 'make test' });
  });

  test.each([
    ['docker run a', 'python3 -m pytest'],
    ['pip install -e .\n\tpytest', 'python3 -m pytest'],
    ['. venv/bin/activate; pytest', 'python3 -m pytest'],
    ['pytest && twine upload dist/*', 'python3 -m pytest'],
    ['-pytest', 'python3 -m pytest'],
    ['pytest -v', 'make test'],
  ])('a recipe with %j gives %s', async (recipe, command) => {
    expect(await testOf({ ...python, Makefile: `test:\n\t${recipe}` })).toBe(command);
  });

  test.each(['golangci-lint run', '$(foreach m,$(ALL),(cd $(m) && golangci-lint run) &&) true'])(
    'go vet stands in where %s cannot start',
    async (recipe) => {
      expect(commands(await planOf({ ...go, Makefile: `lint:\n\t${recipe}` })).lint).toBe(
        'if command -v golangci-lint >/dev/null; then make lint; else go vet ./...; fi',
      );
    },
  );

  test("in C, the default goal builds and check tests, but a stub's does not", async () => {
    const files = { 'a.c': '', Makefile: 'all: a\ncheck: a\n\t./a' };
    expect(await gatesOf(files)).toEqual(['build: make', 'test: make check']);
    const stub = { 'a.c': '', Makefile: 'all:\n\t@echo configure first', configure: '', 'Makefile.in': 'check: a' };
    expect(await gatesOf({ ...stub, ...steps('./configure', 'make') })).toEqual([
      'test: ./configure && make -j4 && make check',
    ]);
  });
});

describe('from a workflow', () => {
  test('its commands and order, with the manifest for the rest', async () => {
    const plan = await planOf({
      ...node,
      ...steps({ uses: 'actions/checkout@v4' }, 'npm ci', 'npm run build\nnpm run unit'),
    });
    expect(Object.entries(commands(plan))).toEqual([
      ['lint', 'npm run lint'],
      ['build', 'npm run build'],
      ['test', 'npm run unit'],
    ]);
    expect(plan.inferred).toEqual([
      { what: 'lint', from: 'package.json' },
      { what: 'build', from: CI },
      { what: 'test', from: CI },
    ]);
  });

  test('a build that another job waits for comes first, also by its short form', async () => {
    const jobs = { lint: job(['pnpm lint'], { needs: 'build' }), build: job(['pnpm build']), test: job(['pnpm test']) };
    expect(await gatesOf({ ...node, 'pnpm-lock.yaml': '', ...workflow(jobs) })).toEqual([
      'build: pnpm build',
      'lint: pnpm lint',
      'test: pnpm test',
    ]);
  });

  const matrix = { os: ['windows-latest', 'ubuntu-latest'], rust: ['nightly', 'stable'], flag: ['--locked'] };
  const inMatrix = (...all: (string | object)[]) =>
    workflow({ test: job(all, { 'runs-on': '${{ matrix.os }}', strategy: { matrix } }) });
  test.each<[string, Files, string]>([
    ['a value that all entries share', inMatrix('cargo test ${{ matrix.flag }}'), 'cargo test --locked'],
    ['one that varies', inMatrix('cargo test -p ${{ matrix.rust }}', 'cargo test --lib'), 'cargo test'],
    [
      'conditions',
      inMatrix(
        { if: "matrix.rust == 'nightly' || runner.os == 'Windows'", run: 'cargo test --all-features' },
        { if: "${{ startsWith(matrix.os, 'ubuntu') }}", run: 'cargo test --lib' },
      ),
      'cargo test --lib',
    ],
    ['a nightly job', steps({ uses: 'dtolnay/rust-toolchain@nightly' }, 'cargo test --all-features'), 'cargo test'],
    ['a tool that is not declared', steps('cargo hack test'), 'cargo test'],
    ['a part of the tests', steps('cargo test --doc'), 'cargo test'],
    ['a secret', steps({ run: 'cargo test --lib', env: { KEY: '${{ secrets.KEY }}' } }), 'cargo test'],
    ['a step that may fail', steps({ run: 'cargo test --lib', 'continue-on-error': true }), 'cargo test'],
    ['a condition in the shell', steps('if [ -n "$A" ]; then\n  cargo test --lib\nfi'), 'cargo test'],
    ['variables', steps({ run: 'cargo test', env: { TZ: 'UTC', RUSTFLAGS: '-Dwarnings' } }), 'TZ=UTC cargo test'],
    [
      "a script that shows no check, behind the manifest's",
      { ...steps('./test.sh'), 'test.sh': 'zsh a' },
      'cargo test',
    ],
    ['a script that does', { ...steps('./test.sh'), 'test.sh': 'set -e\ncargo test' }, './test.sh'],
    [
      'the plainest of several jobs',
      workflow({
        odd: job(['./prepare', 'cargo test --lib']),
        e2e: job(['cargo test -q']),
        unit: job(['cargo test --all']),
      }),
      'cargo test --all',
    ],
    [
      "the repo's own action and workflow",
      {
        ...workflow({ test: { uses: './.github/workflows/inner.yml', with: { flag: '--all' } } }),
        '.github/workflows/inner.yml': stringify({
          on: 'workflow_call',
          jobs: { a: job([{ uses: './.github/a', with: { args: '${{ inputs.flag }}' } }]) },
        }),
        '.github/a/action.yml': stringify({
          runs: { steps: [{ run: 'cargo test ${{ inputs.args }}', shell: 'bash' }] },
        }),
      },
      'cargo test --all',
    ],
    [
      'the usual workflow, not one for coverage or another machine',
      {
        ...workflow({ 'test-unit': job(['cargo test --all']) }),
        '.github/workflows/ci-arm.yml': steps('cargo test -q')[CI],
        '.github/workflows/cov.yml': steps('cargo test --lib')[CI],
      },
      'cargo test --all',
    ],
    ['a release', workflow({ test: job(['cargo test --lib']) }, { on: { push: { tags: ['v*'] } } }), 'cargo test'],
    ['broken YAML', { [CI]: 'on: [' }, 'cargo test'],
    ['GitLab', { '.gitlab-ci.yml': '.a: { script: [cargo test --all] }\nunit: { extends: .a }' }, 'cargo test --all'],
  ])('%s', async (_, files, command) => expect(await testOf({ ...rust, ...files })).toBe(command));

  test('what cannot run is named', async () => {
    const files = steps('sudo apt-get install a', 'go test ./...', { uses: 'codecov/codecov-action@v5' }, 'git push');
    expect((await planOf({ ...go, ...files })).inferred?.filter(({ left_out }) => left_out)).toEqual([
      { what: 'sudo apt-get install a', from: CI, left_out: 'it needs root' },
      { what: 'codecov/codecov-action', from: CI, left_out: 'an action' },
      { what: 'git push', from: CI, left_out: 'it publishes' },
    ]);
  });

  test.each(['test -z "$(gofmt -s -l .)"', 'diff -u <(echo -n) <(gofmt -d -s .)'])(
    '%s checks the format',
    async (run) => {
      expect(commands(await planOf({ ...go, ...steps(run) })).lint).toBe(
        'test -z "$(gofmt -l -s . | tee /dev/stderr)"',
      );
    },
  );

  test('a workflow that cannot be read is named', async () => {
    const { inferred } = await planOf({ ...go, [CI]: 'on: push\njobs:\n\ttest: {}' });
    expect(inferred).toContainEqual({ what: 'all of it', from: CI, left_out: 'not a valid workflow' });
  });

  test('a linter that CI does not run is not guessed', async () => {
    expect(commands(await planOf({ ...go, ...steps('go test ./...') }))).not.toHaveProperty('lint');
  });

  test('a build is kept although a step before it is not understood', async () => {
    expect(await gatesOf({ ...node, ...steps('./odd', 'npm run build', 'npm run lint', 'npm test') })).toEqual([
      'build: npm run build',
      'lint: npm run lint',
      'test: npm test',
    ]);
  });

  test.each([
    [{ test: 'jest --ci && codecov' }, 'npx --no -- jest --ci'],
    [{ test: 'run-s test:*', 'test:a': 'mocha', 'test:b': 'node wrap.js karma start' }, 'npm run test:a'],
    [{ test: 'mocha', posttest: 'npm publish' }, 'npx --no -- mocha'],
    [{ test: 'nx affected -t test' }, 'npx --no -- nx run-many -t test'],
  ])('of the scripts %j, only %s can be a gate', async (scripts, command) => {
    expect(await testOf({ ...npm(scripts), ...steps('npm test') })).toBe(command);
  });

  test('where CI installs a browser, the tests after the first may need it', async () => {
    const files = npm({ 'test-unit': 'vitest run', 'test-serve': 'vitest run -c serve.ts' });
    const ci = steps('npx playwright install', 'npm run test-unit', 'npm run test-serve');
    expect(await testOf({ ...files, ...ci })).toBe('npm run test-unit');
  });

  test('a look at what git has prepares nothing for later steps', async () => {
    const files = npm({ lint: 'eslint', types: 'tsc --noEmit', test: 'jest' });
    const plan = await planOf({ ...files, ...steps('npm run lint', 'git diff --exit-code', 'npm run types') });
    expect(commands(plan).typecheck).toBe('npm run types');
  });

  test('an example that installs the built package is neither tested nor set up', async () => {
    const example = npm({ pretest: 'npm install', test: 'jest' }, { dependencies: { a: 'file:../../a.tgz' } });
    const plan = await planOf({
      ...npm({ 'test:all': 'cd examples/a && npm test', test: 'jest' }),
      'examples/a/package.json': example['package.json'],
      ...steps('npm run test:all', 'npm test'),
    });
    expect([commands(plan), plan.setup]).toEqual([{ test: 'npm test' }, null]);
  });

  test("Bun's scripts are ordinary checks in a repo that uses Bun", async () => {
    expect(await testOf({ ...node, 'bun.lock': '', ...steps('bun run unit') })).toBe('bun run unit');
  });

  test('steps that run in parallel count, but not one that asks for a version', async () => {
    const ci = steps({ parallel: [{ run: 'npm run unit' }, { run: 'yarn eslint --version' }] });
    const files = { ...npm({ unit: 'jest' }), 'yarn.lock': '', ...ci };
    expect(await gatesOf(files)).toEqual(['test: npm run unit']);
  });

  test('set-up fetches no browser if CI does not', async () => {
    const env = { PUPPETEER_SKIP_DOWNLOAD: 'true', TZ: 'UTC' };
    const { setup } = await planOf({ ...node, 'package-lock.json': '', ...steps({ run: 'npm ci', env }, 'npm test') });
    expect(setup).toMatch(/^PUPPETEER_SKIP_DOWNLOAD=true npm ci[^&]*$/);
  });

  test('all the tests win over one suite, also after a step that is not understood', async () => {
    const jobs = { main: job(['./odd', 'npm test']), edge: job(['npm run test:edge']) };
    expect(await testOf({ ...npm({ test: 'jest', 'test:edge': 'jest edge' }), ...workflow(jobs) })).toBe('npm test');
  });

  test("a package's tests do not run a second time, after the workspace's", async () => {
    const files = {
      ...npm({ test: 'npm test --workspaces' }, { workspaces: ['a'] }),
      'a/package.json': npm({ test: 'jest' })['package.json'],
    };
    expect(await testOf({ ...files, ...steps({ run: 'npm test', 'working-directory': 'a' }) })).toBe('npm run test');
  });

  test.each(['template-oss-check', 'git ls-remote origin'])(
    "%s asks the clone's remote, and is no gate",
    async (postlint) => {
      const ci = steps('npm run lint --ignore-scripts', 'npm run postlint', 'npm test');
      const plan = await planOf({ ...npm({ lint: 'eslint .', postlint, test: 'tap' }), ...ci });
      expect(commands(plan).lint).toBe('npm run lint --ignore-scripts');
    },
  );

  test("npm's -w names a workspace", async () => {
    const plan = await planOf({
      ...npm({ test: 'jest' }, { workspaces: ['packages/*'] }),
      'packages/a/package.json': npm({ build: 'tsc' }, { name: 'a' })['package.json'],
      ...steps('npm run -w a build', 'npm test'),
    });
    expect(commands(plan)).toEqual({ build: 'npm run -w a build', test: 'npm test' });
  });

  test("a long script of CI's is named once", async () => {
    const { inferred } = await planOf({ ...go, ...steps('go test ./...', 'mkdir a\ncp b a\ntar c a') });
    expect(inferred?.filter(({ left_out }) => left_out).map(({ what }) => what)).toEqual(['mkdir a and more']);
  });

  test('Maven neither installs nor signs, and set-up runs it in a copy', async () => {
    const plan = await planOf({
      ...java,
      ...steps('mvn compile', 'mvn -Prelease clean install -Dgpg.skip', 'mvn deploy'),
    });
    expect(commands(plan)).toEqual({ test: 'mvn -B -o verify -Dgpg.skip' });
    expect(plan.setup).toMatch(/^\(copy=.*mvn -B verify/);
  });
});

describe("Python's set-up", () => {
  const tox = `[tox]\nenvlist = lint, py{310,311}{,-gpu}\n[testenv]\nextras = cli\ndeps =\n  pytest>=7\n  gpu: torch\n  py310: tomli
commands = pytest -v {posargs:tests}\n[testenv:lint]\ndeps = flake8==7.0\ncommands = flake8 src`;

  test("tox's commands run on the sources, with its dependencies", async () => {
    const plan = await planOf({ ...python, 'tox.ini': tox, ...steps('pip install tox', 'tox -e py,lint') });
    expect(commands(plan)).toEqual({ lint: 'flake8 src', test: 'pytest -v tests' });
    expect(plan.setup).toMatch(/install flake8==7.0 'pytest>=7' && .*install -e '.\[cli\]'/);
  });

  test("what CI installs, and a plugin that pytest's options need", async () => {
    const ci = steps('pip install -U pip -r ci/needs.txt ".[a]" "b<2"', 'python -m pytest --cov=a');
    const { setup } = await planOf({ ...python, 'ci/needs.txt': '', ...ci });
    expect(setup).toMatch(/install -r ci\/needs.txt && .*install 'b<2' pytest pytest-cov && .*-e '.\[a\]'/);
  });

  test("pytest gets tox's dependencies also when tox's commands are not understood", async () => {
    const plan = await planOf({ ...python, 'tox.ini': '[testenv]\ndeps = freezegun\ncommands = odd' });
    expect([commands(plan).test, plan.setup]).toEqual(['python3 -m pytest', expect.stringContaining('freezegun')]);
  });

  test('a project that CI installs is installed, also with no build system named', async () => {
    const files = { ...python, 'pyproject.toml': '[project]\nname = "a"' };
    expect((await planOf({ ...files, ...steps('pip install .', 'pytest') })).setup).toContain('install -e . ');
    expect((await planOf({ ...files, ...steps('pytest') })).setup).not.toContain('install -e . ');
  });

  test('two jobs cannot pin one package twice', async () => {
    const jobs = { lint: job(['pip install b==1', 'flake8']), test: job(['pip install b==2', 'pytest']) };
    expect((await planOf({ ...python, ...workflow(jobs) })).setup).toContain('install b==2 flake8 pytest &&');
  });

  test('a tool comes from the group that declares it', async () => {
    const pyproject = `${python['pyproject.toml']}\n[dependency-groups]\ntypes = ["mypy"]\ntest = ["pytest"]\ndocs = ["sphinx"]`;
    const { setup } = await planOf({ ...python, 'pyproject.toml': pyproject, 'uv.lock': '', ...steps('uv run mypy') });
    expect(setup).toMatch(/uv sync --frozen --group test --group types$/);
  });
});

describe("pre-commit's configuration", () => {
  const files = {
    Makefile: 'lint test build:\n\ttrue',
    '.pre-commit-config.yaml': 'repos: [{ repo: local, hooks: [] }]',
  };

  test('is the first gate, unless the gates are listed or it is dropped', async () => {
    expect(Object.keys(commands(await planOf(files)))).toEqual(['pre-commit', 'lint', 'test', 'build']);
    const dropped = await planOf(files, { gates: [{ name: 'pre-commit', command: '' }] });
    const listed = await planOf(files, {}, { gates: [{ name: 'test' }] });
    expect([dropped.gates.length, dropped.setup, listed.gates.length, listed.setup]).toEqual([3, null, 1, null]);
  });

  test("does not hide the failure of the user's set-up", async () => {
    const { setup } = await planOf(files, { setup: 'false && true # a' });
    expect(spawnSync('/bin/sh', ['-c', setup!], { env: { PATH: '', HOME: '/dev/null' } })).toMatchObject({
      status: 1,
      stderr: Buffer.from(''),
    });
  });
});

test('whatever a repo holds, the plan is valid shell and publishes nothing', async () => {
  const word = fc.constantFrom(
    ...['npm test', 'npm run a', 'npm publish', 'pytest', 'make test', 'go test', 'cd a', 'cd ..', 'A=b', 'export'],
    ...['&&', '||', ';', '|', '\n', '\n', '"', "'", '$(', ')', '$A', '${{ matrix.a }}', '#', '\\', '*', '`', 'a b'],
  );
  const script = fc.array(word, { maxLength: 8 }).map((words) => words.join(' '));
  const all: string[] = [];
  await fc.assert(
    fc.asyncProperty(script, script, script, async (step, body, recipe) => {
      const Makefile = `test:\n\t${recipe}`;
      const result = await attempt({ ...go, ...python, ...npm({ test: body, a: step }), ...steps(step), Makefile });
      if ('plan' in result) all.push(result.plan.setup ?? '', ...result.plan.gates.map(({ command }) => command));
    }),
    { seed: 1, numRuns: 300 },
  );
  expect(all.length).toBeGreaterThan(600);
  expect(all.filter((command) => /^npm publish|&& npm publish|\ufffd/.test(command))).toEqual([]);
  expect(spawnSync('sh', ['-n'], { input: all.join('\n'), encoding: 'utf8' })).toMatchObject({ status: 0, stderr: '' });
});

test('a script with which CI prepares the tests is part of the build, and runs before them', async () => {
  const files = {
    ...npm({ 'dev:prepare': 'site prepare', test: 'jest' }),
    ...steps('npm run dev:prepare', 'npm test'),
  };
  expect(await gatesOf(files)).toEqual(['build: npm run dev:prepare', 'test: npm test']);
});
