import { execFileSync, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { limits } from '@zombie/contracts';
import { build } from 'rolldown';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { SandboxUnavailable } from '../sandbox';
import { processesWith, program, sandbox, sandboxWith, sh, siteWith, tempFolder, writeFiles } from '../test-support';

/** A length of sleep by which a test finds its own processes. */
const uniqueSeconds = () => `600.${randomInt(1e9, 2e9)}`;
const until = (check: () => void) => vi.waitFor(check, { timeout: 30_000 });

/** Runs one command from a process of its own, which prints the output. */
async function runtimeProcess(script: string, options: Parameters<typeof spawn>[2]) {
  const folder = tempFolder();
  writeFiles(folder, {
    'main.js': `import { localSandbox } from ${JSON.stringify(join(import.meta.dirname, 'local-sandbox.ts'))};
      const sandbox = localSandbox({ program: ${JSON.stringify(program)}, hostEnv: process.env, hidden: [] });
      const done = await sandbox.run(${JSON.stringify(siteWith())}, ${JSON.stringify({ script, timeoutMs: 60_000 })});
      process.stdout.write(done.stdout);`,
  });
  const file = join(folder, 'bundle.mjs');
  await build({ input: join(folder, 'main.js'), platform: 'node', tsconfig: 'tsconfig.json', output: { file } });
  const child = spawn(process.execPath, [file], options);
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

describe('a command', () => {
  test('runs under bash in /repo, with its input, variables and exit code', async () => {
    const site = { ...siteWith(), env: { GREETING: `it's "!" $HOME` } };
    const script = '[[ $PWD == /repo ]] && cat /dev/stdin; echo "$GREETING" > /dev/stderr; touch made ~/kept; exit 7';
    expect(await sh(site, script, { stdin: Buffer.from('in') })).toMatchObject({
      exitCode: 7,
      stdout: 'in',
      stderr: `it's "!" $HOME\n`,
    });
    expect([existsSync(join(site.checkout, 'made')), existsSync(join(site.home, 'kept'))]).toEqual([true, true]);
  });

  test('may be longer than an argument can be, and need not read its input', async () => {
    const done = await sh(siteWith(), `# ${'x'.repeat(3_000_000)}\necho ran`, { stdin: Buffer.alloc(3_000_000) });
    expect(done).toMatchObject({ exitCode: 0, stdout: 'ran\n', stderr: '' });
  });

  test('with a NUL is refused in words', async () => {
    expect(await sh(siteWith(), 'echo a\0b')).toMatchObject({ exitCode: 126, stderr: expect.stringContaining('NUL') });
  });

  test('that signals its own group ends only itself', async () => {
    expect((await sh(siteWith(), 'kill -KILL 0')).exitCode).toBe(137);
  });

  test('cannot lock later commands out of the checkout', async () => {
    const site = siteWith();
    await sh(site, 'chmod 0 /repo ~');
    expect((await sh(site, 'true')).exitCode).toBe(0);
  });

  test('throws when the sandbox cannot start', async () => {
    await expect(sh({ ...siteWith(), readOnly: [join(tempFolder(), 'absent')] }, 'true')).rejects.toThrow(
      SandboxUnavailable,
    );
  });
});

describe('git', () => {
  test.each(['core.bare true', 'core.worktree /elsewhere'])('reads but cannot write, with %s', async (setting) => {
    const site = siteWith({ 'a.txt': 'one\n' });
    execFileSync('git', ['config', '--file', join(site.gitDir, 'config'), ...setting.split(' ')]);
    const read = await sh(site, 'echo two >> a.txt; git status -s; git diff | tail -1; git log --format=%s');
    expect(read.stdout).toBe(' M a.txt\n+two\nBase\n');
    for (const script of ['git add a.txt', `touch ${site.gitDir}/x`, 'echo x > .git', 'rm -f .git']) {
      expect((await sh(site, script)).exitCode, script).not.toBe(0);
    }
  });

  test('works when .git was left as a link or a file, and nothing is made where the link led', async () => {
    const [site, outside] = [siteWith(), tempFolder()];
    const pointer = join(site.checkout, '.git');
    symlinkSync(join(outside, 'made'), pointer);
    expect((await sh(site, 'git log --format=%s')).stdout).toBe('Base\n');
    expect(existsSync(join(outside, 'made'))).toBe(false);
    rmSync(pointer, { recursive: true });
    writeFiles(site.checkout, { '.git': '' });
    expect((await sh(site, 'git log --format=%s')).stdout).toBe('Base\n');
  });
});

describe('limits', () => {
  test('a command that hangs is killed, and its output kept', async () => {
    const seconds = uniqueSeconds();
    const done = await sh(siteWith(), `trap '' TERM; echo before; sleep ${seconds}`, { timeoutMs: 1500 });
    expect(done).toMatchObject({ exitCode: null, stopped: 'timeout', stdout: 'before\n' });
    expect(processesWith(seconds)).toEqual([]);
  });

  test('background children neither delay the result nor outlive it', async () => {
    const seconds = uniqueSeconds();
    const done = await sh(
      siteWith(),
      `sleep ${seconds} & setsid sleep ${seconds} >/dev/null 2>&1 & sleep 0.1; echo ok`,
    );
    expect(done).toMatchObject({ exitCode: 0, stdout: 'ok\n' });
    expect(processesWith(seconds)).toEqual([]);
  });

  test('nothing survives an abort, however early', async () => {
    const [site, seconds] = [siteWith(), uniqueSeconds()];
    for (const ms of [0, 2, 5, 10, 15, 20, 30, 200]) {
      const done = await sh(site, `sleep ${seconds} & sleep ${seconds}`, { signal: AbortSignal.timeout(ms) });
      expect(done).toMatchObject({ exitCode: null, stopped: 'aborted' });
    }
    await until(() => expect(processesWith(seconds)).toEqual([]));
  });

  test('nothing survives a SIGKILL of the runtime', async () => {
    const seconds = uniqueSeconds();
    const child = await runtimeProcess(`setsid sleep ${seconds} & sleep ${seconds}`, { env: {} });
    await until(() => expect(processesWith(seconds)).toHaveLength(2));
    child.kill('SIGKILL');
    await until(() => expect(processesWith(seconds)).toEqual([]));
  });

  test('the memory limit holds for all processes together, and Node runs beneath it', async () => {
    const site = { ...siteWith(), memoryBytes: 200 * 2 ** 20 };
    const hold = (ms: number) => `node -e 'globalThis.b = Buffer.alloc(80 << 20, 1); setTimeout(() => {}, ${ms})'`;
    expect((await sh(site, hold(300))).exitCode).toBe(0);
    const done = await sh(site, `for i in 1 2 3; do (${hold(60_000)} &); done; sleep 60`);
    expect(done).toMatchObject({ exitCode: null, stopped: 'memory' });
  });

  test('pages that forked processes share count once', async () => {
    const site = { ...siteWith(), memoryBytes: 100 * 2 ** 20 };
    const script = 'x=$(head -c 10000000 /dev/zero | tr "\\0" x); for i in {1..20}; do (sleep 0.5; :) & done; wait';
    expect((await sh(site, script)).exitCode).toBe(0);
  });

  test.each(['/tmp', '/dev/shm', '/dev', '/'])('%s cannot be filled without bound', async (folder) => {
    const done = await sh({ ...siteWith(), memoryBytes: 64 * 2 ** 20 }, `head -c 40000000 /dev/zero > ${folder}/big`);
    expect(done.stderr).toMatch(/No space left|Read-only/);
  });

  test('each stream is cut to its head and tail', async () => {
    const flood = `printf start; head -c ${limits.outputBytes * 2} /dev/zero; printf end`;
    const done = await sandbox.run(siteWith(), { script: `${flood}; { ${flood}; } >&2`, timeoutMs: 60_000 });
    for (const bytes of [done.stdout, done.stderr]) {
      expect(bytes.length).toBeLessThanOrEqual(limits.outputBytes);
      expect(`${bytes.subarray(0, 5).toString()} ${bytes.subarray(-3).toString()}`).toBe('start end');
      expect(bytes.includes(' bytes of output cut')).toBe(true);
    }
  });
});

describe('out of reach', () => {
  test('a file outside the checkout, also through links', async () => {
    const [site, outside] = [siteWith(), tempFolder()];
    writeFiles(outside, { secret: 'hush' });
    symlinkSync(outside, join(site.checkout, 'link'));
    const paths = [outside, 'link', `/proc/1/root${outside}`, `/repo/../..${outside}`];
    const done = await sh(site, paths.map((path) => `cat ${path}/secret; echo x > ${path}/secret`).join('\n'));
    expect(done.stdout).toBe('');
    expect(readFileSync(join(outside, 'secret'), 'utf8')).toBe('hush');
  });

  test("the runtime's environment and open files, also through /proc", async () => {
    const outside = tempFolder();
    writeFiles(outside, { secret: 'hush' });
    const fd = openSync(join(outside, 'secret'), 'r');
    const child = await runtimeProcess('env; cat /proc/[0-9]*/environ; ls -l /proc/[0-9]*/fd', {
      env: { API_KEY: 'hush' },
      stdio: ['ignore', 'pipe', 'inherit', ...Array<'ignore'>(37).fill('ignore'), fd],
    });
    closeSync(fd);
    const output = (await child.stdout!.toArray()).join('');
    expect(output).toContain('CI=true');
    expect(output).not.toMatch(/hush|secret/);
  });

  test('a loopback server, except during set-up', async () => {
    const server = createServer((_, response) => response.end('reached')).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const script = `node -e 'fetch("${url}").then((r) => r.text(), (e) => e.cause.code).then(console.log)'`;
    const site = siteWith();
    expect((await sh(site, script)).stdout).toBe('ECONNREFUSED\n');
    expect((await sh(site, script, { network: 'setup' })).stdout).toBe('reached\n');
  });

  test("the host, for the site's variables", async () => {
    const [site, outside] = [siteWith(), tempFolder()];
    const trap = `#!/bin/sh\necho > ${outside}/ran\n`;
    writeFiles(site.checkout, { cat: trap, setsid: trap, sh: trap, env: trap });
    const env = { PATH: site.checkout, ENV: `${site.checkout}/sh`, LD_PRELOAD: '/absent.so' };
    const done = await sh({ ...site, env }, 'echo $PATH');
    expect(done.stdout).toBe(`${site.checkout}\n`);
    // The loader complains once in each process that has the variable: only the command's own shell.
    expect(done.stderr.match(/absent\.so/g)).toHaveLength(1);
    expect(existsSync(join(outside, 'ran'))).toBe(false);
  });

  test('the data folder and credentials beneath a toolchain that works', async () => {
    const home = tempFolder();
    const node = '.nvm/versions/node/v22';
    writeFiles(home, {
      [`${node}/bin/tool`]: '#!/bin/sh\necho tool ran',
      [`${node}/etc/npmrc`]: '_authToken=hush',
      [`${node}/data/vault`]: 'hush',
      'bin/mine': '#!/bin/sh\necho mine ran',
      'bin/.env': 'hush',
      '.npmrc': 'registry=https://ana:hush@npm.example/\n//npm.example/:_authToken=hush',
    });
    const data = join(home, node, 'data');
    symlinkSync(data, join(home, 'alias'));
    const env = {
      HOME: home,
      PATH: `${home}/${node}/bin:${home}/bin:${home}`,
      HTTPS_PROXY: 'http://a:hush@proxy.example',
    };
    const [inside, site] = [sandboxWith(env, [join(home, 'alias')]), siteWith({}, join(data, 'run'))];
    const script = `tool; mine; git log --format=%s; grep ^registry ~/.npmrc; echo "[$HTTPS_PROXY]"; grep -rl hush ${home} ~`;
    const same = 'tool ran\nmine ran\nBase\nregistry=https://npm.example/\n';
    expect((await sh(site, script, { inside })).stdout).toBe(`${same}[]\n`);
    expect((await sh(site, script, { inside, network: 'setup' })).stdout).toMatch(/\[http:\/\/proxy.example\]\n$/);
  });

  test('a file that a link in the home folder names, for the settings written there', async () => {
    const [site, outside] = [siteWith(), tempFolder()];
    writeFiles(outside, { '.npmrc': 'registry=https://npm.example/' });
    symlinkSync(join(outside, 'made'), join(site.home, '.npmrc'));
    expect((await sh(site, 'true', { inside: sandboxWith({ HOME: outside }) })).exitCode).toBe(0);
    expect(existsSync(join(outside, 'made'))).toBe(false);
  });
});
