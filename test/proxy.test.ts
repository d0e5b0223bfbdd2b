import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect, type AddressInfo, type Socket } from 'node:net';
import { join } from 'node:path';
import { ForgeApi } from '@zombie/forges';
import { modelAccessIn, modelProviders } from '@zombie/models';
import { sendNotification, testNotification } from '@zombie/notify';
import { describeRoutes } from '@zombie/proxy';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { scratch } from './support/repo';

const { signal } = new AbortController();

beforeEach(() => {
  for (const name of ['http_proxy', 'https_proxy', 'all_proxy', 'no_proxy'])
    vi.stubEnv(name, '').stubEnv(name.toUpperCase(), '');
  vi.stubEnv('SSL_CERT_FILE', '').stubEnv('NODE_EXTRA_CA_CERTS', '');
});

async function listen(server: Server): Promise<number> {
  const sockets: Socket[] = [];
  await once(server.on('connection', (socket) => sockets.push(socket)).listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void (server.close(), sockets.forEach((socket) => socket.destroy())));
  return (server.address() as AddressInfo).port;
}

/** A server with a certificate of its own, and a proxy to it that wants a password. */
async function office() {
  const folder = scratch();
  const make =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test';
  execFileSync('openssl', [...make.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], {
    cwd: folder,
    stdio: 'ignore',
  });
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => readFileSync(join(folder, name)));
  const seen = { paths: [] as string[], tunnels: 0 };
  const port = await listen(
    createSecureServer({ key, cert }, (request, response) => {
      seen.paths.push(request.url!);
      response
        .writeHead(request.url === '/v1/messages' ? 529 : 200, { 'content-type': 'application/json' })
        .end('{"id":7}');
    }),
  );
  const proxyPort = await listen(
    createServer().on('connect', ({ headers }, socket: Socket) => {
      socket.on('error', () => undefined);
      if (headers['proxy-authorization'] !== `Basic ${btoa('ana:p@ss')}`) return socket.end('HTTP/1.1 407 No\r\n\r\n');
      seen.tunnels++;
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(connect(port, '127.0.0.1').on('error', () => undefined)).pipe(socket);
    }),
  );
  const url = `https://127.0.0.1:${port}`;
  return {
    seen,
    certificate: join(folder, 'cert.pem'),
    proxy: (login = 'ana:p%40ss') => `http://${login}@127.0.0.1:${proxyPort}`,
    askModel: () =>
      modelProviders(modelAccessIn({ ANTHROPIC_API_KEY: 'test-key', ANTHROPIC_BASE_URL: url })!).send(
        { model: 'claude-sonnet-5-6', system: '', tools: [], messages: [], max_tokens: 1 },
        signal,
      ),
    askGitHub: () =>
      new ForgeApi({ apiUrl: url, token: 'test-token' }, { owner: 'a', repo: 'b' }, signal).ask('GET', '', z.unknown()),
    notify: () =>
      sendNotification(testNotification('tester', { type: 'slack', credential: 'ops', on: [] }, new Date()), {
        credentials: [{ name: 'ops', fields: { url: `${url}/hook` }, host: null }] as never,
        mask: (text) => text,
        publicUrl: undefined,
      }),
  };
}

test.each([
  ['https_proxy', '', 3],
  ['HTTPS_PROXY', '127.0.0.1', 0],
])(
  'with %s and NO_PROXY=%s, models, ForgeApi and notifications trust SSL_CERT_FILE and make %d tunnels',
  async (name, except, tunnels) => {
    const { seen, certificate, proxy, askModel, askGitHub, notify } = await office();
    vi.stubEnv(name, proxy()).stubEnv('NO_PROXY', except).stubEnv('SSL_CERT_FILE', certificate);
    expect([await askModel(), await askModel()]).toMatchObject(Array(2).fill({ failure: { status: 529 } }));
    expect([await askGitHub(), await notify()]).toEqual([{ id: 7 }, undefined]);
    expect(seen).toEqual({ paths: ['/v1/messages', '/v1/messages', '/repos/a/b', '/hook'], tunnels });
  },
);

test("a proxy's refusal and an unknown certificate are named as that, and cost nothing", async () => {
  const { seen, proxy, askModel, askGitHub, notify } = await office();
  const unsent = (words: RegExp) => ({
    failure: { trouble: 'unreachable', maybe_billed: false, message: expect.stringMatching(words) },
  });
  vi.stubEnv('HTTPS_PROXY', proxy('ana:wrong'));
  expect(await askModel()).toMatchObject(unsent(/\(the proxy [\d.:]+ answered 407\). Check HTTPS_PROXY/));
  await expect(askGitHub()).rejects.toThrow('answered 407');
  expect((await notify())?.problem).toContain('answered 407');
  vi.stubEnv('HTTPS_PROXY', proxy());
  expect(await askModel()).toMatchObject(unsent(/SELF_SIGNED.*SSL_CERT_FILE/));
  expect(seen.paths).toEqual([]);
});

test.each([
  ['proxy.test:3128', 'other.test', 'https://api.model.test', true],
  ['http://ana:hush@proxy.test:3128', 'model.test', 'https://api.model.test', false],
  ['http://proxy.test:3128', '.model.test', 'https://api.model.test', false],
  ['http://proxy.test:3128', 'del.test, model.test:8443', 'https://api.model.test', true],
  ['http://proxy.test:3128', '*', 'https://api.model.test', false],
  ['http://proxy.test:3128', '', 'https://localhost:11434', false],
  ['socks5h://proxy.test:3128', '', 'https://10.0.0.1', true],
])('HTTPS_PROXY=%s NO_PROXY=%s is the way to %s: %s', (proxy, except, url, isUsed) => {
  vi.stubEnv('HTTPS_PROXY', proxy).stubEnv('no_proxy', except);
  expect(describeRoutes([url])).toBe(isUsed ? `${new URL(url).host} is reached through proxy.test:3128.` : undefined);
});

test('a setting that is of no use is named, and not quoted', () => {
  vi.stubEnv('HTTPS_PROXY', 'ftp://ana:hush@proxy.test');
  expect(() => describeRoutes(['https://a.test'])).toThrow(/^HTTPS_PROXY must be a URL such as [^@]+$/);
  vi.stubEnv('SSL_CERT_FILE', '/no/such/file');
  expect(() => describeRoutes([])).toThrow('SSL_CERT_FILE names no readable file');
});
