import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer, json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { ensureCondaPackages } from './conda';
import { gitRepos } from './git-server';

/** A PATH that has conda-forge's git-lfs. */
export async function pathWithLfs() {
  const prefix = await ensureCondaPackages('git-lfs', ['git-lfs'], 'These tests need micromamba on PATH.');
  return `${join(prefix, 'bin')}:${process.env.PATH}`;
}

/** Git repos and an LFS server, behind one token. `log` has the transfers and the pushes, in order. */
export async function startLfsServer(token: string) {
  const log: string[] = [];
  const repos = gitRepos({
    token,
    before: ({ path }) => void (path.endsWith('/git-receive-pack') && log.push('push')),
  });
  const lfs = { objects: new Map<string, Buffer>(), isFull: false, log };
  const serve = async (request: IncomingMessage, response: ServerResponse) => {
    if (repos.isGit(request)) return repos.serve(request, response);
    const answer = (status: number, body: unknown) =>
      response.writeHead(status, { 'content-type': 'application/vnd.git-lfs+json' }).end(JSON.stringify(body));
    const { authorization = '' } = request.headers;
    if (!atob(authorization.replace('Basic ', '')).endsWith(`:${token}`)) return answer(401, { message: 'Log in.' });
    if (request.url!.endsWith('.git/info/lfs/objects/batch')) {
      const { operation, objects } = (await json(request)) as { operation: string; objects: { oid: string }[] };
      if (operation === 'upload' && lfs.isFull) return answer(422, { message: 'Over the quota.' });
      const actionOf = (oid: string) =>
        lfs.objects.has(oid) === (operation === 'download')
          ? { actions: { [operation]: { href: `${origin}/objects/${oid}`, header: { authorization } } } }
          : operation === 'download' && { error: { code: 404, message: 'Object does not exist' } };
      return answer(200, { objects: objects.map((object) => ({ ...object, ...actionOf(object.oid) })) });
    }
    const oid = /^\/objects\/(\w+)$/.exec(request.url!)?.[1];
    if (!oid) return answer(404, { message: 'Not found.' });
    if (request.method === 'PUT') lfs.objects.set(oid, await buffer(request));
    log.push(`${request.method} ${String(lfs.objects.get(oid)).trim()}`);
    return response.end(request.method === 'GET' ? lfs.objects.get(oid) : undefined);
  };
  const server = createServer((request, response) => void serve(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return Object.assign(lfs, { origin, repos });
}
