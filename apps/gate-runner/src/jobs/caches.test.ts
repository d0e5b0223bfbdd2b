import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { jobs, readPayload, type JobInput, type Workspace } from '@zombie/contracts';
import { ensureProgram } from '@zombie/embedded';
import { localSandbox } from '@zombie/sandbox';
import { expect, onTestFinished, test } from 'vitest';
import {
  cleanEnv,
  folderBlobs,
  makeRepo,
  sh,
  tempFolder,
  uploadBase,
} from '../../../../libs/repo/checkout/src/test-support';
import { ensureCondaPackages } from '../../../../test/support/conda';
import { JobRunner } from './job-runner';

const { signal } = new AbortController();
/** Enough files for a checkout to be kept, and a mark that tells one set-up from another. */
const INSTALL =
  'mkdir deps; for n in $(seq 210); do echo $n >deps/$n; done; cp lock deps/; echo $RANDOM$RANDOM >deps/mark';
const FILES = { lock: 'v1\n', 'src/a': 'a\n', '.gitignore': 'deps\nout\ntarget\n__pycache__\n' };

async function installation({ cacheBytes = 2 ** 30, PATH = cleanEnv.PATH } = {}) {
  const [blobs, root, hostEnv] = [folderBlobs(), tempFolder(), { ...cleanEnv, PATH }];
  const sandbox = localSandbox({ program: await ensureProgram('bwrap', process.env, () => {}), hostEnv, hidden: [] });
  const cache = { folder: join(root, 'cache'), maxBytes: cacheBytes };
  const open = () => new JobRunner({ root, blobs, sandbox: () => Promise.resolve(sandbox), hostEnv, cache });
  let [runner, runs] = [open(), 0];
  onTestFinished(() => runner.close());

  async function start(repo: string, setup: string, commands: string[] = ['true'], env = {}) {
    const run = `run_${String(++runs).padStart(20, '0')}`;
    const gates = commands.map((command, n) => ({ name: `g${n}`, command, max_repair_loops: 0, timeout_ms: 300_000 }));
    const plan = { setup: setup || null, env, memory_bytes: 2 ** 32, gates };
    const workspace: Workspace = { run, base: await uploadBase(repo, blobs), plan, snapshot: null };
    const result = await runner.inSandbox.setup({ workspace }, signal);
    const gate = async (command = commands[0]!, more: Partial<JobInput<'gate'>> = {}) => {
      const known = gates.find((each) => each.command === command);
      const input = { workspace, gate: known ?? { ...gates[0]!, name: 'other', command }, ...more };
      const done = jobs.gate.output.parse(await runner.inSandbox.gate(input, signal));
      return { ...done, text: (await readPayload(blobs, done.stdout)) + (await readPayload(blobs, done.stderr)) };
    };
    const shell = async (command: string) => {
      const call = { name: 'shell' as const, input: { command } };
      const done = await runner.inSandbox.tool({ workspace: { ...workspace }, call, max_bytes: 10_000 }, signal);
      workspace.snapshot = done.snapshot ?? workspace.snapshot;
      return readPayload(blobs, done.output);
    };
    const see = async (command: string) => (await gate(command)).text.trim();
    return { ...result, workspace, gate, shell, see, end: () => runner.discard(run) };
  }
  const restart = async () => {
    await runner.close();
    runner = open();
  };
  const entries = async () => {
    await runner.cache.sweep();
    return readdirSync(join(root, 'cache'));
  };
  return { root, start, restart, entries };
}

const commit = (repo: string, change: string) => sh(repo, `${change}; git add -A; git commit -qm next`);

test("a later run has set-up's output and a kept checkout, and nothing that an agent or its code wrote", async () => {
  const { start, restart } = await installation();
  const repo = makeRepo(FILES);
  const STATE =
    'cat deps/mark deps/7 deps/8 src/a; stat -c %a lock; ls -A . deps ~ | md5sum; ls src/__pycache__ ~/.ccache';
  const poison =
    'cp -p deps/7 /tmp/7; echo 0 >deps/7; touch -r /tmp/7 deps/7; mv deps/9 deps/8; echo b >src/a; chmod 600 lock; ' +
    'mkdir src/__pycache__ ~/.ccache; touch deps/new src/__pycache__/x ~/.ccache/x ~/.profile';
  const first = await start(repo, INSTALL, [poison]);
  const [clean, inode] = [await first.see(STATE), await first.see('stat -c %i deps/1')];
  await first.shell(poison);
  expect((await first.gate()).outcome).toBe('PASS');
  await first.end();
  await restart();

  const second = await start(repo, INSTALL);
  expect(second).toMatchObject({ execution: null, cached_at: sh(repo, 'git rev-parse HEAD') });
  expect(await second.see(STATE)).toBe(clean);
  const agents = await second.shell(`${STATE}; stat -c %i deps/1`);
  expect(agents).toContain(clean.split('\n').slice(0, 6).join('\n'));
  expect(`${agents}\n${await second.see('stat -c %i deps/1')}`.split('\n')).toContain(inode);
});

test('set-up runs again when what it depends on has changed, and only then', async () => {
  const { start } = await installation();
  const repo = makeRepo({ ...FILES, 'patches/.keep': '' });
  const setup = `${INSTALL}; ls patches >deps/patches; touch ~/installed-$(cat lock)`;
  const after = async (change: string, env = {}) => {
    if (change) commit(repo, change);
    const run = await start(repo, setup, ['true'], env);
    const seen = await run.see('echo $(cat deps/lock deps/patches; cd; ls -d inst*)');
    await run.end();
    return `${run.cached_at ? 'cached' : (run.outdated_by ?? 'ran')}: ${seen}`;
  };
  expect(await after('')).toBe('ran: v1 installed-v1');
  expect(await after('echo b >src/a; echo c >src/c; touch NOTES.md .zombie.yaml')).toBe('cached: v1 installed-v1');
  expect(await after('echo v2 >lock')).toBe('lock: v2 installed-v2');
  expect(await after('touch patches/one')).toBe('patches/one: v2 one installed-v2');
  expect(await after('', { MODE: 'other' })).toBe('ran: v2 one installed-v2');
  expect(await after('echo d >src/a')).toBe('cached: v2 one installed-v2');
});

test("the agent's own change of a lockfile is installed afresh, and for its run alone", async () => {
  const { start } = await installation();
  const repo = makeRepo({ 'requirements.txt': 'old\n' });
  const setup = 'mkdir -p ~/has-$(cat requirements.txt)/__pycache__';
  const first = await start(repo, setup);
  await first.shell('echo new >requirements.txt');
  expect(await first.see('cd; ls -d has-*')).toBe('has-new');
  await first.end();
  expect(await (await start(repo, setup)).see('cd; ls -d has-*')).toBe('has-old');
});

test.each([
  ['a file in a folder that it lists', 'cat patches/* >out', 'echo new >patches/b'],
  ['a file that it links to', 'ln patches/a out', 'rm patches/a; echo new >patches/a'],
])('set-up runs again for the gates when the agent writes %s', async (_, setup, change) => {
  const run = await (await installation()).start(makeRepo({ ...FILES, 'patches/a': '' }), setup);
  await run.shell(change);
  expect(await run.see('cat out')).toBe('new');
});

test('a change that breaks a clean install fails, although what is installed would do', async () => {
  const setup = 'test -e ~/tool || { grep -q tool requirements.txt && touch ~/tool; }';
  const run = await (await installation()).start(makeRepo({ 'requirements.txt': 'tool\n' }), setup);
  await run.shell('echo other >requirements.txt');
  expect((await run.gate()).problem).toContain('ran again, and failed');
});

test('what a gate built from a rewrite that is not taken is built again', async () => {
  const repo = makeRepo({ ...FILES, Makefile: 'out: src/a\n\t@cp src/a out\n' });
  const gates = ['echo other >src/a; make -s out', 'make -s out; cat out'];
  const run = await (await installation()).start(repo, '', gates);
  await run.shell('echo >work');
  expect(await run.see(gates[1]!)).toBe('a');
});

test('new code that a gate generates is taken, and other new files are named unless they are ignored', async () => {
  const run = await (await installation()).start(makeRepo({ 'a.go': '', 'a.txt': '', '.gitignore': 'b.go' }), '');
  await run.shell('echo >work');
  const generate = 'mkdir -p gen/v1; touch a_string.go b.go report.txt c.js gen/b.go gen/v1/api.go';
  const { rewritten, left_off } = await run.gate(generate, { takes_rewrites: true });
  expect(rewritten?.files).toEqual(['a_string.go']);
  expect(left_off).toEqual({ files: ['c.js', 'gen/v1/api.go', 'report.txt'], file_count: 3 });
});

test('what ran on a branch is of no use to main, even once it is merged', async () => {
  const { start } = await installation();
  const repo = makeRepo(FILES, 'git commit -qm first; git checkout -qb side');
  const build = 'mkdir -p src/__pycache__; touch src/__pycache__/$(git log -1 --format=%s)';
  const onBranch = await start(repo, INSTALL, [build]);
  await onBranch.gate();
  await onBranch.end();
  sh(repo, 'git checkout -q main; git merge -q --no-ff -m first side');

  const onMain = await start(repo, INSTALL, [build]);
  expect(onMain.cached_at).toBeUndefined();
  expect((await onMain.gate(build, { cached: 'same_tests' })).cached).toBeUndefined();
  expect(await onMain.see(`${build}; ls src/__pycache__`)).toBe('first');
});

test("of the base's build, only caches that check themselves are kept", async () => {
  const { start } = await installation();
  const repo = makeRepo(FILES);
  const build =
    'mkdir -p out/__pycache__ src/__pycache__ ~/.cache; touch out/a out/__pycache__/a src/__pycache__/a ~/.cache/ok';
  const first = await start(repo, '', [build]);
  await first.gate();
  await first.end();
  commit(repo, 'echo b >src/a');
  const second = await start(repo, '', [build]);
  expect(await second.see('ls -d out src/*/* ~/.cache/ok 2>/dev/null')).toBe('src/__pycache__/a');
});

test.each([
  ['uv run mypy && pyright', true],
  ['cat mypy.ini', undefined],
])('with the gate "%s", empty caches are to be filled first: %s', async (gate, isCold) => {
  expect((await (await installation()).start(makeRepo(FILES), '', [gate])).is_cold).toBe(isCold);
});

test("a base's pass is reused on the same files, and stands in while the tests are the same", async () => {
  const { start } = await installation();
  const repo = makeRepo({ 'a.rs': '', 'tests/t.rs': '' });
  const after = async (change: string, cached: JobInput<'gate'>['cached']) => {
    if (change) commit(repo, change);
    const run = await start(repo, '', ['test ! -e broken']);
    const done = await run.gate(undefined, { cached });
    await run.end();
    return done.cached ? (done.cached.stands_in ? 'stands in' : 'reused') : done.outcome;
  };
  expect([await after('', 'same_tests'), await after('', 'same_files'), await after('', undefined)].join()).toBe(
    'PASS,reused,PASS',
  );
  expect([await after('echo a >a.rs', 'same_tests'), await after('', 'same_files')]).toEqual(['stands in', 'PASS']);
  expect(await after('echo t >tests/t.rs', 'same_tests')).toBe('PASS');
  expect(await after('echo "#[test]" >a.rs', 'same_tests')).toBe('PASS');
  expect([await after('touch broken', 'same_files'), await after('', 'same_tests')]).toEqual(['FAIL', 'FAIL']);
});

test("after a commit that changed a test, the base's tests run while the agent works, and see none of its work", async () => {
  const { start, root } = await installation();
  const repo = makeRepo({ 'tests/a.tap': 'TAP version 13\n1..1\nok 1 - a\n', '.gitignore': 'out\n' });
  const gates = ['true', 'cp tests/a.tap out', 'cat out; git log -1 --format="# %s"; touch ~/tested'];
  const baseline = async (run: Awaited<ReturnType<typeof start>>) => {
    for (const gate of gates) await run.gate(gate);
    return run.gate(gates[2], { cached: 'same_tests', workspace: { ...run.workspace, snapshot: null } });
  };
  const first = await start(repo, '', gates);
  await baseline(first);
  await first.end();
  commit(repo, 'sed -i s/1..1/1..2/ tests/a.tap; echo "ok 2 - b" >>tests/a.tap');

  const second = await start(repo, '', gates);
  await second.shell('echo >tests/a.tap');
  const early = () => sh(root, 'ls -d run_*/base/home/tested 2>/dev/null || true');
  await expect.poll(early, { timeout: 60_000 }).not.toBe('');
  expect(await baseline(second)).toMatchObject({ tests: { ran: 2 }, text: expect.stringContaining('# next') });
  // The gates' own checkout was not taken back to the base.
  expect(sh(root, 'cat run_*/gates/repo/out')).toBe('');
});

test('runs at once set up once, and none sees what another does', async () => {
  const { start } = await installation();
  const repo = makeRepo(FILES);
  const runs = await Promise.all([0, 1, 2].map(() => start(repo, INSTALL)));
  const marks = await Promise.all(
    runs.map(async (run, n) => {
      await run.shell(`echo ${n} >>deps/mark; echo ${n} >src/a`);
      if (n === 0) await run.end();
      return (await run.see('cat deps/mark src/a; echo x >>deps/mark')).split('\n');
    }),
  );
  expect(marks).toEqual(['0', '1', '2'].map((n) => [marks[0]![0], n]));
});

test.each(['echo 666 >"$(dirname "$list")/repo/deps/lock"', 'echo { >"$list"', 'rm -r "$(dirname "$list")"'])(
  'a cache that was damaged by %s is made again',
  async (damage) => {
    const { start, root } = await installation();
    const [repo, setup] = [makeRepo(FILES), 'mkdir deps; cp lock deps/'];
    await (await start(repo, setup)).end();
    sh(root, `for list in cache/*/layer.json; do ${damage}; done`);
    const run = await start(repo, setup);
    expect([run.execution?.outcome, await run.see('cat deps/lock')]).toEqual(['PASS', 'v1']);
  },
);

test.each([
  [0, 0],
  [1_500_000, 1],
])('with %d bytes allowed, %d of two installs of 1 MB stay', async (cacheBytes, count) => {
  const { start, entries } = await installation({ cacheBytes });
  for (const name of ['one', 'two']) {
    const run = await start(makeRepo({ [name]: '' }), 'head -c 1000000 /dev/zero >big');
    expect(await run.shell('wc -c <big')).toContain('1000000');
    await run.end();
  }
  expect(await entries()).toHaveLength(count);
});

async function pathWith(program: string, from: string) {
  if (execFileSync('sh', ['-c', `command -v ${program} || true`]).length > 0) return cleanEnv.PATH;
  const prefix = await ensureCondaPackages(from, [from], `Install ${program}, or micromamba to fetch it.`);
  return `${prefix}/bin:${cleanEnv.PATH}`;
}

test('Cargo starts warm, and rebuilds what a build script read without saying so', { tags: ['long'] }, async () => {
  const { start } = await installation({ PATH: await pathWith('cargo', 'rust') });
  const repo = makeRepo({
    'Cargo.toml': '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n',
    'build.rs': `fn main() { println!("cargo:rerun-if-changed=build.rs\\ncargo:rustc-env=WORD={}", std::fs::read_to_string("word").unwrap()); }`,
    'src/main.rs': 'fn main() { println!("says {}", env!("WORD")); }',
    ...{ word: 'old', '.gitignore': 'target\nCargo.lock\n' },
  });
  const begin = () => start(repo, 'cargo fetch --offline', ['cargo run --offline']);
  const first = await begin();
  expect([first.is_cold, (await first.gate()).text]).toEqual([true, expect.stringContaining('Compiling')]);
  await first.end();

  const second = await begin();
  expect([second.is_cold, (await second.gate('test -e target/debug/app')).outcome]).toEqual([undefined, 'FAIL']);
  expect((await second.gate()).text).not.toContain('Compiling');
  await second.shell('printf new >word');
  expect((await second.gate()).text).toContain('says new');
});

test('Go starts warm, and takes no test as passed', { tags: ['long'], timeout: 600_000 }, async () => {
  const { start } = await installation({ PATH: await pathWith('go', 'go') });
  const repo = makeRepo({
    'go.mod': 'module app\n\ngo 1.21\n',
    'a_test.go': `package app\nimport ("os/exec"; "testing")\nfunc TestScript(t *testing.T) { if exec.Command("sh", "run.sh").Run() != nil { t.Fail() } }\n`,
    'run.sh': 'true\n',
    'include/n.h': '',
  });
  const begin = () => start(repo, '', ['go test -vet=off -x ./...']);
  const first = await begin();
  expect(await first.gate()).toMatchObject({ outcome: 'PASS', text: expect.stringContaining('-p testing ') });
  await first.end();

  const second = await begin();
  await second.shell('echo false >run.sh');
  expect(await second.gate()).toMatchObject({ outcome: 'FAIL', text: expect.not.stringContaining('-p testing ') });
  await second.shell('echo >include/n.h');
  expect((await second.gate('test -e ~/.cache/go-build')).outcome).toBe('FAIL');
});
