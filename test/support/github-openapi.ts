// GitHub's published description of its REST API, which the stand-in and its clients are held to.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Ajv, type ValidateFunction } from 'ajv';
import addFormats from 'ajv-formats';

interface Schema {
  $ref?: string;
  type?: string;
  format?: string;
  nullable?: boolean;
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
}
type Payload = { required?: boolean; content?: Record<string, { schema: Schema }> };
type Parameter = { name: string; in: string; required?: boolean; schema: Schema; 'x-multi-segment'?: boolean };
type Described = { parameters?: Parameter[]; requestBody?: Payload; responses: Record<string, Payload> };

export interface Operation extends Described {
  /** Such as "GET /repos/{owner}/{repo}". */
  name: string;
  /** The values in the path. */
  params: Record<string, string>;
}

const once = <T>(make: () => T) => {
  let made: T | undefined;
  return () => (made ??= make());
};

const description = once((): { paths: Record<string, Record<string, Described>> } => {
  const file = createRequire(import.meta.url).resolve('@octokit/openapi/generated/api.github.com.json');
  return JSON.parse(readFileSync(file, 'utf8'));
});

function resolved<T extends object>(node: T): T {
  const path = (node as Schema).$ref?.split('/').slice(1);
  return path ? resolved(path.reduce((parent, key) => parent[key], description() as never) as T) : node;
}

const parametersOf = ({ parameters = [] }: Described) => parameters.map(resolved);
const schemaOf = (payload?: Payload) => payload && resolved(payload).content?.['application/json']?.schema;
const mapValues = <A, B>(record: Record<string, A>, change: (value: A) => B) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));

/** The most literal first, so that /issues/comments is no issue's number. */
const templates = once(() =>
  Object.entries(description().paths)
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, described]) => {
        const name = `${method.toUpperCase()} ${path}`;
        const deep = parametersOf(described).find((parameter) => parameter['x-multi-segment'])?.name;
        const keys = [...path.matchAll(/{(.+?)}/g)].map(([, key]) => key!);
        const pattern = new RegExp(`^${name.replace(/{(.+?)}/g, (_, key) => (key === deep ? '(.+)' : '([^/]+)'))}$`);
        return { name, described, keys, pattern, weight: path.replace(/{.+?}/g, '').length };
      }),
    )
    .sort((a, b) => b.weight - a.weight),
);

export function operationAt(method: string, path: string): Operation | undefined {
  const asked = `${method} ${path}`;
  const found = templates().find(({ pattern }) => pattern.test(asked));
  if (!found) return undefined;
  const values = found.pattern.exec(asked)!.slice(1).map(decodeURIComponent);
  const params = Object.fromEntries(found.keys.map((key, at) => [key, values[at]!]));
  return { ...found.described, name: found.name, params };
}

const ajv = new Ajv({ strict: false, validateSchema: false, inlineRefs: false, code: { optimize: false } });
addFormats(ajv);
ajv.addFormat('repo.nwo', true);
const added = new Set<string>();
const validators = new Map<Schema, ValidateFunction>();

/** OpenAPI 3.0's dialect as JSON Schema. Ajv learns only of the parts that are reached. */
function translated({ nullable, ...schema }: Schema): object {
  if (nullable) return { if: { type: 'null' }, else: translated(schema) };
  if (schema.$ref) {
    const key = schema.$ref.split('/').at(-1)!;
    if (!added.has(key) && added.add(key)) ajv.addSchema(translated(resolved(schema)), key);
    return { $ref: key };
  }
  const { type, format, required, properties, additionalProperties: others, items } = schema;
  return {
    ...{ type, format, required, enum: schema.enum },
    ...Object.fromEntries(Object.entries(schema).filter(([key]) => /^(min|max|pattern$)/.test(key))),
    properties: properties && mapValues(properties, translated),
    additionalProperties: typeof others === 'object' ? translated(others) : others,
    items: items && translated(items),
    allOf: schema.allOf?.map(translated),
    // The branches of GitHub's oneOf overlap.
    anyOf: (schema.anyOf ?? schema.oneOf)?.map(translated),
  };
}

function misfits(schema: Schema, value: unknown, dataVar: string) {
  if (!validators.has(schema)) validators.set(schema, ajv.compile(translated(schema)));
  const validate = validators.get(schema)!;
  return validate(value) ? [] : [ajv.errorsText(validate.errors?.slice(0, 5), { dataVar })];
}

const branchesOf = (schema: Schema) => (schema.anyOf ?? schema.oneOf ?? []).map(resolved);
const fieldsOf = (schema: Schema): string[] => [
  ...Object.keys(schema.properties ?? {}),
  ...branchesOf(schema).flatMap(fieldsOf),
];

function parsed(text: string, schema: Schema): unknown {
  const isScalar = [schema, ...branchesOf(schema)].some(({ type }) => type === 'integer' || type === 'boolean');
  if (isScalar && /^(\d+|true|false)$/.test(text)) return JSON.parse(text);
  return schema.type === 'array' ? text.split(',') : text;
}

/** `body` is undefined for a request without one. */
export function requestFaults(operation: Operation, query: URLSearchParams, body: unknown) {
  const parameters = parametersOf(operation);
  const given = { path: Object.entries(operation.params), query: [...query] };
  const faults = Object.entries(given).flatMap(([place, values]) =>
    values.flatMap(([name, text]) => {
      const parameter = parameters.find((each) => each.in === place && each.name === name);
      return parameter ? misfits(parameter.schema, parsed(text, parameter.schema), name) : `no parameter "${name}"`;
    }),
  );
  const missing = parameters.filter((each) => each.in === 'query' && each.required && !query.has(each.name));
  faults.push(...missing.map(({ name }) => `"${name}" is missing`));

  const schema = schemaOf(operation.requestBody);
  if (body === undefined) return operation.requestBody?.required ? [...faults, 'the body is missing'] : faults;
  const fields = schema ? fieldsOf(resolved(schema)) : [];
  const unknown = Array.isArray(body) ? [] : Object.keys(body ?? {}).filter((key) => !fields.includes(key));
  return [...faults, ...unknown.map((key) => `no field "${key}"`), ...(schema ? misfits(schema, body, 'body') : [])];
}

/** GitHub documents these for the whole API, and lists them for only some operations. */
const ANYWHERE = [304, 401, 403, 404];
const BASIC_ERROR = { $ref: '#/components/schemas/basic-error' };

export function answerFaults({ responses }: Operation, status: number, body: unknown) {
  if (!responses[status] && !ANYWHERE.includes(status)) return [`no answer has the status ${status}`];
  const schema = schemaOf(responses[status]) ?? (status >= 400 ? BASIC_ERROR : undefined);
  if (schema) return misfits(schema, body, 'answer');
  return body === undefined ? [] : [`an answer of ${status} has no body`];
}

const BLANKS: Record<string, unknown> = {
  ...{ string: '', integer: 0, number: 0, boolean: false, array: [] },
  ...{ uri: 'https://blank.invalid/', email: 'blank@blank.invalid', 'date-time': '2020-01-01T00:00:00Z' },
};

/** `value` with blanks for the required fields that it lacks, and without the fields that the schema lacks. */
function shaped(reference: Schema, value: unknown): unknown {
  const schema = resolved(reference);
  if (value === undefined && schema.nullable) return null;
  if (value !== undefined && (value === null || typeof value !== 'object')) return value;
  if (Array.isArray(value)) return value.map((each) => shaped(schema.items ?? {}, each));
  const given: Record<string, unknown> = { ...value };
  if (schema.allOf) return Object.assign({}, ...schema.allOf.map((part) => shaped(part, given)));
  const fit = (branch: Schema) => fieldsOf(branch).filter((key) => key in given).length;
  const [branch] = branchesOf(schema).sort((a, b) => fit(b) - fit(a));
  if (branch) return shaped(branch, value);
  if (!schema.properties) return value ?? schema.enum?.[0] ?? BLANKS[schema.format!] ?? BLANKS[schema.type!] ?? {};
  const fields = Object.entries(schema.properties)
    .filter(([key]) => given[key] !== undefined || schema.required?.includes(key))
    .map(([key, field]) => [key, shaped(field, given[key])]);
  return { ...(schema.additionalProperties ? given : {}), ...Object.fromEntries(fields) };
}

export function shapedAnswer({ responses }: Operation, status: number, body: unknown) {
  const schema = schemaOf(responses[status]);
  return schema ? shaped(schema, body) : body;
}

/** As one of the description's named schemas, such as "issue". */
export const shapedAs = (name: string, value: object) => shaped({ $ref: `#/components/schemas/${name}` }, value);
