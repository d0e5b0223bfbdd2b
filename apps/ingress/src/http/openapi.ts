import { STATUS_CODES } from 'node:http';
import * as api from '@zombie/api';
import type { Access, RouteSpec } from '@zombie/api';
import * as contracts from '@zombie/contracts';
import { RunEvent } from '@zombie/log';
import { z } from 'zod';

type Json = Record<string, unknown>;
export type Document = Json & { openapi: string };
type Direction = 'input' | 'output';

// Each role is a requirement of its own, since any one of them is enough.
const roles = (...names: string[]): Json[] => names.map((name) => ({ bearer: [name] }));
const SECURITY: Record<Access, Json[]> = {
  open: [],
  own: [{}, ...roles('trigger', 'admin')],
  read: roles('read', 'approver', 'admin'),
  approver: roles('approver', 'admin'),
  trigger: roles('trigger', 'admin'),
  admin: roles('admin'),
};

const SCHEMAS = '#/components/schemas/';
const NAMES = new Map<unknown, string>(
  Object.entries({ ...contracts, ...api, RunEvent })
    .filter(([, value]) => value instanceof z.ZodType)
    .map(([name, value]) => [value, name]),
);

/** The schemas that operations refer to. What a client sends is described as it is before defaults. */
class Components {
  private readonly registries = { input: z.registry<{ id: string }>(), output: z.registry<{ id: string }>() };

  refer(schema: z.ZodType, io: Direction, fallbackName: string): Json {
    const registry = this.registries[io];
    const name = NAMES.get(schema) ?? fallbackName;
    if (!registry.has(schema)) registry.add(schema, { id: io === 'input' ? `${name}Input` : name });
    return { $ref: `${SCHEMAS}${registry.get(schema)?.id}` };
  }

  schemas(): Json {
    return { ...this.render('input'), ...this.render('output') };
  }

  private render(io: Direction): Json {
    const { __shared, ...named } = z.toJSONSchema(this.registries[io], {
      io,
      uri: (id) => SCHEMAS + id,
      unrepresentable: 'any',
      override: ({ jsonSchema }) => {
        // A response may gain fields.
        if (io === 'output' && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      },
    }).schemas;
    // Zod keeps recursive schemas in a document of their own, and here all must be in one.
    const recursive = Object.entries(__shared?.$defs ?? {}).map(([id, schema]) => [`${io}_${id}`, schema] as const);
    const all = Object.fromEntries([...Object.entries(named), ...recursive]);
    for (const schema of Object.values(named)) for (const key of ['$id', '$schema']) delete schema[key];
    return JSON.parse(JSON.stringify(all).replaceAll('__shared#/$defs/', `${io}_`)) as Json;
  }
}

function parametersOf(route: RouteSpec): Json[] {
  const { query, events } = route;
  const inPath = api.paramsOf(route).map(([name, schema]) => ({
    name,
    in: 'path',
    required: true,
    schema: { ...z.toJSONSchema(schema), $schema: undefined },
  }));
  const { properties = {}, required = [] } = query ? z.toJSONSchema(query, { io: 'input' }) : {};
  const inQuery = Object.entries(properties).map(([name, schema]) => ({
    name,
    in: 'query',
    required: required.includes(name),
    schema,
  }));
  const description = 'The id of the last server-sent event that the client has.';
  const resume = { name: 'Last-Event-ID', in: 'header', description, schema: { type: 'string' } };
  return [...inPath, ...inQuery, ...(events ? [resume] : [])];
}

/** `GET /v1/runs/:run/diff` is `getRunsByRunDiff`. */
const idOf = ({ method, path }: RouteSpec): string =>
  method.toLowerCase() +
  path
    .replace(/^\/v1/, '')
    .replaceAll(':', 'by/')
    .replace(/\W+(\w)/g, (_, letter: string) => letter.toUpperCase());

function operationOf(route: RouteSpec, components: Components): Json {
  const { summary, access, status = 200, body, response, events } = route;
  const operationId = idOf(route);
  const contentOf = (given: z.ZodType | string, io: Direction): Json =>
    typeof given === 'string'
      ? { [given]: {} }
      : { 'application/json': { schema: components.refer(given, io, operationId) } };
  const stream = events && {
    'text/event-stream': {
      schema: { type: 'string', description: 'Server-sent events. The data of each is JSON, as x-event-data says.' },
      'x-event-data': components.refer(events, 'output', `${operationId}Event`),
    },
  };
  const problem = { $ref: '#/components/responses/Problem' };
  return {
    operationId,
    summary,
    security: SECURITY[access],
    parameters: parametersOf(route),
    requestBody: body && {
      required: api.needsBody(route),
      content: contentOf(body, 'input'),
    },
    responses: {
      [status]: {
        description: STATUS_CODES[status],
        content: (response ?? stream) && { ...(response && contentOf(response, 'output')), ...stream },
      },
      '4XX': problem,
      '5XX': problem,
    },
  };
}

export function openApiDocument(routes: Iterable<RouteSpec>): Document {
  const components = new Components();
  const problem = components.refer(api.Problem, 'output', 'Problem');
  const paths: Record<string, Json> = {};
  for (const route of routes) {
    if (route.unlisted) continue;
    (paths[route.path.replace(/:(\w+)/g, '{$1}')] ??= {})[route.method.toLowerCase()] = operationOf(route, components);
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Zombie Runtime', version: '1' },
    paths,
    components: {
      schemas: components.schemas(),
      responses: {
        Problem: {
          description: 'An error, with its cause and fix in detail.',
          content: { 'application/problem+json': { schema: problem } },
        },
      },
      securitySchemes: {
        bearer: {
          type: 'http',
          scheme: 'bearer',
          description: 'An operation lists the roles that may call it. A trigger token works only for its own zombie.',
        },
      },
    },
  };
}
