import { execFileSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { type AddressInfo, connect, createServer as createTcpServer } from 'node:net';
import { dirname, join } from 'node:path';
import { runGate, runSetup } from '@zombie/gates';
import type { SandboxConfig } from '@zombie/sandbox';
import { runTool } from '@zombie/sandbox-tools';
import { inOrder, say } from '@zombie/scripted-model';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { lastingFor } from '../../libs/adapters/sandbox/src/test-support';
import { bothSandboxes } from '../support/both-sandboxes';
import { createRepo, git, makefile, scratch } from '../support/repo';
import { shell, write } from '../support/scripts';

// No query leaves the machine: names under here.test are this machine, and no other has an address.
const lookedUp = vi.hoisted(() => [] as string[]);
vi.mock('node:dns/promises', () => ({
  lookup: (name: string) => {
    lookedUp.push(name);
    return /(^|\.)(here\.test|localhost)$/.test(name)
      ? Promise.resolve([{ address: '127.0.0.1', family: 4 }])
      : Promise.reject(new Error('ENOTFOUND'));
  },
}));
afterEach(() => void vi.unstubAllEnvs());

const which = (name: string) =>
  realpathSync(execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).trim());
const NPM = `node ${which('npm')}`;
const sandboxes = bothSandboxes({
  programs: [process.execPath, '/usr/bin/curl'],
  folders: [join(which('npm'), '../..')],
  path: dirname(process.execPath),
});

async function serve(listener: RequestListener) {
  const visits: string[] = [];
  const server = createServer((request, response) => {
    visits.push(`${request.headers.host} ${request.url}`);
    listener(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { server, port, origin: `http://127.0.0.1:${port}`, visits };
}

/** An npm registry with the one package "answer". */
function serveRegistry() {
  const manifest = { name: 'answer', version: '1.0.0' };
  const files = { 'package/package.json': JSON.stringify(manifest), 'package/index.js': 'module.exports = 42;' };
  const tarball = execFileSync('tar', ['-cz', '-C', scratch(files), 'package']);
  const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
  return serve(({ url, headers }, response) => {
    const dist = { tarball: `http://${headers.host}/answer.tgz`, integrity };
    const versions = { '1.0.0': { ...manifest, dist } };
    response.end(url === '/answer' ? JSON.stringify({ versions, 'dist-tags': { latest: '1.0.0' } }) : tarball);
  });
}

describe.each(sandboxes)('in the $kind sandbox', ({ kind, sandbox, config, yaml, installation }) => {
  const sh = async (at: SandboxConfig, command: string) =>
    (await runTool(lastingFor(at, sandbox()), at, { name: 'shell', input: { command } }, { maxBytes: 1000 })).text;
  const gate = (command: string) => ({ name: 'test', command, timeout_ms: 60_000, max_repair_loops: 0 });

  test('with an empty list, a host is named although the program says nothing, and is never looked up', async () => {
    const at = config({});
    const text = await sh(at, 'curl -s https://quiet.test/; curl -so /dev/null http://plain.test:8080/; wait');
    expect(text).toBe(
      'Exit code: 0\n--- stderr ---\n[sandbox] Blocked, not in network.allow: quiet.test, http://plain.test:8080. ' +
        'The user can add them to network.allow in the profile, or run with ' +
        '--allow-host quiet.test --allow-host http://plain.test:8080\n',
    );
    expect(await runGate(sandbox(), at, gate('curl -s https://quiet.test/'))).toMatchObject({
      passed: false,
      problem: expect.stringMatching(/blocked quiet\.test: see network\.allow and --allow-host/),
    });
    expect(lookedUp.filter((name) => /quiet|plain/.test(name))).toEqual([]);
    await lastingFor(at).close();
    expect(readdirSync(dirname(at.home)).sort()).toEqual(['checkout', 'git', 'home']);
  });

  test('the list means what it means for http_request', async () => {
    const { port, origin, visits } = await serve((_request, response) => response.end('served'));
    const allow = [origin, `http://here.test:${port}`, `http://*.wild.here.test:${port}`, 'bare.here.test'];
    const text = await sh(
      config({ allow }),
      `curl -s -H 'Host: other.test' http://here.test:${port}/plain; curl -sp http://here.test:${port}/tunnel
      for url in a.wild.here.test:${port} wild.here.test:${port} bare.here.test here.test:1; do curl -sf http://$url/no; done`,
    );
    expect(visits).toEqual([`here.test:${port} /plain`, `here.test:${port} /tunnel`]);
    expect(text).toContain('servedserved');
    expect(text).toContain(`allow: http://wild.here.test:${port}, http://bare.here.test, http://here.test:1. `);
    expect(text).toMatch(/a\.wild\.here\.test leads to 127\.0\.0\.1, which is not public/);
  });

  test('an https URL that is asked for with no tunnel, as by axios, is filtered, and its certificate checked', async () => {
    const folder = scratch();
    const certificate = '-x509 -newkey rsa:2048 -nodes -subj /CN=here.test -keyout key -out cert';
    execFileSync('openssl', ['req', ...certificate.split(' ')], { cwd: folder, stdio: 'ignore' });
    const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(folder, name)));
    const server = createHttpsServer({ key, cert }, (_request, response) => response.end('secure;'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    const { port } = server.address() as AddressInfo;
    const text = await sh(
      config({ allow: [`here.test:${port}`, `127.0.0.1:${port}`] }, { cert }),
      `curl -s --cacert cert https://here.test:${port}
      for host in here.test:${port} axios.test; do
        curl -so /dev/null -w '%{http_code};' --request-target https://$host/ $https_proxy
      done`,
    );
    expect(text).toMatch(/^secure;502;403;\n[^]*--allow-host axios\.test$/m);
  });

  test("two lists hold at once, and each sandbox's own localhost works beside the machine's port", async () => {
    const body = randomBytes(8 * 2 ** 20);
    const sum = createHash('sha256').update(body).digest('hex');
    // Neither answers before both commands are running.
    const waiting: (() => void)[] = [];
    const [one, two] = await Promise.all(
      [1, 2].map(() =>
        serve((_request, response) => {
          if (waiting.push(() => response.end(body)) === 2) for (const answer of waiting) answer();
        }),
      ),
    );
    const own = `node -e "require('http').createServer((_, r) => r.end('own')).listen(3000, '127.0.0.1')" &`;
    const texts = await Promise.all(
      [
        [one!, two!],
        [two!, one!],
      ].map(([mine, other]) =>
        sh(
          config({ allow: [mine!.origin] }),
          `${own} curl -s ${mine!.origin}/mine | sha256sum; until curl -s localhost:3000; do sleep 0.05; done
          curl -s --noproxy '' ${other!.origin}/other`,
        ),
      ),
    );
    expect(texts[0]).toMatch(new RegExp(`${sum} +-\nown[^]*--allow-host ${two!.origin}\n$`));
    expect(texts[1]).toMatch(new RegExp(`${sum} +-\nown[^]*--allow-host ${one!.origin}\n$`));
    for (const { port, visits } of [one!, two!]) expect(visits).toEqual([`127.0.0.1:${port} /mine`]);
  });

  test("the sandbox's own [::1] answers a client that sends it to the proxy", async () => {
    const own = `http.createServer((q, r) => q.pipe(r).write(q.url + ' ')).listen(3000, '::1')`;
    const text = await sh(
      config({}),
      `node -e "${own}" & until curl -sgo /dev/null 'http://[::1]:3000'; do sleep 0.05; done
      for how in '' -p; do curl -sg --noproxy '' $how -d 'body;' 'http://[::1]:3000/a?b' 'http://[::1]:3000'; done
      curl -sgf --noproxy '' 'http://[::1]:3001'; kill $!`,
    );
    expect(text).toContain('/a?b body;/ body;'.repeat(2));
    expect(text).toContain('--allow-host http://[::1]:3001');
  });

  test("the machine's proxy carries allowed hosts, and its password stays outside", async () => {
    const direct = await serve((_request, response) => response.end('direct;'));
    const logins: unknown[] = [];
    const upstream = await serve(({ headers }, response) => {
      logins.push(headers['proxy-authorization']);
      response.end('upstream;');
    });
    upstream.server.on('connect', ({ url, headers }, socket) => {
      upstream.visits.push(`CONNECT ${url}`);
      logins.push(headers['proxy-authorization']);
      socket.on('error', () => {}).end('HTTP/1.1 200 OK\r\n\r\n');
    });
    for (const name of ['http_proxy', 'https_proxy']) vi.stubEnv(name, `http://ana:hunter2@127.0.0.1:${upstream.port}`);
    vi.stubEnv('no_proxy', 'here.test');
    const here = `http://here.test:${direct.port}`;
    const text = await sh(
      config({ allow: ['http://far.test', 'secure.test', here, direct.origin] }),
      `curl -s http://far.test/a ${here} ${direct.origin} https://secure.test https://other.test; env; cat /proc/*/environ /proc/*/cmdline`,
    );
    expect(text).toContain('upstream;direct;direct;');
    expect(upstream.visits).toEqual(['far.test http://far.test/a', 'CONNECT secure.test:443']);
    expect(logins).toEqual(Array(2).fill(`Basic ${btoa('ana:hunter2')}`));
    expect(text).not.toContain('hunter2');
  });

  describe('the first set-up', () => {
    const setUp = (at: SandboxConfig, command: string, hostEnv = {}) =>
      runSetup(sandbox(), at, {
        command,
        timeoutMs: 60_000,
        network: 'setup',
        hostEnv: { HOME: scratch(), ...hostEnv },
      });

    test("reaches the machine's registry and network.allow, and no other server of the machine", async () => {
      const named = (name: string) => serve((_request, response) => response.end(`${name};`));
      const [registry, allowed, other] = await Promise.all([named('registry'), named('allowed'), named('other')]);
      const name = `zombie-test-${other.port}`;
      const abstract = createTcpServer((socket) => socket.end('abstract;')).listen(`\0${name}`);
      onTestFinished(() => void abstract.close());
      const at = config(
        { allow: [allowed.origin], env: { npm_config_registry: other.origin } },
        { '.npmrc': `registry=${other.origin}` },
      );
      const command = `curl -s ${registry.origin} ${allowed.origin} ${other.origin}
        node -e "net.connect('\\0${name}').on('error', () => {}).pipe(process.stdout)"`;
      const { stdout, stderr } = await setUp(
        at,
        `${command}; curl -sf --noproxy '' ${other.origin}; curl -sf http://here.test:${other.port}`,
        { PIP_INDEX_URL: `${registry.origin}/simple` },
      );
      expect(stdout).toBe('registry;allowed;');
      expect(other.visits).toEqual([]);
      expect(stderr).toContain(
        `--allow-host ${other.origin} --allow-host http://here.test:${other.port} --allow-host http://localhost:${other.port}`,
      );
      const whole = await setUp(at, command, { ZOMBIE_SETUP_NETWORK: 'host' });
      expect(whole.stdout).toBe('registry;allowed;other;abstract;');
    });

    test("reaches unlisted hosts through the machine's proxy, or the one in a tool's settings", async () => {
      const general = await serve((_request, response) => response.end('general;'));
      const pips = await serve((_request, response) => response.end('pip;'));
      vi.stubEnv('http_proxy', general.origin);
      const { stdout, stderr } = await setUp(
        config({ env: { no_proxy: '*' } }),
        'curl -s http://far.test; curl -sx $PIP_PROXY http://far.test; curl -sf http://intranet',
        { HOME: scratch({ '.pip/pip.conf': `[global]\nproxy = ${pips.origin}` }) },
      );
      expect(stdout).toBe('general;pip;');
      expect(stderr).toContain('--allow-host http://intranet');
    });
  });

  test('a request keeps its body on the way through a SOCKS proxy', async () => {
    const echo = await serve((request, response) => request.pipe(response));
    const socks = createTcpServer((near) =>
      near.once('data', () => {
        near.once('data', () => {
          near.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
          near
            .pipe(connect(echo.port, '127.0.0.1'))
            .pipe(near)
            .on('error', () => {});
        });
        near.write(Buffer.from([5, 0]));
      }),
    );
    await once(socks.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void socks.close());
    vi.stubEnv('http_proxy', `socks5://127.0.0.1:${(socks.address() as AddressInfo).port}`);
    const command = `curl -sd one http://far.test; curl -spd two http://far.test
      curl -sd three -X DELETE -H 'Transfer-Encoding: chunked' http://far.test`;
    expect(await sh(config({ allow: ['http://far.test'] }), command)).toContain('onetwothree');
  });

  test('a gate that fails only for the proxy variables passes without them, on a fresh checkout', async () => {
    const reset = vi.fn(() => Promise.resolve());
    const mocked = gate('[ -z "$https_proxy" ] || curl -s https://mocked.test');
    expect(await runGate(sandbox(), config({}), mocked, { reset })).toMatchObject({
      passed: true,
      stderr: expect.stringContaining('without them'),
    });
    expect(await runGate(sandbox(), config({}), gate('false'), { reset })).toMatchObject({ passed: false });
    expect(reset).toHaveBeenCalledOnce();
  });

  test(
    'the agent adds a dependency from an allowed registry, and is told when it is not allowed',
    { tags: kind === 'docker' ? ['long'] : [] },
    async () => {
      const { origin, visits } = await serveRegistry();
      const manifest = (dependencies = {}) => JSON.stringify({ name: 'app', version: '1.0.0', dependencies });
      const repo = createRepo({
        Makefile: makefile({ test: `test ! -e use.js || node use.js` }),
        'package.json': manifest(),
        '.npmrc': `registry=${origin}\npackage-lock=false\n`,
        '.gitignore': 'node_modules\n',
        '.zombie.yaml': `${yaml}setup: ${NPM} install\n`,
      });
      const flags = ['--gate', 'lint=', '--gate', 'build=', '--max-repair-loops', '0'];
      const [denied, allowed] = [installation(), installation()];
      await denied.model(inOrder(write('package.json', manifest({ answer: '1.0.0' })), say('Done.')));
      const failed = await denied.run(repo, flags);
      expect(failed.record.status).toBe('FAILED');
      expect(failed.stderr).toContain(`--allow-host ${origin}`);
      expect(visits).toEqual([]);

      await allowed.model(
        inOrder(shell(`${NPM} install answer && echo "console.log(require('answer'))" > use.js`), say('Done.')),
      );
      const { record } = await allowed.run(repo, [...flags, '--allow-host', origin]);
      expect(record.status).toBe('COMPLETED');
      expect(git(repo, 'show', `${record.branch}:package.json`)).toContain('"answer":"^1.0.0"');
      expect((await allowed.replay(record.id)).of('gate_finished')[0].stdout).toBe('42\n');
    },
  );
});
