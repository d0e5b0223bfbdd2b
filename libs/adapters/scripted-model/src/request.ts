import { messageOf } from '@zombie/contracts';
import { z } from 'zod';
import { ImageSource } from './image';
import { Rejection } from './rejection';

export const MAX_OUTPUT_TOKENS = 128_000;

const cache_control = z.strictObject({ type: z.literal('ephemeral'), ttl: z.enum(['5m', '1h']).optional() }).nullish();
const Identifier = z.string().regex(/^[\w-]{1,128}$/);
const JsonObject = z.record(z.string(), z.unknown());

/** A bare string is short for one text block. */
const blocksOf = <T extends z.ZodType>(block: T): z.ZodType<z.output<T>[]> =>
  z.preprocess((value) => (typeof value === 'string' ? [{ type: 'text', text: value }] : value), z.array(block));

const Text = z.strictObject({
  type: z.literal('text'),
  text: z.string().regex(/\S/, 'text content blocks must be non-empty and contain non-whitespace text'),
  citations: z.null().optional(),
  cache_control,
});

const Image = z.strictObject({ type: z.literal('image'), source: ImageSource, cache_control });

const Thinking = z.strictObject({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() });

const ToolUse = z.strictObject({
  type: z.literal('tool_use'),
  id: Identifier,
  name: z.string().min(1),
  input: JsonObject,
  caller: JsonObject.optional(),
  cache_control,
});

const Tool = z.strictObject({
  name: Identifier,
  description: z.string().optional(),
  input_schema: JsonObject.refine(
    (schema) => !['oneOf', 'anyOf', 'allOf'].some((keyword) => keyword in schema),
    'input_schema does not support oneOf, allOf, or anyOf at the top level',
  ).refine((schema) => schema.type === 'object', 'input_schema must have the type "object"'),
  defer_loading: z.boolean().optional(),
  eager_input_streaming: z.boolean().optional(),
  strict: z.boolean().optional(),
  cache_control,
});

export type Tool = z.infer<typeof Tool>;

const ToolReference = z.strictObject({ type: z.literal('tool_reference'), tool_name: Identifier, cache_control });

const NamedTool = z.strictObject({ type: z.literal('tool_reference'), name: Identifier });
const ToolAddition = z.strictObject({
  type: z.literal('tool_addition'),
  tool: z.union([NamedTool, z.strictObject({ type: z.literal('tool_definition'), definition: Tool })]),
  cache_control,
});
const ToolRemoval = z.strictObject({ type: z.literal('tool_removal'), tool: NamedTool, cache_control });

const OutputConfig = z.looseObject({ effort: z.enum(['low', 'medium', 'high', 'xhigh', 'max']).optional() });

const ToolResult = z
  .strictObject({
    type: z.literal('tool_result'),
    tool_use_id: Identifier,
    content: blocksOf(z.discriminatedUnion('type', [Text, Image, ToolReference])).default([]),
    is_error: z.boolean().default(false),
    cache_control,
  })
  .refine((result) => !result.is_error || result.content.length > 0, 'content cannot be empty if `is_error` is true')
  .refine(
    (result) => !result.is_error || result.content.every(({ type }) => type === 'text'),
    'all content must be type `text` if `is_error` is true',
  );

const RequestMessage = z
  .discriminatedUnion('role', [
    z.strictObject({
      role: z.literal('user'),
      content: blocksOf(z.discriminatedUnion('type', [Text, Image, ToolResult])),
    }),
    z.strictObject({
      role: z.literal('assistant'),
      content: blocksOf(z.discriminatedUnion('type', [Text, Thinking, ToolUse])),
    }),
    z.strictObject({
      role: z.literal('system'),
      content: blocksOf(z.discriminatedUnion('type', [Text, ToolAddition, ToolRemoval])),
      clear_at: z.enum(['next_user_message', 'never']).nullish(),
      output_config: OutputConfig.optional(),
    }),
  ])
  .refine(
    (message) => message.content.length > 0 || 'output_config' in message,
    'all messages must have non-empty content',
  );
export type RequestMessage = z.infer<typeof RequestMessage>;
export type Block = RequestMessage['content'][number] | z.infer<typeof ToolReference>;

const Sampling = z.never('sampling parameters are not supported by this model').optional();

const MessagesRequest = z
  .strictObject({
    model: z.string().min(1),
    max_tokens: z.int().min(1).max(MAX_OUTPUT_TOKENS),
    stream: z.boolean().optional(),
    system: blocksOf(Text).default([]),
    tools: z
      .array(Tool)
      .refine((tools) => new Set(tools.map(({ name }) => name)).size === tools.length, 'tool names must be unique')
      .default([]),
    messages: z.array(RequestMessage).min(1, 'at least one message is required'),
    tool_choice: z
      .looseObject({ type: z.enum(['auto', 'none'], 'forced tool choice is not supported by this model') })
      .optional(),
    thinking: z
      .looseObject({
        type: z.enum(['adaptive', 'enabled', 'disabled']),
        display: z.enum(['summarized', 'omitted', 'updates']).optional(),
        block_binding: z.strictObject({ prefix_mismatch_behavior: z.enum(['error', 'drop_block']) }).optional(),
      })
      .optional(),
    output_config: OutputConfig.optional(),
    context_management: z.strictObject({ edits: z.array(z.looseObject({ type: z.string() })) }).optional(),
    metadata: JsonObject.optional(),
    cache_control,
    temperature: Sampling,
    top_p: Sampling,
    top_k: Sampling,
  })
  .refine(
    ({ model, thinking }) => !thinking || thinking.type === 'adaptive' || model.startsWith('claude-haiku-4'),
    'this model supports only adaptive thinking',
  );
/** A request's body, with all content as lists of blocks. */
export type MessagesRequest = z.infer<typeof MessagesRequest>;

function refuseLoneSurrogates(key: string, value: unknown): unknown {
  if (key.isWellFormed() && (typeof value !== 'string' || value.isWellFormed())) return value;
  throw new Error('lone surrogate in string');
}

export function parseJson(text: string): unknown {
  try {
    // A reviver is slow, and only an escape can hold half a surrogate pair.
    return JSON.parse(text, /\\ud[89a-f]/i.test(text) ? refuseLoneSurrogates : undefined);
  } catch (error) {
    throw new Rejection(`The request body is not valid JSON: ${messageOf(error)}`);
  }
}

export function checkBody<Body>(schema: z.ZodType<Body>, json: unknown): Body {
  const { data, error } = schema.safeParse(json);
  if (!error) return data;
  const issues = error.issues.slice(0, 3).map(({ path, message }) => `${path.join('.') || 'body'}: ${message}`);
  throw new Rejection(issues.join('; '));
}

export const checkRequest = (json: unknown): MessagesRequest => checkBody(MessagesRequest, json);

export const parseRequest = (text: string): MessagesRequest => checkRequest(parseJson(text));
