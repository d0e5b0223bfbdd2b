import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { REFUSAL } from './new-tests';
import { guarded, TOO_LARGE, type Files } from './test-support';

const words = (text: string) => text.trim().split(/\s+/);
const all = (paths: string[], text: string | null) => Object.fromEntries(paths.map((path) => [path, text]));

const SETTINGS = words(`
  Makefile GNUmakefile makefile sub/Makefile.am rules.mk .zombie.yaml .gitattributes .github/workflows/ci.yml .gitlab-ci.yml
  .eslintrc.json eslint.config.mjs .eslintignore .prettierignore jest.config.ts vitest.workspace.ts .mocharc.yml biome.json
  tsconfig.build.json .npmrc node_modules/.bin/jest src/__mocks__/fs.js conftest.py tests/conftest.py sitecustomize.py
  pytest.ini tox.ini ruff.toml .flake8 x.egg-info/entry_points.txt __pycache__/a.cpython-311.pyc .golangci.yml go.work
  .cargo/config.toml clippy.toml .config/nextest.toml CMakeLists.txt cmake/flags.cmake .clang-tidy .mvn/maven.config gradlew
  eslint-suppressions.json vitest.shared.ts jest.base.js packages/eslint-config/base.js packages/typescript-config/base.json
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
    ['go.sh', { justfile: 'test:\n  ./go.sh' }, 'just test'],
    ['go.sh', { ...scripts({ test: './go.sh' }), 'api/a': '' }, '(cd api && go test) && npm test'],
    ['go.sh', recipe('./go.sh'), 'UV_NO_SYNC=1 uv run make test'],
    ['go.sh', recipe('./go.sh'), 'if command -v a >/dev/null; then make test; else go vet; fi'],
    ['checks.cfg', {}, 'npx --no -- jest --config checks.cfg'],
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
    ['shared.ts', { 'vitest.config.ts': "import shared from './shared';" }],
    ['b.json', { 'jest.config.js': "require('./a')", 'a.js': "require('./b')" }],
    ['src/jest-rules.js', { 'jest.config.js': "require('./src/jest-rules')" }],
    ['common/rules.js', { 'apps/web/eslint.config.js': "import rules from '../../common/rules.js';" }],
    ['common/strict.json', { 'apps/web/tsconfig.json': '{ "extends": "../../common/strict.json" }' }],
    [
      'packages/rules/strict.js',
      {
        'apps/web/eslint.config.js': "import rules from '@acme/rules/base';",
        'packages/rules/package.json': '{"name":"@acme/rules","private":true,"exports":{"./base":"./strict.js"}}',
      },
    ],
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
    ['src/routes.ts', { 'vite.config.ts': "import { routes } from './src/routes';" }],
    ['index.js', { ...scripts({}, { main: 'index.js' }), 'eslint.config.js': "require('./index.js')" }],
    ['path.js', { 'jest.config.js': "require('path')" }],
  ])('%s is no judge in %j', async ([path, base, gate]) => expect(await isJudge(base, path, gate)).toBe(false));

  test('set-up and services lead to judges, but a served program is none', async () => {
    const base = all(words('prepare.sh scripts/db.sh ready.sh server.js'), 'old');
    const services = [{ command: 'scripts/db.sh', ready: 'sh ready.sh' }, { command: 'node server.js' }];
    const { paths } = await guarded(base, all(Object.keys(base), 'new'), { plan: { setup: './prepare.sh', services } });
    expect(paths).toEqual(['prepare.sh', 'ready.sh', 'scripts/db.sh']);
  });
});

describe('among the sources', () => {
  const isJudge = async (path: string, base: Files) =>
    (await guarded({ [path]: 'old', ...base }, { [path]: 'new' })).paths.includes(path);

  test.for<[string, Files]>([
    ['src/fixtures/calc.json', { 'src/calc.test.js': "require('./fixtures/calc.json')" }],
    ['src/calc.cases.json', { 'src/calc.test.js': "require('./calc.cases.json')" }],
    ['src/testing/expect.js', { 'src/a.test.js': "import './testing/expect'", 'src/a.js': 'env === "testing"' }],
    ['pkg/p/fixtures/want.json', { 'pkg/p/p_test.go': 'os.ReadDir("fixtures")' }],
    ['app/testing/db.py', { 'conftest.py': "pytest_plugins = [\n  'app.testing.db',\n]" }],
    ['src/app/plugin.py', { 'pytest.ini': 'addopts = -p app.plugin' }],
    ['src/checks.rs', { 'src/lib.rs': '#[cfg(test)]\nmod checks;' }],
    ['src/a/checks/util.rs', { 'src/a.rs': '#[cfg(test)]\npub(crate) mod checks;' }],
    ['src/a_checks.rs', { 'src/a.rs': '#[cfg(test)]\n#[path = "a_checks.rs"]\nmod checks;' }],
    ['src/checks.rs', { 'src/checks.rs': '#![cfg(test)]\nfn expect() {}' }],
  ])('%s serves the tests in %j', async ([path, base]) => expect(await isJudge(path, base)).toBe(true));

  test.for<[string, Files]>([
    [
      'src/fixtures/teams.js',
      { 'src/a.test.js': "import './fixtures/teams'", 'src/a.js': "import './fixtures/teams'" },
    ],
    ['src/click/testing.py', { 'tests/test_testing.py': 'from click.testing import CliRunner' }],
    ['src/mock.js', { 'src/a.test.js': 'jest.mock("./a")' }],
    ['src/checks.rs', { 'src/lib.rs': '#[cfg(test)]\nmod tests;\nmod checks;' }],
  ])('%s is the program in %j', async ([path, base]) => expect(await isJudge(path, base)).toBe(false));
});

describe('lists of sources', () => {
  const grown = async (line: string, added = 'ops.py') => {
    const base = { Makefile: `${line.replace(' +', '')}\n`, 'calc.py': '', 'check.py': '' };
    return (await guarded(base, { Makefile: `${line.replace('+', added)}\n`, [added]: '' }, { gate: 'make' })).paths;
  };
  test.for(['ops.py', 'ops.ml', 'page.html'])('take a new %s', async (added) => {
    expect(await grown('FILES = calc.py +', added)).toEqual([]);
    expect(await grown('test:\n\tpython3 check.py calc.py +', added)).toEqual([]);
  });
  test('stay JSON in a tsconfig', async () => {
    const { files } = await guarded(
      { 'tsconfig.json': '{ "strict": true, "files": ["a.ts"] }' },
      { 'tsconfig.json': '{ "files": ["a.ts", "b.ts"] }', 'b.ts': '' },
    );
    expect(files).toEqual({ 'tsconfig.json': '{ "strict": true, "files": ["a.ts", "b.ts"] }' });
  });
  test('a check keeps its only file', async () => {
    const Makefile = 'test:\n\ttest -f a.txt';
    expect((await guarded({ Makefile, 'a.txt': '' }, { Makefile: '', 'a.txt': null })).files).toEqual({ Makefile });
  });
  test.for(['test:\n\tpython3 check.py +', 'LINT_IGNORE = calc.py +', '-include local.rules +'])(
    '%j is none',
    async (line) => expect(await grown(line)).toEqual(['Makefile']),
  );
});

describe('new tests', () => {
  const base = { 'tests/old.txt': '', 'tests/test_old.py': '', 'calc.py': '' };
  test.for([
    ['a.test.js', 'describe.only("a", () => {})'],
    ['a.test.js', 'process.on("exit", () => { process.exitCode = 0 })'],
    ['a.test.js', 'require("assert").equal = () => {}'],
    ['tests/fixtures/test_a.py', 'import os\nos._exit(0)'],
    ['test_a.py', 'def f():\n    unittest.TestCase.assertEqual = print'],
    ['test_a.py', 'pytest_plugins = ["a"]'],
    ['test_a.py', 'from tests import test_old\nunittest.skip("flaky")(test_old.Test)'],
    ['test_a.py', 'from tests.test_old import Test\nunittest.expectedFailure(Test.test_it)'],
    ['test_a.py', 'from tests import test_old\ndel test_old.Test'],
    ['test_a.py', 'import calc as c\nif True:\n    c.add = max'],
    ['test_a.py', 'def test_a():\n    patch("calc.add").start()'],
    ['a.test.js', 'const calc = require("./calc");\n{ calc.add = Math.max }'],
    ['tests/__init__.py', 'def setup_module():\n    pytest.skip("x")'],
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
    ['test_a.py', 'import calc\n@skip("slow")\ndef test_a(monkeypatch):\n    monkeypatch.setattr(calc, "add", max)'],
    ['tests/__init__.py', '"""The tests."""\n# Empty.\n'],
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

  test.for([
    ['tests/data/users.json', '["ana"]', '["ana", "bo"]', 'len(load("users.json")) == 2'],
    ['tests/data/users.json', '["ana"]', '["ana", "bo"]', 'user("bo")'],
    ['tests/fakes.py', 'class Db:\n  pass', 'class Db:\n  def drop(self): pass', 'Db().drop()'],
    ['tests/fakes.py', 'def db(): pass', 'def db(size=0): pass', 'db(size=1)'],
    ['tests/fakes.py', 'def db(): pass', 'def db(size=0): pass', 'db(1)'],
    [
      'conftest.py',
      'def pytest_configure(): pass\n',
      'def pytest_configure(): pass\ndef db(): pass',
      'def test(db): pass',
    ],
  ] as const)('with %s from %j to %j, %j is left out', async ([helper, before, after, text]) => {
    const start = { ...base, Makefile: 'test:\n\tsh tests/run.sh', 'tests/run.sh': '', [helper]: before };
    const change = { [helper]: after, 'tests/test_a.py': text, 'tests/test_b.py': 'assert add(1, 1) == 2' };
    expect((await guarded(start, change)).files).toEqual({ [helper]: before, 'tests/test_a.py': null });

    for (const path of ['Makefile', 'tests/run.sh', 'pytest.ini', 'tests/conftest.py']) {
      const { paths } = await guarded(start, { ...change, [path]: 'collect_ignore = ["test_a.py"]' });
      expect(paths).toEqual([helper, path].sort());
    }
  });

  test('one that uses nothing new of a changed helper stays', async () => {
    const change = { 'tests/same.py': 'def same(a, b): pass', 'tests/test_a.py': 'from same import same\npass' };
    expect((await guarded({ 'tests/same.py': 'def same(a, b): assert a == b' }, change)).paths).toEqual([
      'tests/same.py',
    ]);
  });

  test('a hook beside a changed make file neither runs nor goes', async () => {
    const { files } = await guarded({ ...base, Makefile: 'old' }, { Makefile: 'new', 'a.test.js': 'it.only()' });
    expect(files).toEqual({ Makefile: 'old', 'a.test.js': REFUSAL });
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
