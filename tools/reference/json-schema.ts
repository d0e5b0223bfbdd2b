import { PLACEHOLDER, type Form, type KeyNotes } from '@zombie/bundle';
import { z } from 'zod';
import { jsonOf, type Json } from './fields';

// zod's own conversion would call every value a string, since the settings' parsers get their scalars as text.

const notesOf = (schema: z.core.$ZodType): KeyNotes => z.globalRegistry.get(schema) ?? {};

/** JSON Schema's patterns have no flags. */
function patternOf({ source, ignoreCase }: RegExp): string {
  if (!ignoreCase) return source;
  const withCapitals = (letters: string): string => (letters[0] === '\\' ? letters : letters + letters.toUpperCase());
  return source.replace(/\\.|\[(?:\\.|[^\]])*\]|[a-z]/g, (token) =>
    token.length === 1 ? `[${withCapitals(token)}]` : token.replace(/\\.|[a-z](-[a-z])?/g, withCapitals),
  );
}

/** `plain` is the usual way to write a file, for the pages. The others take all that its parser does. */
type Style = 'plain' | 'file' | 'file with placeholders';

function scalar({ name, rule, choices, ...form }: Form, style: Style): Json {
  const { type = 'string', pattern: ruled, minimum, maximum, exclusiveMinimum } = rule ? jsonOf(rule) : ({} as Json);
  if (style === 'plain')
    return { title: name, minimum, maximum, enum: name === 'choice' ? choices?.slice() : undefined };
  const spelling = form.pattern ?? (choices && new RegExp(`^(${choices.join('|').toLowerCase()})$`, 'i'));
  const pattern = spelling ? patternOf(spelling) : (ruled as string | undefined);
  const takes = (text: string): boolean => !pattern || new RegExp(pattern).test(text);
  return {
    // An editor reads `8080` as a number and `true` as a boolean.
    type: [
      ...new Set([
        'string',
        type as string,
        ...(type !== 'integer' && takes('1') ? ['number'] : []),
        ...(takes('true') ? ['boolean'] : []),
      ]),
    ],
    pattern: pattern && style === 'file with placeholders' ? `${pattern}|${PLACEHOLDER.source}` : pattern,
    ...{ minimum, maximum, exclusiveMinimum, examples: choices },
  };
}

function orNull(json: Json): Json {
  if (json.anyOf) return { ...json, anyOf: [...json.anyOf, { type: 'null' }] };
  return json.type ? { ...json, type: [json.type, 'null'].flat() } : json;
}

function structure(schema: z.core.$ZodType, style: Style): Json {
  const { form, list } = notesOf(schema);
  const convert = (inner: z.core.$ZodType): Json => settingsSchema(inner, style);
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (form) return scalar(form, style);
  if (def.type === 'optional') return convert(def.innerType);
  if (def.type === 'never') return { not: {} };
  if (def.type === 'literal') return { enum: def.values };
  if (def.type === 'union') return { anyOf: def.options.map(convert) };
  if (def.type === 'record') {
    const { pattern } = settingsSchema(def.keyType, 'file');
    return { type: 'object', propertyNames: { pattern }, additionalProperties: convert(def.valueType) };
  }
  if (def.type === 'pipe' && list) {
    const items = convert((def.out as z.ZodArray).element);
    const array = { type: 'array', items, minItems: list.least, maxItems: list.most };
    return style === 'plain' ? array : { anyOf: [array, items] };
  }
  if (def.type === 'pipe') return convert(def.in instanceof z.ZodTransform ? def.out : def.in);
  if (def.type !== 'object') throw new Error(`A settings file's ${def.type} has no JSON Schema. Add it here.`);
  const keys = Object.entries(def.shape);
  const isOptional = (value: z.core.$ZodType): boolean => value instanceof z.ZodOptional;
  return {
    type: 'object',
    properties: Object.fromEntries(
      keys.map(([key, value]) => [
        key,
        isOptional(value) && style !== 'plain' ? orNull(convert(value)) : convert(value),
      ]),
    ),
    required: keys.filter(([, value]) => !isOptional(value)).map(([key]) => key),
    additionalProperties: !def.catchall || def.catchall instanceof z.ZodUnknown,
  };
}

/** The JSON Schema of a settings file, or of a part of one, as people write it. */
export function settingsSchema(schema: z.core.$ZodType, style: Style): Json {
  const { description, default: fallback, shorthand, sameAs, needsOneOf } = notesOf(schema);
  const notes = { ...(description && { description }), ...(fallback !== undefined && { default: fallback }) };
  const json = structure(schema, style);
  if (style === 'plain')
    return {
      ...json,
      ...notes,
      ...(sameAs && { sameAs }),
      required: [...(json.required ?? []), ...(needsOneOf?.slice(0, 1) ?? [])],
    };
  if (needsOneOf) json.oneOf = needsOneOf.map((key) => ({ required: [key] }));
  if (!shorthand) return { ...json, ...notes };
  const variants = json.anyOf ?? [json];
  const short = variants
    .filter(({ required }) => (required?.length ?? 0) <= 1)
    .map(({ properties }) => properties![shorthand]!);
  return { anyOf: [...variants, ...short], ...notes };
}
