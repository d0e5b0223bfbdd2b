import { BadInput } from '@zombie/contracts';
import { z } from 'zod';
import { attempt, quoted, suggestion } from './problems';

// Schemas for settings files. Every scalar arrives as text, and every message here is written for users.

export const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export function expected(what: string): { error: (issue: { input?: unknown }) => string } {
  return {
    error: ({ input }) => {
      if (input === undefined) return `missing. Add it: ${what}.`;
      if (input === null) return `has no value. Give it ${what}.`;
      const found = typeof input === 'string' ? quoted(input) : Array.isArray(input) ? 'a list' : 'keys and values';
      return `expected ${what}, but found ${found}.`;
    },
  };
}

/** How a value is typed, for the reference and the JSON Schemas. With only a name, it is any text. */
export interface Form {
  name: string;
  /** What it must fit once it is read as text, a number or a boolean. */
  rule?: z.ZodType;
  /** The text that is taken. */
  pattern?: RegExp;
  /** What an editor offers. With no pattern, nothing else is taken. */
  choices?: readonly string[];
}

/** What `.meta()` may hold here. Merged into zod's own type, it would make the compiler run out of memory. */
export interface KeyNotes {
  description?: string;
  default?: unknown;
  form?: Form;
  list?: { least: number; most: number };
  /** Text may stand for a mapping that has only this key. */
  shorthand?: string;
  /** It is another spelling of this key. */
  sameAs?: string;
  /** One of these keys is required. */
  needsOneOf?: string[];
}

/** `read` gives undefined for text that is not `what`, or throws a BadInput that says more. */
export function scalar<Value>(
  what: string,
  read: (text: string) => Value | undefined,
  form: Form = { name: 'text' },
): z.ZodType<Value> {
  return z
    .string(expected(what))
    .meta({ form })
    .transform((input, context) => {
      const value = attempt(() => read(input));
      if (value !== undefined && !(value instanceof BadInput)) return value;
      const message = value instanceof BadInput ? value.message : expected(what).error({ input });
      context.issues.push({ code: 'custom', input, message });
      return z.NEVER;
    });
}

export function straightQuotes(typed: string): string {
  if (!/^[“‘„][^]*[”’“]$/.test(typed)) return typed;
  throw new BadInput(`${quoted(typed)} is in curly quotes, which YAML keeps as text. Use straight quotes.`);
}

export const textOrEmpty = (what: string): z.ZodType<string> => scalar(what, (typed) => straightQuotes(typed.trim()));

export const text = (what: string): z.ZodType<string> =>
  scalar(what, (typed) => straightQuotes(typed.trim()) || undefined);

export const matching = (what: string, pattern: RegExp): z.ZodType<string> =>
  scalar(what, (typed) => (pattern.test(typed) ? typed : undefined), { name: 'text', pattern });

/** Text that one of the contracts' name rules accepts. */
export const named = (what: string, rule: z.ZodType<string>): z.ZodType<string> =>
  scalar(
    what,
    (typed) => {
      const issue = rule.safeParse(typed).error?.issues[0];
      if (issue) throw new BadInput(`${quoted(typed)} is not ${what}: ${issue.message}.`);
      return typed;
    },
    { name: 'name', rule },
  );

const DECIMAL = /^\+?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

/** `spelling` is a pattern in which `#` stands for the number, which may have `_` between its digits. */
export const numeric = (name: string, rule: z.ZodType<number>, spelling = '#'): Form => ({
  name,
  rule,
  pattern: new RegExp(
    `^\\s*(${spelling.replace('#', () => DECIMAL.source.slice(1, -1).replaceAll('\\d', '[\\d_]'))})\\s*$`,
    'i',
  ),
});

/** Plain decimal notation only: "1,500" could mean two things, and "0x10" is a slip. */
export function decimal(typed: string): number {
  const digits = typed.trim().replace(/(?<=\d)_(?=\d)/g, '');
  return DECIMAL.test(digits) ? Number(digits) : NaN;
}

export const accept = <Value>(rule: z.ZodType<Value>, value: unknown): Value | undefined => rule.safeParse(value).data;

/** "200.000" is how much of the world writes thousands, so it is not read as 200. */
export function whole(min: number, max: number): z.ZodType<number> {
  const rule = z.int().min(min).max(max);
  return scalar(
    `a whole number from ${min} to ${max}`,
    (typed) => (/\.000\s*$/.test(typed) ? undefined : accept(rule, decimal(typed))),
    numeric('integer', rule),
  );
}

export const dollars = (what: string, rule: z.ZodType<number>): z.ZodType<number> =>
  scalar(what, (typed) => accept(rule, decimal(typed.replace(/^\s*\$/, ''))), numeric('dollars', rule, '(\\$\\s*)?#'));

export const oneOf = <Value extends string>(choices: readonly Value[]): z.ZodType<Value> =>
  scalar(
    `${choices.slice(0, -1).join(', ')} or ${choices.at(-1)}`,
    (typed) => choices.find((choice) => choice === typed.toLowerCase()),
    { name: 'choice', choices },
  );

export const yesOrNo: z.ZodType<boolean> = scalar('true or false', (typed) => accept(z.stringbool(), typed), {
  name: 'boolean',
  rule: z.boolean(),
  pattern: /^(true|false|yes|no|y|n|on|off|1|0|enabled|disabled)$/i,
});

/** A key with no value is as good as absent. */
export const optional = <Value>(schema: z.ZodType<Value>): z.ZodOptional<z.ZodType<Value | undefined>> =>
  z.preprocess((value) => value ?? undefined, schema.optional()).optional();

/** A single item may stand for a list of one. A list past `most` is refused unread. */
export const list = <Item>(what: string, item: z.ZodType<Item>, least = 0, most = 1000): z.ZodType<Item[]> =>
  z
    .preprocess(
      (value) => (value === undefined || value === null || Array.isArray(value) ? value : [value]),
      z.array(z.unknown(), expected(what)),
    )
    .refine((items) => items.length >= least, `the list is empty. Give it ${what}.`)
    .refine((items) => items.length <= most, `the list is over the limit of ${most} items. Shorten it.`)
    .pipe(z.array(item))
    .meta({ list: { least, most } });

export const mapping = <Value>(
  what: string,
  key: z.ZodType<string>,
  value: z.ZodType<Value>,
): z.ZodType<Record<string, Value>> => z.record(key, value, expected(what));

export const refused = (message: string): z.ZodOptional<z.ZodNever> => z.never({ error: message }).optional();

class KnownKeys {
  constructor(
    readonly names: readonly string[],
    readonly hints: Readonly<Record<string, string>>,
  ) {}
}

/** Fixed keys. `hints` explains the keys that people put here though they belong elsewhere. */
export function section<Shape extends z.ZodRawShape>(
  shape: Shape,
  hints: Readonly<Record<string, string>> = {},
): z.ZodObject<Shape> {
  const known = new KnownKeys(Object.keys(shape), hints);
  const unknownKey = z.custom(() => false, { params: { known }, abort: false });
  const schema = z.object(shape, expected(`"key: value" settings (${known.names.join(', ')})`)).catchall(unknownKey);
  return schema;
}

/** Only the finished issue knows which key it is about. */
export function unknownKeyMessage(issue: z.core.$ZodIssue): string | undefined {
  const known: unknown = issue.code === 'custom' ? issue.params?.known : undefined;
  if (!(known instanceof KnownKeys)) return undefined;
  const key = String(issue.path.at(-1));
  return Object.hasOwn(known.hints, key) ? known.hints[key] : `unknown key. ${suggestion(key, known.names)}`;
}

export const sameHint = (keys: readonly string[], hint: string): Record<string, string> =>
  Object.fromEntries(keys.map((key) => [key, hint]));

export const belongsUnder = (parent: string, keys: readonly string[]): Record<string, string> =>
  sameHint(keys, `this key belongs under "${parent}". Move it there.`);

export type Complain = (path: PropertyKey[], message: string) => void;

/** A rule across fields. It runs even when some field is wrong, so that all problems are reported at once. */
export const across = (rule: (value: unknown, complain: Complain) => void): z.core.$ZodCheck<unknown> =>
  z.superRefine(
    (value: unknown, context) => rule(value, (path, message) => context.addIssue({ code: 'custom', path, message })),
    { when: () => true },
  );

/** Two spellings of one key. */
export const eitherKey = (one: string, many: string): z.core.$ZodCheck<unknown> =>
  across((value, complain) => {
    if (isMapping(value) && value[one] !== undefined && value[many] !== undefined) {
      complain([one], `both "${one}" and "${many}" are set. Put everything under "${many}".`);
    }
  });
