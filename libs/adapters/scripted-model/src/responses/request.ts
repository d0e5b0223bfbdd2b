import { z } from 'zod';
import { Arguments, Name, Parameters } from '../chat/request';
import { type ImageSource, ImageUrl } from '../image';
import { digest } from '../prompt';
import { Rejection } from '../rejection';
import { MAX_OUTPUT_TOKENS } from '../request';

const idOf = (prefix: string): z.ZodString => z.string().max(64).startsWith(`${prefix}_`);
const CallId = z.string().min(1).max(64);
const OutputText = z.strictObject({
  type: z.literal('output_text'),
  text: z.string(),
  annotations: z.array(z.unknown()).optional(),
});

const InputText = z
  .strictObject({ type: z.literal('input_text'), text: z.string() })
  .transform(({ text }) => ({ type: 'text' as const, text }));

/** What one agent writes to another. The scripted model encrypts nothing. */
const Sealed = z
  .strictObject({ type: z.literal('encrypted_content'), encrypted_content: z.string() })
  .transform(({ encrypted_content }) => ({ type: 'text' as const, text: encrypted_content }));

const Detail = z.enum(['low', 'high', 'auto', 'original']);
const Picture = z.strictObject({ type: z.literal('input_image'), image_url: ImageUrl, detail: Detail });
const asImage = ({ image_url }: { image_url: ImageSource }): { type: 'image'; source: ImageSource } => ({
  type: 'image',
  source: image_url,
});
const InputPart = z.union([InputText, Picture.transform(asImage)]);
/** A call's picture, unlike a message's, need not say its detail. */
const ResultPart = z.union([InputText, Picture.extend({ detail: Detail.nullish() }).transform(asImage)]);

const described = { name: Name.max(64), description: z.string().optional(), defer_loading: z.boolean().optional() };
const Callable = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('function'),
    ...described,
    parameters: Parameters,
    strict: z.literal(false, 'a strict schema can have no optional field'),
  }),
  z.strictObject({ type: z.literal('custom'), ...described, format: z.looseObject({ type: z.string() }).optional() }),
]);

const Tool = z.discriminatedUnion('type', [
  Callable,
  z.strictObject({ type: z.literal('namespace'), ...described, tools: z.array(Callable) }),
  z.strictObject({
    type: z.literal('tool_search'),
    execution: z.literal('client'),
    description: z.string(),
    parameters: Parameters,
  }),
]);
export type Tool = z.infer<typeof Tool>;

const Status = z.enum(['completed', 'incomplete']).optional();
const called = { call_id: CallId, name: Name, namespace: Name.optional() };
const answered = { call_id: CallId, output: z.union([z.string(), z.array(ResultPart)]) };
const searched = { call_id: CallId, status: Status, execution: z.literal('client') };

const Item = z.discriminatedUnion('type', [
  z.discriminatedUnion('role', [
    z.strictObject({
      type: z.literal('message'),
      role: z.literal('user'),
      id: idOf('msg').optional(),
      content: z.union([z.string(), z.array(InputPart).min(1)]),
    }),
    z.strictObject({
      type: z.literal('message'),
      role: z.literal('developer'),
      id: idOf('msg').optional(),
      content: z.union([z.string(), z.array(InputText).min(1)]),
    }),
    z.strictObject({
      type: z.literal('message'),
      role: z.literal('assistant'),
      id: idOf('msg').optional(),
      status: Status,
      phase: z.enum(['commentary', 'final_answer']).optional(),
      content: z.union([z.string(), z.array(OutputText)]),
    }),
  ]),
  z.strictObject({
    type: z.literal('reasoning'),
    id: idOf('rs'),
    summary: z.array(z.strictObject({ type: z.literal('summary_text'), text: z.string() })),
    content: z.null().optional(),
    encrypted_content: z.string('Items are not persisted when `store` is set to false'),
  }),
  z.strictObject({
    type: z.literal('function_call'),
    id: idOf('fc').optional(),
    status: Status,
    ...called,
    arguments: z.string(),
  }),
  z.strictObject({ type: z.literal('function_call_output'), id: idOf('fco').optional(), ...answered }),
  z.strictObject({
    type: z.literal('custom_tool_call'),
    id: idOf('ctc').optional(),
    status: Status,
    ...called,
    input: z.string(),
  }),
  z.strictObject({ type: z.literal('custom_tool_call_output'), id: idOf('ctco').optional(), ...answered }),
  z.strictObject({
    type: z.literal('tool_search_call'),
    id: idOf('tsc').optional(),
    ...searched,
    arguments: z.looseObject({}),
  }),
  z.strictObject({
    type: z.literal('tool_search_output'),
    id: idOf('tso').optional(),
    ...searched,
    tools: z.array(Tool),
  }),
  z.strictObject({
    type: z.literal('additional_tools'),
    id: idOf('at').optional(),
    role: z.literal('developer'),
    tools: z.array(Tool),
  }),
  z.strictObject({
    type: z.literal('agent_message'),
    id: idOf('amsg').optional(),
    author: z.string(),
    recipient: z.string(),
    content: z.array(z.union([InputText, Sealed])).min(1),
  }),
]);
export type Item = z.infer<typeof Item>;

export const ResponsesRequest = z.strictObject({
  model: z.string().min(1),
  max_output_tokens: z.int().min(16).max(MAX_OUTPUT_TOKENS).optional(),
  stream: z.boolean().optional(),
  store: z.literal(false, 'the scripted model stores nothing'),
  include: z.array(z.literal('reasoning.encrypted_content')).optional(),
  reasoning: z
    .strictObject({
      effort: z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']).optional(),
      summary: z.enum(['auto', 'concise', 'detailed']).optional(),
      context: z.enum(['auto', 'current_turn', 'all_turns']).optional(),
    })
    .optional(),
  prompt_cache_key: z.string().max(64).optional(),
  instructions: z.string().optional(),
  tools: z.array(Tool).min(1).optional(),
  tool_choice: z.enum(['auto', 'none']).optional(),
  parallel_tool_calls: z.boolean().optional(),
  text: z
    .strictObject({ verbosity: z.enum(['low', 'medium', 'high']).optional(), format: z.looseObject({}).optional() })
    .optional(),
  client_metadata: z.record(z.string(), z.string()).optional(),
  input: z.array(Item).min(1),
});
export type ResponsesRequest = z.infer<typeof ResponsesRequest>;

/** It needs no state, so it outlives a restart. */
export const encrypted = (model: string, id: string): string => digest('reasoning', model, id);

/** The items of one response have ids that differ only in their prefix and their last part. A client's own have no such part. */
const responseOf = (item: Item | undefined): string | undefined =>
  item && 'id' in item ? /^\w+?_(\w+)_\d+$/.exec(item.id ?? '')?.[1] : undefined;

export const isLoneReasoning = (item: Item, at: number, input: readonly Item[]): boolean =>
  item.type === 'reasoning' && responseOf(input[at + 1]) !== responseOf(item);

function faultOf(item: Item, at: number, input: readonly Item[]): string | undefined {
  if (isLoneReasoning(item, at, input)) return 'was provided without its required following item';
  if ('status' in item && item.status === 'incomplete') return 'is incomplete';
  if (item.type === 'function_call' && !Arguments.safeParse(item.arguments).success)
    return 'has invalid tool call arguments';
  const parts = item.type === 'message' && item.role === 'assistant' && Array.isArray(item.content) ? item.content : [];
  return parts.some((part) => !part.annotations) ? 'has no annotations' : undefined;
}

export function checkItems({ model, input, client_metadata }: ResponsesRequest): void {
  input.forEach((item, at) => {
    const refuse = (fault: string): never => {
      throw new Rejection(`Item ${at} of type '${item.type}' ${fault}.`);
    };
    // Only Codex sends metadata, and it also sends back the part that it got of a broken reply.
    const fault = !client_metadata && faultOf(item, at, input);
    if (fault) refuse(fault);
    const response = responseOf(item);
    if (!response) return;
    if (item.type !== 'reasoning') {
      return responseOf(input[at - 1]) === response || refuse("was provided without its required 'reasoning' item");
    }
    if (item.encrypted_content === encrypted(model, item.id)) return;
    throw new Rejection(`The encrypted content for item ${item.id} could not be verified.`, 400, {
      errorCode: 'invalid_encrypted_content',
    });
  });
}
