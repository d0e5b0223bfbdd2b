import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { git, scratch } from './repo';

export interface GitRequest {
  method: string;
  /** With the query, such as /acme/shop.git/info/refs?service=git-upload-pack. */
  path: string;
  service: 'fetch' | 'push';
  authorization: string | undefined;
  /** The two halves of Basic authorization. */
  username: string | undefined;
  token: string | undefined;
}

interface Options {
  /** The password that every request needs. A test may change it later, as `server.token`. */
  token?: string;
  /** Lets in a request that lacks `token`. */
  accepts?: (request: GitRequest) => boolean;
  /** The folder for the repos. By default a new one, until the test ends. */
  root?: string;
  /** Sees each request first, and may wait. If it starts a response, git is not asked. */
  before?: (request: GitRequest, response: ServerResponse) => unknown;
}

function describe({ method = '', url = '', headers: { authorization } }: IncomingMessage): GitRequest {
  const pair = Buffer.from(authorization?.replace(/^Basic /, '') ?? '', 'base64').toString();
  const [, username, token] = /^(.*?):(.*)$/.exec(pair) ?? [];
  const service = url.includes('git-receive-pack') ? 'push' : 'fetch';
  return { method, path: url, service, authorization, username, token };
}

async function runBackend(root: string, request: IncomingMessage, response: ServerResponse) {
  const { pathname, search } = new URL(request.url!, 'http://localhost');
  const { headers, method } = request;
  const backend = spawn('git', ['http-backend'], {
    stdio: ['pipe', 'pipe', 'ignore'],
    env: {
      PATH: process.env.PATH,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: headers['git-protocol'] as string | undefined,
      REMOTE_USER: 'test',
      REQUEST_METHOD: method,
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      CONTENT_TYPE: headers['content-type'],
      HTTP_CONTENT_ENCODING: headers['content-encoding'],
    },
  });
  backend.stdin.on('error', () => {});
  request.once('close', () => backend.stdin.end()).pipe(backend.stdin);
  const output = await buffer(backend.stdout);
  const end = output.indexOf('\r\n\r\n');
  const lines = output.subarray(0, end).toString().split('\r\n');
  const { Status = '200', ...fields } = Object.fromEntries(lines.map((line) => line.split(': ')));
  response.writeHead(end < 0 ? 500 : parseInt(Status), end < 0 ? {} : fields).end(output.subarray(end + 4));
}

/**
 * Bare repos behind `git http-backend`. `serve` answers one request, for a server that has other routes too, and
 * `isGit` tells which requests are for it.
 */
export function gitRepos({ token, accepts, before, root = scratch() }: Options = {}) {
  const repos = {
    token,
    before,
    requests: [] as GitRequest[],
    /** The bare repo of `name`, such as "acme/shop". */
    dirOf: (name: string) => join(root, `${name}.git`),
    /** Makes a bare copy of the repo `from`, and gives its folder. */
    add(name: string, from: string) {
      mkdirSync(repos.dirOf(name), { recursive: true });
      git(root, 'clone', '--quiet', '--bare', from, repos.dirOf(name));
      return repos.dirOf(name);
    },
    isGit: ({ url = '' }: IncomingMessage) => /\/(info\/refs\?|git-(upload|receive)-pack$)/.test(url),
    async serve(request: IncomingMessage, response: ServerResponse) {
      const seen = describe(request);
      repos.requests.push(seen);
      await repos.before?.(seen, response);
      if (response.headersSent || response.destroyed) return;
      const isLetIn = repos.token === undefined || seen.token === repos.token || accepts?.(seen);
      if (isLetIn) return runBackend(root, request, response);
      response.writeHead(401, { 'www-authenticate': 'Basic realm="git"', 'content-type': 'text/plain' });
      response.end('Invalid username or token.\n');
    },
  };
  return repos;
}

/** `gitRepos` on a loopback port of their own, until the test ends. */
export async function startGitServer(options: Options = {}) {
  const repos = gitRepos(options);
  const server = createServer((request, response) => void repos.serve(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return Object.assign(repos, { origin, urlOf: (name: string) => `${origin}/${name}.git` });
}
