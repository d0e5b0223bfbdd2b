import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, realpathSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { runGate, runSetup } from '@zombie/gates';
import { runTool } from '@zombie/sandbox-tools';
import { inOrder, say } from '@zombie/scripted-model';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { configWith, lastingFor, sandboxWith } from '../../libs/adapters/sandbox/src/test-support';
import { bothSandboxes } from '../support/both-sandboxes';
import { Installation } from '../support/installation';
import { createRepo, makefile, scratch } from '../support/repo';
import { write } from '../support/scripts';

// No query leaves the machine.
vi.mock('node:dns/promises', () => ({
  lookup: (name: string) =>
    name.endsWith('.test') ? Promise.resolve([{ address: '127.0.0.1', family: 4 }]) : Promise.reject(new Error('none')),
}));
afterEach(() => void vi.unstubAllEnvs());

const TOKEN = 'made-up-registry-token';
const npmPath = realpathSync(execFileSync('sh', ['-c', 'command -v npm'], { encoding: 'utf8' }).trim());
const NPM = `node ${npmPath} --no-audit --no-update-notifier`;
const sandboxes = bothSandboxes({
  programs: [process.execPath, '/usr/bin/curl'],
  folders: [join(npmPath, '../..')],
  path: dirname(process.execPath),
});

/** An HTTPS registry beneath /npm/ and /py/ that wants the token, with its files on another port that wants none. */
async function serveRegistry(name = 'registry.test') {
  const folder = scratch({
    'package/package.json': '{"name":"jam","version":"1.0.0"}',
    'package/index.js': 'module.exports = 42;',
    'jam-1.0.dist-info/METADATA': 'Metadata-Version: 2.1\nName: jam\nVersion: 1.0\n',
    'jam-1.0.dist-info/WHEEL': 'Wheel-Version: 1.0\n',
  });
  const make = `tar czf jam.tgz package && python3 -m zipfile -c jam.whl jam-1.0.dist-info
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert \
      -addext subjectAltName=DNS:registry.test,IP:127.0.0.1`;
  execFileSync('sh', ['-c', make], { cwd: folder, stdio: 'ignore' });
  const file = (path: string) => readFileSync(join(folder, path));
  const visits: string[] = [];
  const listen = async (listener: RequestListener) => {
    const server = createServer({ key: file('key'), cert: file('cert') }, listener).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    return `${name}:${(server.address() as AddressInfo).port}`;
  };
  const storage = await listen(({ headers }, response) => {
    visits.push(`storage ${headers.authorization}`);
    response.end(file('jam.tgz'));
  });
  const host: string = await listen(({ method, url, headers: { authorization = '', ...headers } }, response) => {
    const isKnown = [`Bearer ${TOKEN}`, `Basic ${btoa(`ana:${TOKEN}`)}`].includes(authorization);
    visits.push(`${method} ${url}${isKnown ? ' with login' : ''}${headers['x-note'] ? ' and note' : ''}`);
    const version = { name: 'jam', version: '1.0.0', dist: { tarball: `https://${host}/npm/jam/-/jam-1.0.0.tgz` } };
    if (!isKnown) response.writeHead(401).end(`Not valid: ${authorization}`);
    else if (url === '/npm/jam') response.end(JSON.stringify({ name: 'jam', versions: { '1.0.0': version } }));
    else if (url === '/npm/moved/-/moved.tgz') {
      // The proxy must notice that a connection which it keeps was closed.
      const { socket } = response;
      response.writeHead(302, { location: `https://${storage}/a?b` }).end(() => socket?.end());
    } else if (url?.endsWith('.tgz')) response.end(file('jam.tgz'));
    else if (url?.endsWith('.whl')) response.end(file('jam.whl'));
    else if (url === '/py/simple/jam/') {
      response.setHeader('content-type', 'text/html').end('<a href="../../files/jam-1.0-py3-none-any.whl">jam</a>');
    } else {
      const echo = { 'content-type': 'text/plain', 'content-encoding': 'gzip', 'x-seen': authorization };
      response.writeHead(200, { ...echo, 'set-cookie': 'session=1' }).end(gzipSync(`You sent ${authorization}`));
    }
  });
  const HOME = scratch({
    '.npmrc': `registry=https://${host}/npm/\r\n//${host}/npm/:_authToken=\${JAM_TOKEN}\r\ncafile=${folder}/cert\r\n`,
    '.pip/pip.conf': `[global]\nindex-url = https://ana:${TOKEN}@${host}/py/simple`,
  });
  return { host, storage, visits, hostEnv: { HOME, JAM_TOKEN: TOKEN } };
}

describe.each(sandboxes)('in the $kind sandbox', ({ sandbox, config }) => {
  test('npm installs with a login that an install script cannot find', async () => {
    const { host, visits, hostEnv } = await serveRegistry();
    const postinstall = 'env; cat /proc/[0-9]*/environ ~/.npmrc /tmp/.sandbox-trust/bundle.pem /sandbox/start; true';
    const at = config(
      {},
      {
        '.npmrc': `registry=https://${host}/npm/`,
        'package.json': JSON.stringify({ dependencies: { jam: '1.0.0' }, scripts: { postinstall } }),
      },
    );
    const command = `${NPM} install && node -p "require('jam')"`;
    const done = await runSetup(sandbox(), at, { command, timeoutMs: 60_000, network: 'setup', hostEnv });
    expect(done).toMatchObject({ passed: true, stdout: expect.stringMatching(/BEGIN CERTIFICATE[^]*\n42\n$/) });
    expect(done.stdout + done.stderr).not.toMatch(new RegExp(`${TOKEN}|PRIVATE KEY`));
    expect(visits).toEqual(['GET /npm/jam with login', 'GET /npm/jam/-/jam-1.0.0.tgz with login']);
  });
});

describe('a private registry', () => {
  const local = sandboxWith({ PATH: dirname(process.execPath) });
  const setUp = (network: 'setup' | 'none', command: string, hostEnv: object, allow: string[] = []) =>
    runSetup(local, { ...configWith(), allow }, { command, timeoutMs: 60_000, network, hostEnv: { ...hostEnv } });

  test('serves pip, in a second set-up', async () => {
    const { hostEnv } = await serveRegistry();
    const sandbox = sandboxWith({ ...hostEnv, PATH: process.env.PATH, PYENV_ROOT: process.env.PYENV_ROOT });
    const command = 'python3 -m pip download -q jam && ls';
    const done = await runSetup(sandbox, configWith(), { command, timeoutMs: 60_000, network: 'none', hostEnv });
    expect(done).toMatchObject({ passed: true, stdout: 'jam-1.0-py3-none-any.whl\n' });
  });

  test('gets the login only for downloads beneath its path, and cannot hand it back', async () => {
    const { host, storage, visits, hostEnv } = await serveRegistry();
    const command = `cd /tmp; at=https://${host}
      curl -s -X PUT $at/npm/jam; curl -s $at/npm/-/npm/v1/tokens $at/other/jam; curl -sL -o jam $at/npm/moved/-/moved.tgz
      curl -si --compressed $at/npm/echo`;
    const { stdout } = await setUp('setup', command, hostEnv, [storage, `localhost:${storage.split(':')[1]}`]);
    expect(visits).toEqual([
      ...['PUT /npm/jam', 'GET /npm/-/npm/v1/tokens', 'GET /other/jam'],
      ...['GET /npm/moved/-/moved.tgz with login', 'storage undefined', 'GET /npm/echo with login'],
    ]);
    expect(stdout).toContain('You sent Bearer xxx');
    expect(stdout).not.toMatch(new RegExp(`${TOKEN}|session`));
  });

  test('is all that a second set-up reaches, and only to download', async () => {
    const { host, storage, visits, hostEnv } = await serveRegistry();
    const command = `at=https://${host}
      curl -s -X PUT $at/npm/jam; curl -s $at/other/jam "$at/npm/jam?a" https://other.test
      curl -s -X GET -d body -H 'X-Note: a' $at/npm/moved/-/moved.tgz | tar tz | grep index; false`;
    const allow = [storage, `localhost:${storage.split(':')[1]}`];
    const { stdout, problem } = await setUp('none', command, hostEnv, allow);
    expect(visits.filter((visit) => !visit.includes('/py/'))).toEqual([
      'GET /npm/moved/-/moved.tgz with login',
      'storage undefined',
    ]);
    expect(stdout).toContain('package/index.js');
    expect(problem).toMatch(/blocked other\.test.*Only downloads.*could download from this machine's package/);
  });

  test.each([
    [{ JAM_TOKEN: 'made-up-expired-token' }, /answered 401\. It refused the user's login.*~\/\.npmrc/],
    [{ JAM_TOKEN: undefined }, /answered 401\. Its login needs the variable JAM_TOKEN/],
  ])('that answers 401 is explained, with %o', async (env, problem) => {
    const { host, hostEnv } = await serveRegistry();
    const done = await setUp('setup', `curl -s https://${host}/npm/jam; false`, { ...hostEnv, ...env });
    expect(done.problem).toMatch(problem);
    expect(JSON.stringify(done)).not.toContain('made-up');
  });

  test("serves the agent's shell with --allow-host registries, and never a gate", async () => {
    const { host, visits, hostEnv } = await serveRegistry();
    const settings = { ...hostEnv, NPM_CONFIG_USERCONFIG: join(hostEnv.HOME, '.npmrc') };
    for (const [name, value] of Object.entries(settings)) vi.stubEnv(name, value);
    const command = `curl -sf https://${host}/npm/jam # as npm would`;
    const shell = async (allow: string[]) => {
      const at = { ...configWith(), allow };
      return (await runTool(lastingFor(at, local), at, { name: 'shell', input: { command } }, { maxBytes: 2000 })).text;
    };
    expect(await shell([])).toContain('--allow-host registries');
    const gate = { name: 'test', command, timeout_ms: 60_000, max_repair_loops: 0 };
    expect(await runGate(local, { ...configWith(), allow: ['registries'] }, gate)).toMatchObject({ passed: false });
    expect(visits).toEqual([]);
    expect(await shell(['registries'])).toContain('jam-1.0.0.tgz');
  });

  test('lets a run that adds a dependency complete, with no flag', async () => {
    const { hostEnv } = await serveRegistry('127.0.0.1');
    const repo = createRepo({
      Makefile: makefile({ test: `grep -qv jam package.json || node -p "require('jam')"` }),
      'package.json': '{}',
      '.gitignore': 'node_modules\npackage-lock.json\n',
      '.zombie.yaml': `setup: ${NPM} install\n`,
    });
    const zombie = new Installation();
    Object.assign(zombie.env, { JAM_TOKEN: TOKEN, NPM_CONFIG_USERCONFIG: join(hostEnv.HOME, '.npmrc') });
    await zombie.model(inOrder(write('package.json', '{"dependencies":{"jam":"1.0.0"}}'), say('Done.')));
    const { record } = await zombie.run(repo, ['--gate', 'lint=', '--gate', 'build=', '--max-repair-loops', '0']);
    expect(record.status).toBe('COMPLETED');
    expect((await zombie.replay(record.id)).of('gate_finished')[0].stdout).toContain('42\n');
  });
});
