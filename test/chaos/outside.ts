import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';

export interface Visit {
  path: string;
  at: number;
}

const WRITE_MS = 400;

/** The world outside: a server that notes every request. It is slow to answer a write, so that faults land in one. */
export async function startOutside(answers: (visits: Visit[]) => boolean = () => true) {
  const visits: Visit[] = [];
  const server = createServer(({ url = '', method }, response) => {
    visits.push({ path: url, at: Date.now() });
    if (answers(visits)) void sleep(method === 'GET' ? 0 : WRITE_MS).then(() => response.end('noted'));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { visits, origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}
