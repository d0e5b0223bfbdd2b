import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hostDisk } from '../local/disk';
import { maskedStream } from './answer';
import { registryOf, strangeGoHost } from './downloads';
import { machineRegistries } from './logins';
import { registryAt, type RegistryKind } from './registry';

const read = (files: Record<string, string>, env = {}) =>
  machineRegistries({
    env,
    home: '/h',
    hidden: [],
    disk: { ...hostDisk, text: (path) => files[path.replace('/h/', '~/')] },
  });
const basic = (pair: string) => `Basic ${btoa(pair)}`;
const maven = (server: string) => ({
  '~/.m2/settings.xml': `<server><id>a</id>${server}</server><mirror><id>a</id><url>https://r.test/m</url></mirror>`,
});

describe('logins', () => {
  test.each<[string, string, Record<string, string>, object?]>([
    ['/n/a', 'Bearer t', { '~/.npmrc': '//r.test/n/:_authToken="${T}"\r\n' }, { T: 't' }],
    ['/n/a', 'Bearer t', {}, { 'npm_config_//r.test/n:_authToken': 't' }],
    ['/n/a', 'Bearer t', { '~/.npmrc': 'registry=https://r.test/n\n//r.test/:_authToken = t' }],
    ['/n/a', 'Bearer b', { '~/.npmrc': '//r.test/:_authToken=a\n//r.test/n/:_authToken=b' }],
    ['/a', basic('u:p'), { '~/.npmrc': `//r.test/:_auth=${btoa('u:p')}` }],
    ['/a', basic('u:p'), { '~/.npmrc': `//r.test/:username=u\n//r.test/:_password=${btoa('p')}` }],
    ['/a', 'Bearer t', { '~/.yarnrc': '"//r.test/:_authToken" "t"' }],
    ['/a', 'Bearer t', { '~/.yarnrc.yml': 'npmRegistries:\n  //r.test:\n    npmAuthToken: ${T:-t}' }],
    [
      '/@a%2fb',
      basic('u:p'),
      { '~/.yarnrc.yml': 'npmScopes:\n  a:\n    npmRegistryServer: https://r.test\n    npmAuthIdent: u:p' },
    ],
    ['/p/f/a.whl', basic('u:p@ss'), { '~/.pip/pip.conf': '[global]\nindex-url = https://u:p%40ss@r.test/p/simple' }],
    ['/simple/a/', basic('t:'), {}, { PIP_EXTRA_INDEX_URL: 'https://o.test https://t@r.test/simple/' }],
    [
      '/simple/a/',
      basic('u:p'),
      { '~/.config/uv/uv.toml': '[[index]]\nname = "my-own"\nurl = "https://r.test/simple"' },
      { UV_INDEX_MY_OWN_USERNAME: 'u', UV_INDEX_MY_OWN_PASSWORD: 'p' },
    ],
    [
      '/g/a.test/b/@v/list',
      basic('u:p q'),
      { '~/.netrc': '# Mine\nmachine r.test\n  login u\n  password "p q"\ndefault login x password y' },
      { GOPROXY: 'https://r.test/g,direct' },
    ],
    [
      '/c/v1/crates/a/1.0.0/download',
      't',
      {
        '~/.cargo/config.toml': '[registries.my-own]\nindex = "sparse+https://r.test/c/index/"',
        '~/.cargo/credentials.toml': '[registries.my-own]\ntoken = "t"',
      },
    ],
    [
      '/m/a/b/1/b-1.jar',
      basic('u:p&q'),
      maven('<username>${env.U}</username><password>p&amp;q</password>'),
      { U: 'u' },
    ],
    [
      '/m/a/b/maven-metadata.xml.sha1',
      't',
      maven('<httpHeaders><name>Private-Token</name><value>t</value></httpHeaders>'),
    ],
    ['/gems/a-1.gem', basic('u:p'), { '~/.bundle/config': '---\nBUNDLE_R__TEST: "u:p"\nBUNDLE_JOBS: "4"' }],
  ])('%s gets %s from %j', (path, value, files, env) => {
    const loginAt = (origin: string) => registryOf(read(files, env), 'GET', new URL(origin + path))?.login?.value;
    expect(loginAt('https://r.test')).toBe(value);
    for (const other of ['http://r.test', 'https://r.test:8443', 'https://r.test.o.test']) {
      expect(loginAt(other)).toBeUndefined();
    }
  });

  test('.netrc serves no host that is not a registry, and its default none at all', () => {
    const files = { '~/.netrc': 'machine forge.test login u password p\ndefault login x password y' };
    expect(read(files, { PIP_INDEX_URL: 'https://r.test' })).toEqual([{ kind: 'python', base: 'https://r.test/' }]);
  });

  test('no text in a settings file stops a command', () => {
    const words = fc.constantFrom(
      ...['//', 'https://', 'r.test', '[', ':', '_authToken', '=', '%', '@', '\n', ' ', '${', '}', 'machine', '"'],
    );
    const names = ['.npmrc', '.yarnrc', '.yarnrc.yml', '.netrc', '.pip/pip.conf', '.bundle/config'];
    fc.assert(
      fc.property(fc.constantFrom('', 'registry=', 'index-url='), fc.string({ unit: words }), (key, rest) => {
        const found = read(Object.fromEntries(names.map((name) => [`~/${name}`, key + rest])));
        expect(found.filter(({ base }) => !URL.canParse(base))).toEqual([]);
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe('a download', () => {
  const isDownload = (kind: RegistryKind, base: string, path: string, method = 'GET') =>
    registryOf(registryAt(kind, `https://r.test${base}`), method, new URL(`https://r.test${path}`)) !== undefined;

  test.each<[RegistryKind, string, string]>([
    ['npm', '/api/npm/all', '/api/npm/all/@acme%2Fauth'],
    ['npm', '/api/npm/all', '/api/npm/all/auth/-/auth-1.0.0.tgz'],
    ['npm', '/', '/download/@acme/jam/1.0.0/0123abc'],
    ['python', '/ana/dev/+simple/', '/ana/dev/+f/1a2/b3/jam-1.0%2Blocal-py3-none-any.whl.metadata'],
    ['cargo', '/', '/se/rd/serde'],
    ['go', '/', '/github.com/!acme/auth/@v/v1.0.0+incompatible.zip'],
    ['go', '/', '/sumdb/sum.test/tile/8/0/x001/234.p/5'],
    ['maven', '/m', '/m/org/jam/1.0/jam-1.0-sources.jar.sha1'],
  ])('of %s from %s is %s', (kind, base, path) => {
    expect(['GET', 'HEAD', 'PUT', 'POST', 'DELETE'].filter((method) => isDownload(kind, base, path, method))).toEqual([
      'GET',
      'HEAD',
    ]);
  });

  test.each([
    ...['/-/npm/v1/tokens', '/-/whoami', '/-/user/org.couchdb.user:ana', '/-/npm/v1/tokens;.tgz', '/jam?write=true'],
    ...['/api/npm/auth', '/api/npm/all/auth/a.tgz', '/api/npm/all/auth/@a/b', '/api/security/apiKey', '/v2/token'],
    ...['/api/v4/user', '/a%2f..%2f..%2fb.tgz', '/a%252f.tgz', '/a%5c..%5cb.tgz', '/a%3f.tgz', '/a//b.tgz'],
    `/${'a'.repeat(600)}`,
  ])('is never %s', (path) => {
    const kinds: RegistryKind[] = ['npm', 'python', 'cargo', 'go', 'maven', 'ruby'];
    expect(kinds.filter((kind) => ['/', '/api/npm/'].some((base) => isDownload(kind, base, path)))).toEqual([]);
  });

  test("stays beneath the registry's path", () => {
    expect(['/ours/jam', '/ours-not/jam', '/jam'].filter((path) => isDownload('npm', '/ours', path))).toEqual([
      '/ours/jam',
    ]);
  });

  test.each([
    ['/github.com/a/b/@v/list', undefined],
    ['/known.test/a/@latest', undefined],
    ['/tile/8/0/001', undefined],
    ['/any.test/secret/@v/list', 'any.test'],
    ['/github.com.any.test/@latest', 'github.com.any.test'],
    ['/any.test/secret/%40v/list', 'any.test'],
    ['/lookup/any.test/secret@v1.0.0', 'any.test'],
    ['/sumdb/known.test/lookup/any.test/secret@v1.0.0', 'any.test'],
    ['/sumdb/any.test/latest', 'any.test'],
  ])('of %s would have a Go proxy call %s', (path, host) => {
    const url = new URL(`https://r.test${path}`);
    const registry = registryOf([...registryAt('npm', url.origin), ...registryAt('go', url.origin)], 'GET', url)!;
    expect(strangeGoHost(registry, url, ['known.test'])).toBe(host);
  });
});

test('a secret is masked wherever the chunks end', async () => {
  const whole = 'é made-up-token, made-up-token';
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(whole.length)), async (cuts) => {
      const ends = [0, ...cuts.toSorted((a, b) => a - b), Infinity];
      const chunks = ends.slice(1).map((end, index) => Buffer.from(whole).subarray(ends[index], end));
      expect(await text(maskedStream(Readable.from(chunks), ['made-up-token']))).toBe('é xxxxxxxxxxxxx, xxxxxxxxxxxxx');
    }),
    { seed: 1 },
  );
});
