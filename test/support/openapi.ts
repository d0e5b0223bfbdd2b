import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { expect } from 'vitest';
import type { Installation } from './installation';

interface Operation {
  method: string;
  path: string;
  security: { bearer?: string[] }[];
  responses: Record<string, { content?: Record<string, object> }>;
}

interface Sent {
  /** By default the server's own. */
  token?: string;
  body?: object;
  query?: string;
  params?: Record<string, string>;
}

/** A client that knows only the server's OpenAPI document, and fails the test on a response that does not match it. */
export async function openApiClient(zr: Installation) {
  const document = JSON.parse(await (await zr.http('/openapi.json')).text());
  const ajv = new Ajv2020({ strict: false });
  addFormats(ajv);
  ajv.addSchema(document, 'api');
  const operations = Object.entries<Record<string, Operation>>(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })),
  );
  /** Values for path parameters. */
  const params: Record<string, string> = {};

  function check({ $ref }: { $ref: string }, value: unknown, where: string) {
    const validate = ajv.getSchema(`api${$ref}`)!;
    expect(validate(value) ? [] : validate.errors, where).toEqual([]);
  }

  async function send(method: string, path: string, { token, body, query = '', params: own }: Sent = {}) {
    const url = path.replace(/{(\w+)}/g, (_, name: string) => own?.[name] ?? params[name] ?? 'unknown') + query;
    const headers = token === undefined ? undefined : { authorization: token && `Bearer ${token}` };
    const response = await zr.http(url, { method, headers, body: body && JSON.stringify(body) });
    const { status } = response;
    const text = await response.text();
    const where = `${method} ${url} gave ${status} ${text.slice(0, 300)}`;
    const { responses } = document.paths[path][method.toLowerCase()];
    const declared = status < 400 ? responses[status] : document.components.responses.Problem;
    expect(declared, where).toBeDefined();
    if (method === 'HEAD' || status === 204) return { status, text, where };
    const type = response.headers.get('content-type')!.split(';')[0]!;
    expect(Object.keys(declared.content ?? {}), where).toContain(type);
    const json = type.endsWith('json') ? JSON.parse(text) : undefined;
    if (json) check(declared.content[type].schema, json, where);
    return { status, text, json, where };
  }

  return { document, operations, params, check, send };
}
