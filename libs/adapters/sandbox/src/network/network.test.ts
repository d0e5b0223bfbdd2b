import { matchOf } from '@zombie/egress';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { configWith, sandbox } from '../test-support';
import { notesOn } from './notes';
import * as relay from './relay';
import { runCommand } from './run-command';
import { forwardsOf, urlOfTunnel } from './targets';
import { proxyVariables } from './variables';

const seen = (output: string, rest = {}) =>
  notesOn({
    allow: ['good.test', 'http://127.0.0.1:81'],
    refused: new Map(),
    script: '',
    exitCode: 1,
    outputs: [Buffer.from(output)],
    serviceBroke: false,
    ...rest,
  });

test('a tunnel opens only to a name and port that are on the list', () => {
  const target = fc.record({ name: fc.constantFrom('a.test', 'b.a.test'), port: fc.constantFrom(80, 443, 8080) });
  fc.assert(
    fc.property(fc.constantFrom('http', 'https'), target, target, (scheme, listed, asked) => {
      const allow = [`${scheme}://${listed.name}:${listed.port}`];
      const url = urlOfTunnel(allow, asked.name, asked.port)!;
      expect(matchOf(allow, url) !== undefined).toBe(listed.name === asked.name && listed.port === asked.port);
    }),
    { seed: 1 },
  );
});

test("each allowed port of the machine's loopback is forwarded once", () => {
  const allow = [
    'http://localhost:9000',
    'http://127.0.0.1:9000',
    '[::1]:9001',
    'localhost',
    '*.localhost:9002',
    'a.test:9003',
  ];
  expect(forwardsOf(allow).map(({ address, port }) => `${address} ${port}`)).toEqual(['127.0.0.1 9000', '::1 9001']);
});

test.each([
  ['Error: getaddrinfo EAI_AGAIN bad.test', '--allow-host bad.test'],
  ['ssh: Could not resolve hostname bad.test: Temporary failure', '--allow-host bad.test'],
  ['Error: getaddrinfo EAI_AGAIN good.test', 'only through the proxy'],
  ['connect ECONNREFUSED 127.0.0.1:4873', '--allow-host http://127.0.0.1:4873'],
  ["curl: (7) Failed to connect to localhost port 90 after 0 ms: Couldn't connect", '--allow-host http://localhost:90'],
])('a program that skips the proxy is known by %j', (output, note) => {
  expect(seen(output).notes).toEqual([expect.stringContaining(note)]);
  expect(seen(output, { exitCode: 0 }).notes).toEqual([]);
});

test.each(['getaddrinfo EAI_AGAIN a.test', 'OSError: [Errno 101] Network is unreachable'])(
  'in the first set-up, %j is explained',
  (output) =>
    expect(seen(output, { purpose: 'first set-up' }).notes).toEqual([expect.stringContaining('ZOMBIE_SETUP_NETWORK')]),
);

test('whatever a command asks for, the notes are short lines of plain text', () => {
  fc.assert(
    fc.property(fc.array(fc.string({ unit: 'binary', maxLength: 400 }), { minLength: 1, maxLength: 30 }), (hosts) => {
      const { notes } = seen('', { refused: new Map(hosts.map((host) => [host, undefined])) });
      expect(notes).toEqual([expect.stringMatching(/^[ -~]{1,6000}$/)]);
    }),
    { seed: 1 },
  );
});

test("the run's env wins, in either case", () => {
  const names = Object.keys(proxyVariables(() => 1, { NO_PROXY: '*' }, { allow: [] }));
  expect(names.filter((name) => /^no_proxy$/i.test(name))).toEqual([]);
  expect(names).toContain('https_proxy');
});

test('where no relay runs, commands still do, and hear of it only if a host is allowed', async () => {
  vi.spyOn(relay, 'startRelay').mockReturnValue('false');
  const run = async (allow: string[]) => {
    const command = { script: 'echo "proxy: $https_proxy" >&2', timeoutMs: 60_000 };
    return (await runCommand(sandbox, { ...configWith(), allow }, command)).stderr.toString();
  };
  expect(await run([])).toBe('proxy: \n');
  expect(await run(['a.test'])).toMatch(/Install perl.*\nproxy: \n$/);
});
