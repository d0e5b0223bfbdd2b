// What the servers of both sites share.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Reply } from './github-call';

export interface ApiRequest {
  method: string;
  /** Below the API's root, such as /repos/acme/shop/pulls. */
  path: string;
  /** Such as "POST /pulls", without the repo. */
  route: string;
  /** Such as "acme/shop". */
  repo: string | undefined;
  query: URLSearchParams;
  headers: IncomingMessage['headers'];
  body: { title?: string; body?: string } & Record<string, unknown>;
}

/** Undefined leaves the answer to the site, and "drop" ends the connection without one. */
export type Intercepted = Reply | 'drop' | undefined;

export function describeRequest({ method = '', url = '', headers }: IncomingMessage, root: string, sent: string) {
  const { pathname, searchParams: query } = new URL(url, 'http://localhost');
  const path = pathname.replace(root, '');
  const [, repo, rest = path] = /^\/repos\/([^/]+\/[^/]+)(.*)/.exec(path) ?? [];
  const request: ApiRequest = {
    method,
    path,
    route: `${method} ${rest}`,
    repo,
    query,
    headers,
    body: JSON.parse(sent || '{}'),
  };
  return request;
}

export async function listen(serve: (request: IncomingMessage, response: ServerResponse) => unknown) {
  const server = createServer((request, response) => void serve(request, response));
  // Node's five seconds can end a connection just as a busy client uses it again.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { origin, close: () => server.close().closeAllConnections() };
}
