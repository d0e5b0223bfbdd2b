import { applyDecorators, HttpCode, RequestMapping, RequestMethod } from '@nestjs/common';
import type { z } from 'zod';

/** `trigger` lets in a token that may trigger the zombie in the path. `own` routes check their callers themselves. */
export type Access = 'open' | 'own' | 'read' | 'trigger' | 'admin';

export interface RouteSpec {
  method: 'GET' | 'HEAD' | 'POST' | 'PUT' | 'DELETE';
  /** With parameters as `:name`. */
  path: string;
  access: Access;
  summary: string;
  status?: number;
  query?: z.ZodType;
  /** A schema for JSON, or else a media type. */
  body?: z.ZodType | string;
  response?: z.ZodType | string;
}

/** Every route, for authentication and for the OpenAPI document. */
export const routes = new Map<string, RouteSpec>();

export function Route(spec: RouteSpec): MethodDecorator {
  routes.set(`${spec.method} ${spec.path}`, spec);
  return applyDecorators(
    RequestMapping({ path: spec.path, method: RequestMethod[spec.method] }),
    HttpCode(spec.status ?? 200),
  );
}
