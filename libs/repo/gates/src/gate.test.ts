import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { configWith, sandbox, sh, writeFiles, type Files } from '../../../adapters/sandbox/src/test-support';
import { checkGates, runGate } from './gate';
import { runSetup } from './setup';

const gate = (command = 'make test', timeout_ms = 60_000) => ({
  name: 'test',
  command,
  max_repair_loops: 3,
  timeout_ms,
});
const FAIL = '\n\t@echo ran; exit 1\n';
const PASS = '\n\t@echo ran\n';

describe('an empty success is refused', () => {
  test.each<[string, Files, string, string?]>([
    ['no Makefile', { 'test/a': '' }, 'no Makefile'],
    ['no rule and a folder', { Makefile: 'all:', 'test/a': '' }, 'no rule for the target "test"'],
    ['no rule and a script', { Makefile: 'all:', 'test.sh': '' }, 'no rule for the target "test"'],
    ['a bare .PHONY', { Makefile: '.PHONY: test' }, 'no rule with a recipe'],
    ['an empty recipe', { Makefile: 'test: ;' }, 'no rule with a recipe'],
    ['only a variable', { Makefile: 'test: V = 1', 'test/a': '' }, 'no rule'],
    ['a catch-all', { Makefile: '%:\n\t@:' }, 'catch-all'],
    ['.DEFAULT', { Makefile: '.DEFAULT:\n\t@:' }, 'catch-all'],
    ['a catch-all for the only prerequisite', { Makefile: 'test: unit\n%:\n\t@:' }, 'nor its prerequisites'],
    ['a bare .PHONY prerequisite', { Makefile: '.PHONY: test unit\ntest: unit' }, 'nor its prerequisites'],
    ['a script as the only prerequisite', { Makefile: 'test: test.sh', 'test.sh': '' }, 'nor its prerequisites'],
    ['a folder for a prerequisite', { Makefile: `test: a unit\na:${PASS}`, 'unit/a': '' }, 'takes the folder unit/'],
    ['a pattern rule and a folder', { Makefile: `t%:${FAIL}`, 'test/a': '' }, 'only a pattern rule'],
    ['one of several goals', { Makefile: `lint:${PASS}`, 'test/a': '' }, '"test"', 'make lint test'],
    ['a rule in a file that make does not read', { GNUmakefile: 'all:', Makefile: `test:${PASS}` }, 'no rule'],
    ['a dry run', { Makefile: `test:${FAIL}` }, 'With -n', 'make -n test'],
    ['a dry run by a variable', { Makefile: `test:${FAIL}` }, '-n in MAKEFLAGS', 'MAKEFLAGS=n make test'],
    ['touching, set in the Makefile', { Makefile: `MAKEFLAGS += -t\ntest:${FAIL}` }, '-t in MAKEFLAGS'],
    ['a Makefile that make cannot read', { Makefile: 'test:\n    echo' }, 'missing separator'],
  ])('%s', async (_, files, reason, command) => {
    const verdict = await runGate(sandbox, configWith(files), gate(command));
    expect(verdict).toMatchObject({ passed: false, exitCode: null, problem: expect.stringContaining(reason) });
  });
});

describe('a recipe runs although something has its name', () => {
  test.each<[string, Files, string?]>([
    ['a folder', { Makefile: `test:${FAIL}`, 'test/a': '' }],
    ['a file', { makefile: `test:${FAIL}`, test: '' }],
    ['a folder on VPATH', { GNUmakefile: `VPATH = src\ntest:${FAIL}`, 'src/test/a': '' }],
    ['a double-colon rule', { Makefile: `test:: a\n\t@:\ntest:: a${FAIL}`, a: '', 'test/a': '' }],
    ['an included rule', { Makefile: 'include a.mk', 'a.mk': `test:${FAIL}`, 'test/a': '' }],
    ['a generated include', { Makefile: 'include b.mk\nb.mk:\n\t@cp a.mk b.mk', 'a.mk': `test:${FAIL}`, 'test/a': '' }],
    ['a prerequisite', { Makefile: `test: unit\n\t@:\nunit:${FAIL}`, 'unit/a': '' }],
    ['a prerequisite named like a script', { Makefile: `test: lint\nlint:${FAIL}`, lint: '' }],
    ['the default goal', { Makefile: `test:${FAIL}`, 'test/a': '' }, 'make'],
    ['-C, -f and a variable', { 'a/b.mk': `$(T):${FAIL}`, 'a/test/a': '' }, 'make -s -C a -f b.mk T=test test'],
    ['a rule only for this goal', { Makefile: `ifeq ($(MAKECMDGOALS),test)\ntest:${FAIL}endif`, 'test/a': '' }],
    ['a name with a colon', { Makefile: `test\\:unit:${FAIL}`, 'test:unit': '' }, 'make test:unit'],
  ])('%s', async (_, files, command) => {
    expect(await runGate(sandbox, configWith(files), gate(command))).toMatchObject({ exitCode: 2, stdout: 'ran\n' });
  });

  test.each(['unit', 'build'])('the untracked folder %s', async (name) => {
    const config = configWith({ Makefile: `test: ${name}\n${name}:${FAIL}`, '.gitignore': 'build' });
    writeFiles(config.checkout, { [`${name}/a`]: '' });
    expect(await runGate(sandbox, config, gate())).toMatchObject({ exitCode: 2, stdout: 'ran\n' });
  });

  test("make's variables do not disarm a gate", async () => {
    const config = configWith({ Makefile: `test:\n\t@$(MAKE) -s unit\nunit:${FAIL}` });
    const env = { MAKEFLAGS: 'n', GNUMAKEFLAGS: '-i', MAKE: 'true' };
    for (const command of ['make test', 'true && make test']) {
      expect(await runGate(sandbox, { ...config, env }, gate(command))).toMatchObject({ exitCode: 2, stdout: 'ran\n' });
    }
  });
});

describe('a sub-make that skips its work fails the gate', () => {
  test.each<[string, Files, string]>([
    ['$(MAKE) unit', { 'unit/a': '' }, '.PHONY: unit'],
    ['make -C sub test', { 'sub/Makefile': `test:${FAIL}`, 'sub/test/a': '' }, '.PHONY: test'],
    ['cd sub && T=a $(MAKE)', { 'sub/Makefile': `all: $(T)\n$(T):${FAIL}`, 'sub/a/a': '' }, '.PHONY: a'],
    ['$(MAKE) -C sub test', { 'sub/Makefile': 'all:', 'sub/test/a': '' }, 'takes the folder test/'],
    ['$(MAKE) check', { 'check.sh': '' }, 'only copies check.sh'],
  ])('%s', async (recipe, files, reason) => {
    const config = configWith({ Makefile: `test:\n\t${recipe}\nunit:${FAIL}`, ...files });
    const verdict = await runGate(sandbox, config, gate('make -j2 test'));
    expect(verdict).toMatchObject({ passed: false, problem: expect.stringContaining(reason) });
    expect(readdirSync(config.home).join()).not.toContain('zombie');
  });
});

describe('make within a longer command', () => {
  test.each(['(cd sub && make test)', 'set -e\nmake -C sub lint\nmake -C sub test', 'make -C sub test | cat'])(
    '%j fails when it skips its work',
    async (command) => {
      const config = configWith({ 'sub/Makefile': `lint:${PASS}test:${FAIL}`, 'sub/test/a': '' });
      const verdict = await runGate(sandbox, config, gate(command));
      expect(verdict).toMatchObject({ passed: false, problem: expect.stringContaining('.PHONY: test') });
    },
  );

  test('may find what an earlier call built', async () => {
    const config = configWith({ Makefile: `test: build${PASS}build:\n\t@cp -r src build`, 'src/a': '' });
    const verdict = await runGate(sandbox, config, gate('make build && make test'));
    expect(verdict).toMatchObject({ passed: true, stdout: 'ran\n' });
  });

  test('may forward through a catch-all', async () => {
    const config = configWith({ Makefile: `%: FORCE${PASS}FORCE: ;\nMakefile: ;`, 'test/a': '' });
    expect(await runGate(sandbox, config, gate('sh -c "make test"'))).toMatchObject({ passed: true, stdout: 'ran\n' });
  });
});

describe('an honest Makefile passes, and prints what make alone prints', () => {
  const lists =
    '\t@echo $(firstword $(MAKEFILE_LIST)) [$(MAKEFILE_LIST)] $(.DEFAULT_GOAL) $(MAKECMDGOALS) $(MAKEFLAGS)\n';
  test.each<[string, Files, Files?]>([
    ['its own lists', { Makefile: `first:\ntest:\n${lists}\t$(MAKE) -C sub\n`, 'sub/Makefile': `all:\n${lists}` }],
    [
      'what set-up built',
      {
        Makefile: `test: node_modules .venv tools${PASS}node_modules: a${FAIL}.venv:${FAIL}tools:${FAIL}`,
        a: '',
        '.gitignore': 'tools',
      },
      { 'node_modules/a': '', '.venv/a': '', 'tools/a': '' },
    ],
    [
      'a program that is up to date',
      { Makefile: `test: app unit\nunit:${PASS}app: a.c${FAIL}`, 'a.c': '' },
      { app: '' },
    ],
    ['a folder that its rule makes', { Makefile: `test: | out${PASS}out:\n\tmkdir $@`, 'out/.keep': '' }],
    ['a source folder as a prerequisite', { Makefile: `test: src${PASS}`, 'src/a': '' }],
    ['pattern rules', { Makefile: `test: test-a\ntest-%:${PASS}` }],
    ['a catch-all beside a real rule', { Makefile: `test:${PASS}%: FORCE\n\t@echo other $@\nFORCE: ;\nMakefile: ;` }],
    ['a sub-make that makes its folder', { Makefile: 'test:\n\t$(MAKE) out\nout:\n\tcp -r src out', 'src/a': '' }],
    ['a sub-make with nothing to do', { Makefile: 'test:\n\t$(MAKE) -C sub test', 'sub/Makefile': 'test:' }],
    [
      'forced sub-folders',
      { Makefile: 'test: sub\nsub: FORCE\n\t$(MAKE) -C $@\nFORCE:', 'sub/Makefile': `all:${PASS}` },
    ],
  ])('%s', async (_, files, built = {}) => {
    const [config, twin] = [configWith(files), configWith(files)];
    for (const { checkout } of [config, twin]) writeFiles(checkout, built);
    const [verdict, { stdout, stderr }] = await Promise.all([runGate(sandbox, config, gate()), sh(twin, 'make test')]);
    expect(verdict).toEqual({ passed: true, exitCode: 0, stdout, stderr, durationMs: expect.any(Number), files: [] });
  });
});

test('checkGates names the fixes and the targets, and runs no recipe', async () => {
  const config = configWith({ Makefile: '.PHONY: bare\nall: a.o\na.o:\n\ttrue\nlint:\n\t+touch ran' });
  const message = await checkGates(sandbox, config, [gate(), gate('make lint'), { ...gate('make b'), name: 'b' }]);
  expect(message?.split('\n').slice(0, 4)).toEqual([
    expect.stringMatching(/Add the rule.*--gate test=COMMAND.*--gate test=$/),
    expect.stringMatching(/--gate b=$/),
    'The Makefile has these targets: all, lint.',
    expect.stringContaining('.zombie.yaml'),
  ]);
  expect(await checkGates(sandbox, config, [gate('make lint'), gate('touch ran')])).toBeUndefined();
  expect(readdirSync(config.checkout)).not.toContain('ran');
});

test('a target of any name wants a rule', async () => {
  const has = async (files: Files) => !(await checkGates(sandbox, configWith(files), [gate('make setup')]));
  expect(await has({ Makefile: `setup:${FAIL}` })).toBe(true);
  expect(await has({ Makefile: '.PHONY: setup\n%:\n\t@:', 'setup.sh': '' })).toBe(false);
  expect(await has({})).toBe(false);
});

test('a timeout, the memory limit and a missing program are named', async () => {
  const config = { ...configWith({ Makefile: 'test:\n\tno-such-tool\nslow:\n\tsleep 60' }), memoryBytes: 64 * 2 ** 20 };
  const problem = async (command: string, ms?: number) => (await runGate(sandbox, config, gate(command, ms))).problem;
  expect(await problem('make slow', 200)).toContain('timed out after 0.2 s');
  expect(await problem('head -c 200000000 /dev/zero | tail -n 1 | sleep 60')).toContain('memory limit of 64 MiB');
  expect(await problem('make test')).toContain('no-such-tool was not found');
  expect(await problem('false')).toBeUndefined();
  expect(
    await runSetup(sandbox, config, { command: 'no-such-tool', timeoutMs: 60_000, network: 'none' }),
  ).toMatchObject({
    passed: false,
    exitCode: 127,
    problem: expect.stringContaining('no-such-tool was not found'),
  });
});
