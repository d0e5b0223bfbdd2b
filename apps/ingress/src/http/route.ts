import { applyDecorators, HttpCode, RequestMapping, RequestMethod } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { z } from 'zod';

/** `trigger` lets in a token that may trigger the zombie in the path. `own` routes check their callers themselves. */
export type Access = 'open' | 'own' | 'read' | 'trigger' | 'admin';

/** A `code` is what a link to the console carries, and a `session` is what the console gets for it. */
export type BearerKind = 'token' | 'code' | 'session';

export interface RouteSpec {
  method: 'GET' | 'HEAD' | 'POST' | 'PUT' | 'DELETE';
  /** With parameters as `:name`. */
  path: string;
  access: Access;
  /** By default a token or a session. */
  bearers?: readonly BearerKind[];
  /** Left out of the OpenAPI document: it is a page, and no part of the API. */
  unlisted?: true;
  summary: string;
  status?: number;
  query?: z.ZodType;
  /** A schema for JSON, or else a media type. */
  body?: z.ZodType | string;
  response?: z.ZodType | string;
  /** What each server-sent event holds, if the route also answers `Accept: text/event-stream`. */
  events?: z.ZodType;
}

/** Every route, for authentication and for the OpenAPI document. */
export const routes = new Map<string, RouteSpec>();

export const routeOf = ({ method, routeOptions }: FastifyRequest): RouteSpec | undefined =>
  routes.get(`${method} ${routeOptions.url}`);

export function Route(spec: RouteSpec): MethodDecorator {
  routes.set(`${spec.method} ${spec.path}`, spec);
  return applyDecorators(
    RequestMapping({ path: spec.path, method: RequestMethod[spec.method] }),
    HttpCode(spec.status ?? 200),
  );
}
