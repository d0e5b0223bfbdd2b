import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, type AddressInfo, type Socket } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { eventually } from '../../../../test/support/processes';
import { Slack } from '../../../../test/support/slack';
import { keepConnected } from './socket';
import { tokensOf } from './tokens';

function listenTo(slack: Slack) {
  const seen: string[] = [];
  const stopping = new AbortController();
  const ended = keepConnected(
    tokensOf('slack', [slack.credential()]),
    {
      connected: () => seen.push('connected'),
      disconnected: (error) => seen.push(error?.message ?? 'closed'),
      envelope: ({ ack }) => void ack(),
    },
    stopping.signal,
  );
  onTestFinished(() => (stopping.abort(), ended));
  return seen;
}

test('it connects again after a refresh, and after a socket that did not open', async () => {
  const slack = await Slack.start();
  const url = `${slack.url.replace('http', 'ws')}/link/?ticket=expired`;
  slack.failOnce('apps.connections.open', (response) => response.end(JSON.stringify({ ok: true, url })));
  const seen = listenTo(slack);
  await eventually(() => expect(seen).toEqual([expect.stringContaining('did not open'), 'connected']));
  slack.refresh();
  await eventually(() => expect(seen.slice(2)).toEqual(['closed', 'connected']));
});

test('stopping ends a request that Slack has not answered', async () => {
  const slack = await Slack.start();
  const stopping = new AbortController();
  const dropped = new Promise((resolve) =>
    slack.failOnce('apps.connections.open', (response) => (response.once('close', resolve), stopping.abort())),
  );
  const timeout = vi.spyOn(AbortSignal, 'timeout').mockReturnValue(new AbortController().signal);
  onTestFinished(() => timeout.mockRestore());
  const listener = { connected: vi.fn(), disconnected: vi.fn(), envelope: vi.fn() };
  await Promise.all([keepConnected(tokensOf('slack', [slack.credential()]), listener, stopping.signal), dropped]);
  expect(listener.disconnected).not.toHaveBeenCalled();
});

test('the API and the socket both go through the proxy', async () => {
  const slack = await Slack.start();
  const port = Number(new URL(slack.url).port);
  const passed: string[] = [];
  const proxy = createServer((request, response) => {
    passed.push(request.url!);
    const asked = fetch(`${slack.url}/api/apps.connections.open`, {
      method: 'POST',
      headers: { authorization: request.headers.authorization! },
    });
    void asked.then(async (answer) => response.end(await answer.text()));
  }).on('connect', ({ headers }, socket: Socket) => {
    passed.push(headers['proxy-authorization']!);
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void (proxy.close(), vi.unstubAllEnvs()));
  vi.stubEnv('http_proxy', `http://ana:p%40ss@127.0.0.1:${(proxy.address() as AddressInfo).port}`);
  for (const name of ['no_proxy', 'NO_PROXY', 'npm_config_no_proxy']) vi.stubEnv(name, '');

  const seen = listenTo(slack);

  await eventually(() => expect(seen).toEqual(['connected']));
  expect(passed).toEqual([`${slack.url}/api/apps.connections.open`, `Basic ${btoa('ana:p@ss')}`]);
});
