import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { FastifyRequest, onRequestAsyncHookHandler } from 'fastify';
import { sendProblem } from './problems';
import { routes } from './route';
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
    const access = routes.get(`${request.method} ${request.routeOptions.url}`)?.access ?? 'admin';
    if (access === 'open' || access === 'own') return;
    const caller = await tokens.identify(request.headers.authorization);
    if (!caller) {
      const detail = 'Send "Authorization: Bearer <token>", with a token from "zombiectl token add".';
      await sendProblem(reply.header('www-authenticate', 'Bearer'), 401, detail);
    } else if (mayAccess(caller, access, (request.params as { zombie?: string }).zombie)) callers.set(request, caller);
    else {
      const role = caller.zombie ? `${caller.role} ${caller.zombie}` : caller.role;
      await sendProblem(reply, 403, `This token's role is "${role}", which does not allow this. Use another token.`);
    }
  };
