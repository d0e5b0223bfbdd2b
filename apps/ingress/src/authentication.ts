import { createHash, timingSafeEqual } from 'node:crypto';
import type { onRequestAsyncHookHandler } from 'fastify';
import { sendProblem } from './problems';

const OPEN_ROUTES: readonly (string | undefined)[] = ['/healthz', '/readyz'];

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** A hook and not a guard, so that a stranger's body is never read. */
export function requireToken(token: string): onRequestAsyncHookHandler {
  const expected = digest(token);
  return async (request, reply) => {
    if (OPEN_ROUTES.includes(request.routeOptions.url)) return;
    const given = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1] ?? '';
    if (timingSafeEqual(digest(given), expected)) return;
    const detail = 'Send "Authorization: Bearer <token>". The token is in connection.json in the data folder.';
    await sendProblem(reply.header('www-authenticate', 'Bearer'), 401, detail);
  };
}
