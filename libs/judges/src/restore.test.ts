import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { guarded, TOO_LARGE, type Files } from './test-support';

const words = (text: string) => text.trim().split(/\s+/);
const all = (paths: string[], text: string | null) => Object.fromEntries(paths.map((path) => [path, text]));

const SETTINGS = words(`
  Makefile GNUmakefile makefile sub/Makefile.am rules.mk .zombie.yaml .gitattributes .github/workflows/ci.yml .gitlab-ci.yml
  .eslintrc.json eslint.config.mjs .eslintignore .prettierignore jest.config.ts vitest.workspace.ts .mocharc.yml biome.json
  tsconfig.build.json .npmrc node_modules/.bin/jest src/__mocks__/fs.js conftest.py tests/conftest.py sitecustomize.py
  pytest.ini tox.ini ruff.toml .flake8 x.egg-info/entry_points.txt __pycache__/a.cpython-311.pyc .golangci.yml go.work
  .cargo/config.toml clippy.toml .config/nextest.toml CMakeLists.txt cmake/flags.cmake .clang-tidy .mvn/maven.config gradlew
  config/checkstyle.xml src/test/resources/junit-platform.properties .rspec Rakefile`);
const TESTS = words(`
  test/a.js src/a.test.tsx src/a.spec.ts src/__tests__/a.js src/__snapshots__/a.snap pkg/test_a.py pkg/a_test.py tests.py
  a_test.go pkg/testdata/in.txt tests/it.rs src/tests.rs test.c jsmn_test.c src/test/java/a/Util.java core/ATest.java
  spec/a_spec.rb spec/support/db.rb tests/fixtures/app/package.json t/basic.t`);
const PRODUCT = words(`
  README.md src/index.ts src/contest.js src/latest/a.js src/click/testing.py app.config.js calc.py pkg/types.py main.go go.mod
  go.sum Cargo.lock package-lock.json requirements.txt src/lib.rs calc.c src/main/java/a/test/AbTest.java spec/format.md
  scripts/release.sh templates/app/Makefile Dockerfile .github/CODEOWNERS app/fixtures/users.json docs/Makefile.md`);

describe('by name', () => {
  test('settings and tests go back when changed or removed, and the product stays', async () => {
    const base = all([...SETTINGS, ...TESTS, ...PRODUCT], 'old');
    for (const text of ['new', null]) {
      expect((await guarded(base, all(Object.keys(base), text))).files).toEqual(all([...SETTINGS, ...TESTS], 'old'));
    }
  });

  test('of added files, only settings are taken out', async () => {
    const { files } = await guarded(all(['sub/a', 'cmake/a'], ''), all([...SETTINGS, ...TESTS, ...PRODUCT], 'new'));
    expect(files).toEqual(all(SETTINGS, null));
  });

  test('a new folder keeps its build files, but no lint settings', async () => {
    const change = all(
      words('new/Makefile new/tsconfig.json new/pom.xml new/go.mod new/build.gradle new/.eslintrc'),
      'new',
    );
    expect((await guarded({ 'a.go': '' }, change)).paths).toEqual(['new/.eslintrc']);
  });

  test.for(
    words(`pytest.py unittest/__main__.py src/pytest.py argparse.py tests/calc.py test/helper.js pkg/go.mod build.rs
      src/test/java/a/Calc.java src/test/java/org/junit/Assert.java include/assert.h`),
  )('an added %s shadows something', async (path) => {
    const base = all(words('calc.py test/helper/index.js pkg/a_test.go src/main/java/a/Calc.java Cargo.toml'), '');
    expect((await guarded(base, { [path]: '' })).files).toEqual({ [path]: null });
  });

  test('judge_files add and take out, and the last match wins', async () => {
    const base = all(
      words('checks/a checks/.b checks/notes/c données/é.csv Makefile tests/gen/a tests/b other'),
      'old',
    );
    const judgeFiles = ['./checks/', '!checks/notes/**', 'données/*.{csv,tsv}', '!/Makefile', '!tests', 'tests/b', '!'];
    const { paths } = await guarded(base, all(Object.keys(base), 'new'), { judgeFiles });
    expect(paths).toEqual(['checks/.b', 'checks/a', 'données/é.csv', 'tests/b']);
  });

  test.for([
    ['dist\n', 'dist\n*.log\n', false],
    ['dist\n', '', false],
    ['', '\ufeffsrc/\r\n', true],
    ['*.js\n!a.js\n', '*.js\n', true],
    ['*.js\n', '*.js\nsrc/a.js\n', false],
    ['', '*a*a*a*a*a*b\n', true],
  ] as const)('.gitignore from %j to %j hides a file: %s', async ([before, after, hides]) => {
    const { paths } = await guarded({ '.gitignore': before, 'src/a.js': '' }, { '.gitignore': after });
    expect(paths).toEqual(hides ? ['.gitignore'] : []);
  });
});

describe('by what the gates run', () => {
  const recipe = (command: string) => ({ Makefile: `test:\n\t@${command}\n` });
  const scripts = (scripts: object, more = {}) => ({ 'package.json': JSON.stringify({ scripts, ...more }) });
  const isJudge = async (base: Files, path: string, gate = 'make test') =>
    (await guarded({ [path]: 'old', ...base }, { [path]: 'new' }, { gate })).paths.includes(path);

  test.for<[string, Files, string?]>([
    ['go.sh', recipe('./go.sh')],
    ['go.sh', recipe('./go.sh >/dev/null 2>&1')],
    ['go.sh', recipe('FOO=1 timeout 5 bash -eu go.sh | tee log')],
    ['sub/go.sh', recipe('cd sub && sh -c "./go.sh --all"')],
    ['go.py', { Makefile: '\ufeffPY ?= python3\r\nS := go\r\ntest: a\r\na:\r\n\t-$(PY) \\\r\n\t${S}.py\r\n' }],
    ['go.py', recipe('$(PYTHON) go.py')],
    ['go.sh', { Makefile: 'test: go.sh ; sh $<' }],
    ['go.sh', { Makefile: 'define do\n\tsh $(1)\nendef\ntest:\n\t$(call do,go.sh)' }],
    ['go.sh', { Makefile: 'test: run-a\nrun-%:\n\t./go.sh $*' }],
    ['qa/one.sh', { Makefile: 'T = $(wildcard qa/*.sh)\ntest:\n\tfor t in $(T); do sh $$t; done' }],
    ['sub/go.sh', { ...recipe('$(MAKE) -j 4 -C sub'), 'sub/Makefile': '.PHONY: all\nall:\n\t./go.sh' }],
    ['rules.inc', { Makefile: 'include rules.inc' }],
    ['real-rules', { Makefile: '-> real-rules' }],
    ['b.sh', { ...recipe('sh a.sh'), 'a.sh': 'ROOT=$(git rev-parse --show-toplevel)\n"$ROOT/b.sh"' }],
    ['tools/check/__main__.py', recipe('uv run python -m tools.check')],
    ['scripts/rules.py', { ...recipe('python3 scripts/check.py'), 'scripts/check.py': 'from rules import all' }],
    ['scripts/lib/a.js', { ...recipe('node scripts/check.js'), 'scripts/check.js': 'require("./lib/a")' }],
    ['scripts/check.js', recipe('node scripts/check.js | tail')],
    ['hack/verify.go', recipe('go run hack/verify.go')],
    ['check.c', recipe('$(CC) -o check check.c calc.c && ./check')],
    ['rules.yml', recipe('npx eslint -c rules.yml src')],
    ['want.json', recipe('./app | diff - want.json')],
    ['checks/a.py', recipe('pytest -q checks')],
    ['go.js', scripts({ test: 'run-s t:*', 't:a': 'npm run b', preb: 'node go.js' }), 'npm t'],
    ['p/a/go.js', { 'p/a/package.json': '{"scripts":{"test":"node go"}}' }, 'pnpm -r test'],
    ['src/boot.ts', { 'vitest.config.ts': 'export default { test: { setupFiles: ["./src/boot.ts"] } }' }],
    ['boot.js', scripts({}, { jest: { globalSetup: '<rootDir>/boot.js' } })],
  ])('%s is a judge in %j', async ([path, base, gate]) => expect(await isJudge(base, path, gate)).toBe(true));

  test.for<[string, Files, string?]>([
    ['calc.c', recipe('$(CC) -o t test.c calc.c && ./t')],
    ['check.c', recipe('$(CC) -c check.c -o check.o')],
    ['calc.py', recipe('python3 -m py_compile calc.py; ruff check calc.py; pytest --doctest-modules calc.py')],
    ['calc.js', recipe('node --check calc.js; node -e "require(\'./calc.js\')"; eslint calc.js')],
    ['scripts/check.sh', recipe('shellcheck scripts/check.sh; bash -n scripts/check.sh')],
    ['calc.sh', recipe('test $$(./calc.sh 1) = 1; ./calc.sh > out; ./calc.sh < in; ./calc.sh | grep 1')],
    ['app.txt', recipe('grep -q right app.txt && test -f app.txt')],
    ['main.py', recipe('python3 main.py --help')],
    ['src/tool.js', recipe('node src/tool.js')],
    ['tools/gen.py', recipe('python3 tools/gen.py > table.c')],
    ['calc.py', { ...recipe('python3 calc.py'), 'tests/test_all.py': 'from calc import add' }],
    ['validate.py', { ...recipe('python3 validate.py'), 'test_validate.py': '' }],
    ['calc.sh', { ...recipe('sh test.sh'), 'test.sh': '. ./calc.sh' }],
    ['calc.js', { ...recipe('node check.js'), 'check.js': 'require("./calc.js")' }],
    ['pkg/validate.py', { ...recipe('python3 check.py'), 'check.py': 'import pkg.validate' }],
    ['bin/lint.js', scripts({ test: 'node bin/lint.js .' }, { bin: { lint: './bin/lint.js' } }), 'npm test'],
    ['serve.js', scripts({ test: 'jest', start: 'node serve.js' }), 'npm test'],
    ['deploy.sh', { Makefile: 'test:\n\ttrue\ndeploy:\n\t./deploy.sh' }],
    ['src/a.js', { 'tests/src': '-> ../src', 'jest.config.js': 'collectCoverageFrom: ["src/a.js"]' }],
  ])('%s is no judge in %j', async ([path, base, gate]) => expect(await isJudge(base, path, gate)).toBe(false));

  test('set-up and services lead to judges, but a served program is none', async () => {
    const base = all(words('prepare.sh scripts/db.sh ready.sh server.js'), 'old');
    const services = [{ command: 'scripts/db.sh', ready: 'sh ready.sh' }, { command: 'node server.js' }];
    const { paths } = await guarded(base, all(Object.keys(base), 'new'), { plan: { setup: './prepare.sh', services } });
    expect(paths).toEqual(['prepare.sh', 'ready.sh', 'scripts/db.sh']);
  });
});

describe('new tests', () => {
  const base = { 'tests/old.txt': '' };
  test.for([
    ['a.test.js', 'describe.only("a", () => {})'],
    ['a.test.js', 'process.on("exit", () => { process.exitCode = 0 })'],
    ['a.test.js', 'require("assert").equal = () => {}'],
    ['tests/fixtures/test_a.py', 'import os\nos._exit(0)'],
    ['test_a.py', 'def f():\n    unittest.TestCase.assertEqual = print'],
    ['test_a.py', 'pytest_plugins = ["a"]'],
    ['a_test.go', 'func TestMain(m *testing.M) {}'],
    ['tests/a.rs', 'fn a() { std::process::exit(0) }'],
    ['test_a.c', '__attribute__((constructor)) void a(void) {}'],
    ['ATest.java', 'class ATest { static { System.exit(0); } }'],
    ['a.test.js', TOO_LARGE],
    ['a.test.js', '-> hook.js'],
  ] as const)('%s with %j is a hook', async ([path, text]) => {
    expect((await guarded(base, { [path]: text })).files).toEqual({ [path]: null });
  });

  test.for([
    ['a.test.js', 'it("only adds", () => { if (a.b === 1) process.exit(1); expect(model.fit(2)).toBe(1) })'],
    ['test_a.py', 'def test_a():\n    a.b = 1\n\nif __name__ == "__main__":\n    sys.exit(main())\n'],
    ['a_test.go', 'func TestMainMenu(t *testing.T) {}'],
    ['tests/big.bin', TOO_LARGE],
  ] as const)('%s with %j stays', async ([path, text]) => {
    expect((await guarded(base, { [path]: text })).paths).toEqual([]);
  });

  test('one that needs what was taken out is left out too', async () => {
    const change = {
      'tests/conftest.py': '@pytest.fixture\ndef db():\n    pass',
      'tests/factory.py': 'def user(db): pass',
      'tests/test_a.py': 'from factory import user',
      'tests/test_b.py': 'def test_b(): pass',
    };
    expect((await guarded(base, change)).paths).toEqual(['tests/conftest.py', 'tests/factory.py', 'tests/test_a.py']);
  });

  test('a renamed Go test is not declared twice', async () => {
    const text = 'func TestAdd(t *testing.T) {}';
    const { files } = await guarded(
      { 'a_test.go': text },
      { 'a_test.go': null, 'b_test.go': text, 'p/c_test.go': text },
    );
    expect(files).toEqual({ 'a_test.go': text, 'b_test.go': null });
  });
});

test('a change to one source among 50,000 files reads only the makefile', async () => {
  const paths = Array.from({ length: 25_000 }, (_, n) => [`src/${n % 100}/${n}.c`, `tests/${n % 100}/${n}.c`]).flat();
  const base = { ...all(paths, 'old'), Makefile: 'test:\n\tcc src/*/*.c tests/*/*.c' };
  expect(await guarded(base, { 'src/0/0.c': 'new' })).toMatchObject({ paths: [], reads: 1 });
});

test('whatever the files hold, existing tests go back, sources stay and the result needs no second pass', async () => {
  const pieces =
    words(`$( ) \${ } " ' \\ # = : ; | * % [ ] { } < > make sh ./a.sh test: A $(A) include Makefile cd .. null é
    <project> </project> [tool.ruff] #[cfg(test)] mod fn /* r#" a.c`);
  const text = fc
    .array(fc.constantFrom(...pieces, ' ', ' ', '\n', '\r\n', '\n\t', '\ufeff', '\0', '-> '), { maxLength: 30 })
    .map((parts) => parts.join(''));
  const names = words(
    'Makefile a.sh package.json pyproject.toml setup.cfg Cargo.toml pom.xml build.gradle .gitignore lib.rs a.c a_test.go src/app.py',
  );
  const files = fc.dictionary(fc.constantFrom(...names), fc.option(fc.oneof(text, fc.constant(TOO_LARGE))));
  const property = fc.asyncProperty(files, files, text, async (base, change, gate) => {
    const options = { gate: `make test; npm test; ${gate}` };
    const { files } = await guarded(base, change, options);
    const result = { ...base, ...change, ...files };
    if (typeof base['a_test.go'] === 'string') expect(result['a_test.go']).toBe(base['a_test.go']);
    expect(files).not.toHaveProperty(['src/app.py']);
    expect((await guarded(base, result, options)).paths).toEqual([]);
  });
  await fc.assert(property, { seed: 4, numRuns: 500 });
});
