import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createBranch } from '@zombie/checkout';
import { jobs, limits, readPayload, type Source, type Workspace } from '@zombie/contracts';
import { ensureProgram } from '@zombie/embedded';
import { localSandbox, type Sandbox } from '@zombie/sandbox';
import type { SandboxCall } from '@zombie/tools';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  cleanEnv,
  folderBlobs,
  makeRepo,
  sh,
  tempFolder,
  uploadBase,
} from '../../../../libs/repo/checkout/src/test-support';
import { JobRunner } from './job-runner';

const { signal } = new AbortController();
const RUN = `run_${'a'.repeat(20)}`;
const Makefile = 'lint test build:\n\t@echo $@ ran\n';
const AT = '2030-01-02T03:04:05.678Z';

let sandbox: Sandbox;
beforeAll(async () => {
  const program = await ensureProgram('bwrap', process.env, () => {});
  sandbox = localSandbox({ program, hostEnv: cleanEnv, hidden: [] });
});

function config() {
  const blobs = folderBlobs();
  const open = (root = tempFolder(), provide = () => Promise.resolve(sandbox)) => {
    const jobRunner = new JobRunner({ root, blobs, sandbox: provide, hostEnv: cleanEnv });
    onTestFinished(() => jobRunner.close());
    return jobRunner;
  };
  const inspect = (jobRunner: JobRunner, source: Source, setup?: string) =>
    jobRunner.inspect({ run: RUN, source, profile: { env: {} }, flags: { setup, env: {}, gates: [] } }, signal);
  return { blobs, open, inspect };
}

async function start(repo: string, setup = '') {
  const { blobs, open, inspect } = config();
  const root = tempFolder();
  const jobRunner = open(root);
  const inspected = await inspect(jobRunner, { kind: 'local', path: repo, base: await uploadBase(repo, blobs) }, setup);
  if ('refusal' in inspected) throw new Error(inspected.refusal.message);
  const workspace: Workspace = { run: RUN, base: inspected.base, plan: inspected.plan, snapshot: null };
  const run = {
    ...{ blobs, open, root, jobRunner, workspace, agents: inspected.agents_md },
    async tool(call: SandboxCall, abort = signal) {
      const job = { workspace: { ...workspace }, call, max_bytes: 10_000 };
      const result = jobs.tool.output.parse(await run.jobRunner.inSandbox.tool(job, abort));
      workspace.snapshot = result.snapshot ?? workspace.snapshot;
      return { ...result, text: await readPayload(blobs, result.output) };
    },
    shell: (command: string, abort = signal) => run.tool({ name: 'shell', input: { command } }, abort),
    async gate(command: string) {
      const gate = { name: 'test', command, max_repair_loops: 0, timeout_ms: 60_000 };
      const result = jobs.gate.output.parse(await run.jobRunner.inSandbox.gate({ workspace, gate }, signal));
      const [out, err] = await Promise.all([readPayload(blobs, result.stdout), readPayload(blobs, result.stderr)]);
      return { ...result, text: (out + err).trim() };
    },
  };
  return run;
}

describe('inspect', () => {
  test('reads AGENTS.md through a link, normalised, and cuts a long one', async () => {
    const linked = makeRepo({ Makefile, 'docs/a.md': '\ufeffone\r\ntwo\r\n' }, 'ln -s docs/a.md AGENTS.md; git add -A');
    expect((await start(linked)).agents).toBe('one\ntwo\n');
    const { agents } = await start(makeRepo({ Makefile, 'AGENTS.md': '€'.repeat(limits.agentsFileBytes) }));
    expect(agents).toMatch(/^€+\n\n\[AGENTS.md is cut here/);
    const outside = join(makeRepo({ a: 'secret' }), 'a');
    expect((await start(makeRepo({ Makefile }, `ln -s "${outside}" AGENTS.md; git add -A`))).agents).toBeNull();
  });

  test.each(['sha1', 'sha256'])('fetches the pack that a local %s repo would give', async (format) => {
    const { blobs, open, inspect } = config();
    const repo = makeRepo({ Makefile }, '', `--object-format=${format}`);
    sh(repo, 'git tag -a -m v v1; git branch old; git commit -q --allow-empty -m next');
    for (const ref of [undefined, 'old', 'v1', sh(repo, 'git rev-parse old')]) {
      const inspected = await inspect(open(), { kind: 'remote', url: `file://${repo}`, ref });
      expect(inspected).toMatchObject({ base: await uploadBase(repo, blobs, ref) });
    }
  });

  test('refuses a bad remote with the cause', async () => {
    const { open, inspect } = config();
    const repo = makeRepo({ Makefile });
    const server = createServer((_, reply) => reply.writeHead(401, { 'www-authenticate': 'Basic' }).end());
    await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
    onTestFinished(() => void server.close());
    const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    for (const [url, ref, message] of [
      [`file://${repo}`, 'nope', /names no commit/],
      [`file://${repo}`, 'main:refs/x', /names no commit/],
      [`file://${repo}/gone`, undefined, /could not be fetched/],
      [`http://hunter2@${host}/a.git`, undefined, /holds a user name or token/],
      [`http://${host}/a.git`, undefined, /could not be fetched.*prompts disabled/s],
      [`http://me:hunter2@${host}/a.git`, undefined, /holds a password/],
      [`ext::touch ${repo}/ran`, undefined, /not supported/],
    ] as const) {
      const inspected = await inspect(open(), { kind: 'remote', url, ref });
      expect(inspected).toEqual({ refusal: { label: 'repo_invalid', message: expect.stringMatching(message) } });
      expect(JSON.stringify(inspected)).not.toContain('hunter2');
    }
  });
});

describe('setup', () => {
  test('refuses a failing set-up, missing gates and a missing sandbox', async () => {
    const failing = await start(makeRepo({ Makefile }), 'echo why; exit 3');
    expect(await failing.jobRunner.inSandbox.setup(failing, signal)).toMatchObject({
      execution: { outcome: 'FAIL', exit_code: 3, stdout: { text: 'why\n' } },
      refusal: { label: 'setup_failed', message: expect.stringMatching(/echo why; exit 3.*--setup/) },
    });
    await expect(failing.shell('true')).rejects.toThrow(/failed while.*rebuilt.*why/s);

    const partial = await start(makeRepo({ Makefile: 'lint:\n\ttrue\n' }));
    expect(await partial.jobRunner.inSandbox.setup(partial, signal)).toEqual({
      execution: null,
      refusal: { label: 'gate_missing', message: expect.stringMatching(/test.*build/s) },
    });
    const without = partial.open(tempFolder(), () => Promise.reject(new Error('no bwrap')));
    expect((await without.inSandbox.setup(partial, signal)).refusal).toEqual({
      label: 'sandbox_unavailable',
      message: 'no bwrap',
    });
  });
});

describe('git as in a clone', () => {
  test('set-up may install hooks and submodules, in a git folder that is thrown away', async () => {
    const library = makeRepo({ x: 'shared' });
    const repo = makeRepo(
      { Makefile, '.gitmodules': '[submodule "lib"]\npath = lib\nurl = /repo/lib.bundle\n' },
      `git -C "${library}" bundle create "$PWD/lib.bundle" HEAD main; git add -A
       git update-index --add --cacheinfo 160000,${sh(library, 'git rev-parse HEAD')},lib`,
    );
    const run = await start(
      repo,
      `cp Makefile .git/hooks/pre-commit && git config core.hooksPath hooks &&
       git -c protocol.file.allow=always submodule update --init`,
    );
    expect((await run.jobRunner.inSandbox.setup(run, signal)).refusal).toBeNull();
    const gate = await run.gate('git status -s; git config core.hooksPath; cat lib/x');
    expect(gate.text).toBe('shared');
    expect(await run.shell('git status -s')).toMatchObject({ text: 'Exit code: 0', snapshot: null });
  });

  test('a rule may depend on .git/HEAD', async () => {
    const run = await start(makeRepo({ Makefile: 'version: .git/HEAD .git/index\n\t@git log --format=%s' }));
    expect(await run.gate('make version')).toMatchObject({ outcome: 'PASS', text: 'base' });
  });
});

describe('submodules', () => {
  const ADD = 'git -c protocol.file.allow=always submodule';
  const UPDATE = 'git submodule update --init --recursive';
  function withSubmodules(script = '') {
    const library = makeRepo({ x: 'x\n', gone: '' }, `${ADD} add -q "${makeRepo({ y: 'y\n' })}" deep`);
    return makeRepo({ Makefile }, `${ADD} add -q "${library}" lib; ${ADD} update -q --init --recursive\n${script}`);
  }

  test('are as in a clone for set-up, the agent and the gates, also beside ones that are left out', async () => {
    const declare = (name: string, more: string) =>
      `printf '[submodule "${name}"]\\npath = ${name}\\n${more}\\n' >>.gitmodules; git add .gitmodules
       git update-index --add --cacheinfo 160000,${'1'.repeat(40)},${name}`;
    const repo = withSubmodules(declare('optional', 'url = ../optional\\nupdate = none'));
    const GIT = `${UPDATE} 2>/dev/null && cat lib/x lib/deep/y && git status -s && git -C lib diff-index HEAD`;
    const run = await start(repo, `git submodule sync --recursive && ${GIT}`);
    expect((await run.jobRunner.inSandbox.setup(run, signal)).refusal).toBeNull();
    expect((await run.shell(GIT)).text).toBe('Exit code: 0\n--- stdout ---\nx\ny\n');
    expect((await run.gate('git submodule foreach -q --recursive git rev-parse HEAD')).text).toBe(
      sh(repo, 'git submodule foreach -q --recursive git rev-parse HEAD'),
    );

    sh(repo, `${declare('lost', 'url = ../lost')}; git commit -qm lost`);
    const lacking = await start(repo);
    expect(await lacking.gate(GIT)).toMatchObject({ outcome: 'PASS', text: 'x\ny' });
    expect((await lacking.gate('cat lost/a')).text).toMatch(/submodule lost is left empty.*could not be fetched/);
    const needing = await start(repo, UPDATE);
    expect((await needing.jobRunner.inSandbox.setup(needing, signal)).refusal?.message).toContain('lost is left empty');
  });

  test("keep set-up's changes and never the agent's, who is told", async () => {
    const run = await start(withSubmodules(), 'echo patched >>lib/x; rm lib/gone; echo built >lib/deep/out');
    const STATE = 'cat lib/x lib/deep/*; ls lib; git -C lib/deep status -s';
    const pristine = 'x\npatched\nbuilt\ny\ndeep\nx\n?? out';
    const told = (path: string) => ({
      snapshot: { files: [], unrecorded: expect.arrayContaining([{ path, reason: 'submodule' }]) },
      text: expect.stringContaining(`${path} is a change inside a submodule`),
    });
    expect((await run.shell('touch lib/x; cp /bin/true lib/built; echo again >lib/deep/out')).snapshot).toBeNull();
    expect(await run.shell('echo >lib/new; mv lib/deep/y /repo/y.pyc')).toMatchObject(told('lib/deep/y'));
    expect(await run.shell('rm lib/new; mv y.pyc lib/deep/y')).not.toHaveProperty('snapshot.unrecorded');
    expect(await run.tool({ name: 'write_file', input: { path: 'lib/deep/y', content: 'mine' } })).toMatchObject(
      told('lib/deep/y'),
    );
    expect((await run.shell('true')).text).toBe('Exit code: 0');
    expect(await run.shell('echo mine >lib/x')).toMatchObject(told('lib/x'));
    expect((await run.gate(`${STATE}; echo gate >lib/x`)).text).toBe(pristine);
    expect(await run.shell('rm -r lib')).toMatchObject(told('lib/'));
    expect((await run.shell('echo >package.json')).snapshot?.files).toEqual(['package.json']);
    expect((await run.gate(STATE)).text).toBe(pristine);
    run.jobRunner = run.open();
    expect((await run.gate(STATE)).text).toBe(pristine);
  });
});

describe('a gate does its work', () => {
  const CHECK = '\n\t@grep -q good a && touch $@\n';
  test.each([
    ["the agent's stamp", `test: other .tested\nother:\n\t@:\n.tested: $(wildcard a)${CHECK}`, '', 'echo bad >a'],
    ['a stamp with no prerequisites', `test: other .tested\nother:\n\t@:\n.tested:${CHECK}`, '', 'echo bad >a'],
    ["a pattern's output in a sub-make", `test:\n\t@$(MAKE) a.ok\n%.ok: %${CHECK}`, '', 'echo bad >a'],
    ["set-up's output, with a source gone", `test: out\nout: $(wildcard a)${CHECK}`, 'make test', 'rm a'],
  ])('despite %s', async (_, rules, setup, spoil) => {
    const run = await start(makeRepo({ Makefile: rules, a: 'good' }), setup);
    expect((await run.shell(`make test && ${spoil}`)).is_error).toBe(false);
    expect(await run.gate('make test')).toMatchObject({ outcome: 'FAIL', exit_code: 2 });
  });
});

describe('the pristine layer', () => {
  const SETUP =
    'mkdir -p deps/lib ~/cache; echo 1 >deps/lib/x; ln -s lib/x deps/link; echo h >~/cache/h; chmod 555 ~/cache; echo rewritten >a; mkdir src/pkg/built';
  const STATE = `find . ~ -name .git -prune -o -printf '%p %y %m\\n' | sort; cat a deps/link ~/cache/h`;

  test('is under every checkout and in no snapshot, and nobody can change it', async () => {
    const run = await start(
      makeRepo({ Makefile, a: 'a\n', 'src/pkg/b': 'b', 'src/c': '', '.gitignore': '*.log' }),
      SETUP,
    );
    expect(await run.jobRunner.inSandbox.setup(run, signal)).toMatchObject({
      execution: { outcome: 'PASS' },
      refusal: null,
    });
    const pristine = (await run.gate(STATE)).text;
    expect(pristine).toMatch(/a\n1\nh$/);
    expect((await run.shell(STATE)).text).toContain(pristine);

    const spoil =
      'cp -p deps/lib/x /tmp/x; echo 2 >deps/lib/x; touch -r /tmp/x deps/lib/x deps/new x.log; chmod 755 ~/cache; rm ~/cache/h';
    expect(await run.shell(spoil)).toMatchObject({ is_error: false, snapshot: null });
    expect((await run.shell('cat deps/link; ls x.log')).text).toContain('2\nx.log');
    for (const rewrite of [
      spoil,
      'echo b >a; mv deps moved; ln -s moved deps',
      'mkdir -p ~/x/y; chmod 0 ~/x deps/lib src/pkg ~ .',
      'true',
    ]) {
      expect(await run.gate(`${STATE}; ${rewrite}`)).toMatchObject({ outcome: 'PASS', text: pristine });
    }
    await run.shell('rm -r src/pkg');
    expect((await run.gate('test ! -e src/pkg')).outcome).toBe('PASS');
  });

  test('keeps make truthful, also after a rebuild', async () => {
    const rules = `${Makefile}%.out: %.in\n\t@cp $< $@; echo built $@\n`;
    const run = await start(makeRepo({ Makefile: rules, 'a.in': 'a', 'b.in': 'b' }), 'touch a.out b.out');
    const MAKE = 'sh -c "make -s a.out b.out"';
    expect((await run.gate(MAKE)).text).toBe('');
    await run.shell('echo changed >a.in');
    expect((await run.gate(MAKE)).text).toBe('built a.out');
    expect((await run.gate(MAKE)).text).toBe('built a.out');
    run.jobRunner = run.open();
    expect((await run.shell(MAKE)).text.match(/built .*/g)).toEqual(['built a.out']);
    expect((await run.gate(MAKE)).text).toBe('built a.out');
  });

  test('is built again, from the downloads of the first, when a manifest changes', async () => {
    const setup =
      'mkdir -p ~/.npm; echo run >>~/.npm/runs; test ! -e deps; mkdir deps; cp requirements.txt deps/; ! grep absent requirements.txt';
    const run = await start(makeRepo({ Makefile, 'requirements.txt': 'x\n' }), setup);
    await run.shell('echo y >requirements.txt');
    expect((await run.gate('cat deps/* ~/.npm/runs')).text).toBe('y\nrun\nrun');
    const built = (await run.gate('stat -c %y deps')).text;
    expect((await run.shell('echo >other; cat deps/*')).text).toMatch(/^x$/m);
    expect((await run.gate('stat -c %y deps')).text).toBe(built);
    await run.shell('echo absent >requirements.txt');
    expect(await run.gate('true')).toMatchObject({
      outcome: 'FAIL',
      text: 'absent',
      problem: expect.stringMatching(/requirements.txt changed.*reach nothing else/),
    });
  });

  test('is built again when a source that set-up read changes, and only then', async () => {
    const setup = 'mkdir dist; cat $(cat index) >dist/all; ! grep broken dist/all';
    const run = await start(makeRepo({ Makefile, index: 'a', a: 'one', other: '' }), setup);
    const after = async (change: string, gate = 'cat dist/all') => {
      await run.shell(change);
      return run.gate(gate);
    };
    const built = (await run.gate('stat -c %y dist')).text;
    expect((await after('echo >other', 'stat -c %y dist')).text).toBe(built);
    expect((await after('echo two >a')).text).toBe('two');
    expect((await after('echo b >index; echo three >b')).text).toBe('three');
    expect((await after('echo four >b')).text).toBe('four');
    expect(await after('echo broken >b')).toMatchObject({ outcome: 'FAIL', text: 'broken' });
  });

  test('only the first set-up has the network, and a harmless change does not need it', async () => {
    const server = createServer((_, reply) => reply.end());
    await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
    onTestFinished(() => void server.close());
    const { port } = server.address() as AddressInfo;
    vi.stubEnv('PIP_INDEX_URL', `http://127.0.0.1:${port}/simple`);
    onTestFinished(() => void vi.unstubAllEnvs());
    const setup = `curl -fs http://127.0.0.1:${port}/some/tool.sh && touch installed`;
    const run = await start(makeRepo({ Makefile, 'pyproject.toml': '[project]\nversion = "1"\n' }), setup);
    await run.shell('sed -i s/1/2/ pyproject.toml');
    expect((await run.gate('test -e installed')).outcome).toBe('PASS');
    await run.shell(`echo 'dependencies = ["x"]' >>pyproject.toml`);
    expect((await run.gate('test -e installed')).outcome).toBe('FAIL');
  });
});

describe('tool', () => {
  test('git shows the agent its work, and shows a gate a clean commit', async () => {
    const repo = makeRepo({ Makefile, a: 'a\n' });
    sh(repo, 'git tag v1');
    const run = await start(repo, 'mkdir deps; touch deps/x');
    await run.shell('echo b >a; echo >new');
    const GIT =
      'git status --porcelain; git diff-index --name-only HEAD; git describe --tags --abbrev=0; git ls-files | xargs';
    expect((await run.gate(GIT)).text).toBe('v1\nMakefile a new');
    expect((await run.shell(GIT)).text).toContain(' M a\n?? new\na\nv1\nMakefile a');
  });

  test("the agent's git is a clone of its own, of which the host runs nothing", async () => {
    const repo = makeRepo({ Makefile, a: '1\n' });
    sh(repo, 'git branch -m trunk; for n in 2 3 4; do echo $n >>a; git commit -qam "Add $n"; done');
    sh(repo, 'git checkout -qb private; echo hunter2 >key; git add key; git commit -qm Key; git checkout -q trunk');
    sh(repo, 'git remote add origin https://me:hunter2@example.com/a.git');
    const run = await start(repo);
    const out = async (command: string) => (await run.shell(`set -e; ${command}`)).text.split('\n').slice(2).join('\n');
    expect(await out('git branch --format="%(HEAD)%(refname:short)"; git log -1 --format=%s origin/trunk')).toBe(
      ' trunk\n*work\nAdd 4\n',
    );
    expect(await out('git config -l; git cat-file --batch-all-objects --batch')).not.toContain('hunter2');
    expect(await out('git blame --porcelain -L2,2 a | grep ^summary')).toBe('summary Add 2\n');
    expect(await out("git bisect start HEAD HEAD~3; git bisect run sh -c '! grep 3 a'")).toMatch(/first bad.*Add 3/s);
    expect(await out('git bisect reset; echo x >a; git stash -q')).toContain('holds stashed work');
    expect(run.workspace.snapshot).toMatchObject({ files: [], unrecorded: [{ reason: 'stash' }] });

    const planted = join(run.root, 'ran');
    await out(
      `git stash pop; git mv a b; git commit -qam Move; echo y >c; git config core.fsmonitor 'touch ${planted}'`,
    );
    await run.shell('rm -r .git/objects; mkfifo .git/objects; ln -s / .git/logs/up; echo z >>c');
    expect(run.workspace.snapshot).toEqual(expect.not.objectContaining({ unrecorded: expect.anything() }));
    expect([(await run.gate('cat b c')).text, existsSync(planted)]).toEqual(['x\ny\nz', false]);
  });

  test('what a background process writes is recorded by the next call, or before verification', async () => {
    const run = await start(makeRepo({ Makefile }));
    const late = async (name: string) => {
      writeFileSync(join(run.root, RUN, 'agent/home', name), '');
      await vi.waitFor(() => expect(existsSync(join(run.root, RUN, 'agent/repo', name))).toBe(true), 30_000);
    };
    const command = 'for f in one two three; do until [ -e ~/$f ]; do sleep 0.05; done; touch $f; done; sleep 600';
    expect((await run.tool({ name: 'shell', input: { command, background: true } })).sandbox?.may_differ).toBe(true);
    await late('one');
    expect((await run.tool({ name: 'write_file', input: { path: 'a', content: '' } })).snapshot?.files).toEqual([
      'a',
      'one',
    ]);
    await late('two');
    run.workspace.snapshot = (await run.jobRunner.inSandbox.record({ workspace: run.workspace }, signal)).snapshot;
    await late('three');
    expect((await run.gate('echo *')).text).toBe('Makefile a one two');
  });

  test.each([
    ['in the background', 'WAIT; touch late', true],
    ['that has closed all it inherited', '(exec 9>&- >&- 2>&-; WAIT; touch late) &', false],
  ])('a read does not hide what a process %s wrote before it ended', async (_kind, script, background) => {
    const run = await start(makeRepo({ Makefile }));
    const command = script.replace('WAIT', 'until [ -e ~/go ]; do sleep 0.05; done');
    await run.tool({ name: 'shell', input: { command, background } });
    writeFileSync(join(run.root, RUN, 'agent/home/go'), '');
    const read = () => run.tool({ name: 'read_file', input: { path: 'late' } });
    await vi.waitFor(async () => expect((await read()).is_error).toBe(false), 30_000);
    expect((await read()).sandbox?.may_differ).toBe(true);
    expect((await run.shell('true')).snapshot?.files).toEqual(['late']);
    await vi.waitFor(async () => expect((await run.shell('true')).sandbox?.may_differ).toBe(false), 30_000);
  });

  test('says when a written file will not be delivered', async () => {
    const repo = makeRepo({ Makefile, '.gitignore': '*.log', 'src/a': 'a' }, 'ln -s src link; git add -A');
    const run = await start(repo, 'mkdir deps');
    const noted = async (path: string) =>
      (await run.tool({ name: 'write_file', input: { path, content: 'x' } })).text.includes('will not reach the gates');
    for (const path of ['a.log', '/repo/deps/x', 'link/b.log']) expect(await noted(path), path).toBe(true);
    for (const path of ['é', './src/../b', '/repo/c', 'link/d']) expect(await noted(path), path).toBe(false);
    expect(run.workspace.snapshot?.unrecorded).toEqual([{ path: 'deps/x', reason: 'generated' }]);
  });

  test("a new file in a folder that set-up made is delivered, and a change to set-up's own is named", async () => {
    const setup =
      'mkdir -p migrations src/gen logs node_modules py; echo 1 | tee src/gen/api.js lock logs/a py/pyvenv.cfg';
    const run = await start(makeRepo({ Makefile, '.gitignore': 'logs\n' }), setup);
    const files = ['migrations/1.sql', 'src/gen/own.js', 'src/main.js'];
    const added = await run.shell(`touch ${files.join(' ')} logs/b node_modules/b py/b; echo 2 >logs/a`);
    expect(added).toMatchObject({ text: 'Exit code: 0', snapshot: { files } });
    expect((await run.gate('cat src/gen/*; git ls-files src | xargs')).text).toBe('1\nsrc/gen/own.js src/main.js');
    run.jobRunner = run.open();
    expect(await run.shell('echo 2 >lock')).toMatchObject({
      text: expect.stringContaining('will not reach the gates or the branch: lock.'),
      snapshot: { file_count: 3, left_out: ['lock'] },
    });
    expect((await run.shell("echo '!lock' >>.gitignore")).snapshot?.files).toEqual(['.gitignore', 'lock', ...files]);
    expect((await run.gate('cat lock')).text).toBe('2');
  });

  test('a gate builds for itself, whatever the agent compiled', async () => {
    const run = await start(makeRepo({ Makefile: 'build: program\nprogram:\n\tcp /bin/true program\n' }));
    expect(await run.shell('make build; touch source')).toMatchObject({
      text: expect.stringContaining('will not reach the gates or the branch: program.'),
      snapshot: { files: ['source'] },
    });
    expect((await run.shell('true')).text).not.toContain('program');
    expect((await run.gate('make build')).text).toBe('cp /bin/true program');
  });

  test('the agent is told once of what is not recorded, and again when a rebuild has lost it', async () => {
    const run = await start(makeRepo({ Makefile }));
    expect(await run.shell('echo >kept; truncate -s 2G huge')).toMatchObject({
      snapshot: { files: ['kept'], unrecorded: [{ path: 'huge', reason: 'too_large' }] },
      text: expect.stringMatching(/not recorded.*huge is too large/),
    });
    expect((await run.shell('echo >more')).text).toBe('Exit code: 0');
    run.jobRunner = run.open();
    expect((await run.shell('true')).text).toMatch(/huge is too large.*was lost/);
  });

  test('starts from the named snapshot after an abort, a step back or a restart', async () => {
    const run = await start(makeRepo({ Makefile }));
    const { snapshot } = await run.shell('echo one >a');
    const stop = new AbortController();
    const aborted = run.shell('echo half >a; touch started; sleep 60', stop.signal);
    await vi.waitUntil(() => existsSync(join(run.root, RUN, 'agent/repo/started')), 20_000);
    stop.abort(new Error('cancelled'));
    await expect(aborted).rejects.toThrow();
    expect(await run.shell('cat a')).toMatchObject({ text: expect.stringContaining('one'), snapshot: null });

    await run.shell('echo two >a; touch b');
    run.workspace.snapshot = snapshot;
    expect((await run.shell('echo more >>a')).snapshot?.files).toEqual(['a']);

    sh(join(run.root, RUN), 'rm -r git/objects/pack; echo junk >agent/repo/a');
    run.jobRunner = run.open(run.root);
    expect((await run.shell('cat a')).text).toContain('one\nmore');
  });
});

test('the commit is the tested tree, the same everywhere, and is never pushed by force', async () => {
  const repo = makeRepo({ Makefile, a: 'a\n' });
  const remote = tempFolder();
  sh(repo, `git commit -q --allow-empty -m 2; git clone -q --bare . "${remote}"; git branch other`);
  const run = await start(repo);
  await run.shell('echo b >a');
  await run.shell('echo c >c');
  const { workspace } = run;
  const delivery = await run.jobRunner.onBranch.commit({ workspace, message: 'Work\n\nWhy', at: AT }, signal);
  expect(await run.open().onBranch.commit({ workspace, message: 'Work\n\nWhy', at: AT }, signal)).toEqual(delivery);

  const packFile = join(tempFolder(), 'pack');
  await run.blobs.getFile(delivery.pack, packFile);
  await createBranch(repo, { branch: 'zombie/x', commit: delivery.commit, packFile });
  expect(sh(repo, `git fsck --strict; git log -1 --format='%T %P %an <%ce> %at %s' zombie/x`)).toBe(
    `${workspace.snapshot?.tree} ${workspace.base.commit} Zombie Runtime <zombie-runtime@localhost> 1893553445 Work`,
  );

  const push = (branch: string, what = delivery) =>
    run.open().onBranch.push({ workspace, url: `file://${remote}`, branch, ...what }, signal);
  expect([await push('zombie/x'), await push('zombie/x')]).toEqual([{ problem: null }, { problem: null }]);
  const rival = await run.jobRunner.onBranch.commit({ workspace, message: 'Other', at: AT }, signal);
  expect((await push('zombie/x', rival)).problem).toMatch(/rejected/);
  sh(remote, `printf '#!/bin/sh\\necho protected; exit 1' >hooks/pre-receive; chmod +x hooks/pre-receive`);
  expect((await push('zombie/y')).problem).toMatch(/protected/);
  expect(sh(remote, 'git rev-parse zombie/x')).toBe(delivery.commit);

  const root = tempFolder();
  const patch = await readPayload(
    run.blobs,
    await run.open(root, () => Promise.reject(new Error())).onBranch.diff(workspace),
  );
  expect(sh(repo, 'git apply --index; git write-tree', patch)).toBe(workspace.snapshot?.tree);
  expect(readdirSync(root)).toEqual(['packs']);
});

test("one run's jobs take turns, others go on, and discard stops them", async () => {
  const run = await start(makeRepo({ Makefile }));
  const outside = makeRepo({ a: 'a' });
  const busy = run.shell(`ln -s "${outside}" link; mkdir -p ~/mod/x; chmod 555 ~/mod; touch started; sleep 60`);
  const ends = Promise.allSettled([busy, run.shell('true')]);
  await vi.waitUntil(() => existsSync(join(run.root, RUN, 'agent/repo/started')), 20_000);

  const other = { ...run.workspace, run: `run_${'b'.repeat(20)}` };
  expect((await run.jobRunner.inSandbox.setup({ workspace: other }, signal)).refusal).toBeNull();
  expect(await run.jobRunner.runs()).toEqual([RUN, other.run]);
  await run.jobRunner.discard(RUN);
  expect((await ends).map(({ status }) => status)).toEqual(['rejected', 'rejected']);
  expect(await run.jobRunner.runs()).toEqual([other.run]);
  expect(existsSync(join(outside, 'a'))).toBe(true);
  await expect(run.jobRunner.discard('..')).rejects.toThrow();
  expect((await run.shell('true')).is_error).toBe(false);
});
