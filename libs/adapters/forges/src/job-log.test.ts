import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { ForgeApi } from './client';
import { jobLog } from './job-log';

async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function logFrom(storage: RequestListener) {
  const location = `${await serve(storage)}/log?sig=signed`;
  const apiUrl = await serve((_, response) => response.writeHead(302, { location }).end());
  return jobLog(new ForgeApi({ apiUrl, token: 'secret' }, { owner: 'a', repo: 'b' }, new AbortController().signal), 1);
}

test('of a huge log only the end is asked for, without the token, and its cut line is dropped', async () => {
  const size = 5e9;
  const seen: unknown[] = [];
  const log = await logFrom(({ headers: { authorization, range } }, response) => {
    seen.push({ authorization, range });
    if (range) response.writeHead(206).end('half of a secret\n2027-01-01T00:00:00.1234567Z 1 failed\n');
    else response.writeHead(200, { 'content-length': size }).write('The start');
  });
  expect([log, seen]).toEqual(['1 failed', [{}, { range: `bytes=${size - 256 * 1024}-` }]]);
});

test('an expired log is none, and a broken download may pass and keeps its signature out of the error', async () => {
  expect(await logFrom((_, response) => response.writeHead(410).end())).toBeUndefined();
  await expect(logFrom((_, response) => void response.destroy())).rejects.toMatchObject({
    message: expect.not.stringContaining('signed'),
    retryMs: 500,
  });
});
