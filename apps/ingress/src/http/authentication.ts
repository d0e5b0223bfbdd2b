import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { FastifyRequest, onRequestAsyncHookHandler } from 'fastify';
import { isMislabelled, refuseUnknown } from './misdirected';
import { sendProblem } from './problems';
import { routeOf } from './route';
import { mayAccess, type Caller, type Tokens } from './tokens';

const callers = new WeakMap<FastifyRequest, Caller>();

/** Gives a handler its `Caller`. */
export const Who = createParamDecorator((_data: unknown, context: ExecutionContext) =>
  callers.get(context.switchToHttp().getRequest<FastifyRequest>()),
);

/** A hook and not a guard, so that a stranger's body is never read. A route that declares nothing is the admin's. */
export const authentication =
  (tokens: Tokens): onRequestAsyncHookHandler =>
  async (request, reply) => {
    const route = routeOf(request);
    const access = route?.access ?? 'admin';
    if (access === 'open' || access === 'own') return;
    const { authorization } = request.headers;
    const caller = await tokens.identify(authorization);
    if (!caller) {
      const detail = 'Send "Authorization: Bearer <token>", with a token from "zombiectl token add".';
      return sendProblem(reply.header('www-authenticate', 'Bearer'), 401, detail);
    }
    if (request.is404) return refuseUnknown(request, reply);
    if (!mayAccess(caller, access, (request.params as { zombie?: string }).zombie)) {
      const role = caller.zombie ? `${caller.role} ${caller.zombie}` : caller.role;
      return sendProblem(reply, 403, `This token's role is "${role}", which does not allow this. Use another token.`);
    }
    if (isMislabelled(request, route))
      return sendProblem(reply, 415, 'Send JSON, with "Content-Type: application/json".');
    callers.set(request, caller);
    // A stream must not outlive its token.
    if (request.method === 'GET' && caller.name !== null && !reply.raw.destroyed) {
      reply.raw.once(
        'close',
        tokens.watch(authorization, () => reply.raw.destroy()),
      );
    }
  };
