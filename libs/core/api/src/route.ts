import { RunId, Sha256, ZombieName } from '@zombie/contracts';
import { z } from 'zod';

export const BYTES = 'application/octet-stream';
export const JSON_LINES = 'application/jsonl';

/** `trigger` lets in a token that may trigger the zombie in the path. `own` routes check their callers themselves. */
export type Access = 'open' | 'own' | 'read' | 'approver' | 'trigger' | 'admin';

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
  /** What the reference says after the summary. */
  details?: string;
  status?: number;
  /** For parameters of the path other than `zombie`, `run` and `hash`. One with no schema is any text. */
  params?: Record<string, z.ZodType<string>>;
  query?: z.ZodType;
  /** A schema for JSON, or else a media type. */
  body?: z.ZodType | string;
  /** The handler checks the body itself, since a schema's messages might quote a secret. */
  secretBody?: true;
  response?: z.ZodType | string;
  /** What each server-sent event holds, if the route also answers `Accept: text/event-stream`. */
  events?: z.ZodType;
  /** The field of the query that a `Last-Event-ID` header replaces. */
  resumeFrom?: string;
}

export type RouteTable = Record<string, RouteSpec>;

/** The names of a path's parameters. */
export type ParamsOf<Path extends string> = Path extends `${string}:${infer Rest}`
  ? Rest extends `${infer Name}/${infer Tail}`
    ? Name | ParamsOf<Tail>
    : Rest
  : never;

const COMMON_PARAMS: RouteSpec['params'] = { zombie: ZombieName, run: RunId, hash: Sha256 };

/** Each parameter of the route's path, with its schema. */
export const paramsOf = ({ path, params }: RouteSpec): [string, z.ZodType<string>][] =>
  [...path.matchAll(/:(\w+)/g)].map(([, name = '']) => [name, params?.[name] ?? COMMON_PARAMS[name] ?? z.string()]);

/** A body of which no field is required may be left out. */
export const needsBody = ({ body }: RouteSpec): boolean =>
  typeof body === 'string' || body?.safeParse({}).success === false;
