import { z } from 'zod';
import type { PictureBlock } from './picture';

const Tokens = z.int().nonnegative();
const Price = z.number().nonnegative();

/** Dollars per million tokens. */
export const Prices = z.object({
  input: Price,
  output: Price,
  cache_read: Price,
  cache_write: Price,
  /** Without it, a prompt is never cached for an hour. */
  cache_write_1h: Price.optional(),
});
export type Prices = z.infer<typeof Prices>;

export const MaxTokensField = z.enum(['max_tokens', 'max_completion_tokens']);
export type MaxTokensField = z.infer<typeof MaxTokensField>;

export const Effort = z.enum(['none', 'low', 'medium', 'high', 'xhigh', 'max']);
export type Effort = z.infer<typeof Effort>;

export const OpenAiApi = z.enum(['responses', 'chat']);

/** How a model is asked. A log has these, so that its requests can be rebuilt from it alone. */
const RequestSettings = z.object({
  /** What an OpenAI-compatible server calls the limit on a reply. */
  max_tokens_field: MaxTokensField.optional(),
  /** Which of OpenAI's APIs. Without it, Chat Completions. */
  api: OpenAiApi.optional(),
  effort: Effort.optional(),
  /** Ask for a summary of its thinking. */
  thinking_summary: z.boolean().optional(),
  /** Without it, a prompt is cached for five minutes. */
  cache_ttl: z.literal('1h').optional(),
});
export type RequestSettings = z.infer<typeof RequestSettings>;

export const settingsOf = (model: ModelSpec): RequestSettings => RequestSettings.parse(model);

const OneModel = z.object({
  id: z.string().min(1),
  context_tokens: z.int().positive(),
  max_output_tokens: z.int().positive(),
  prices: Prices,
  /** A prompt of more than `above_tokens` has the whole request charged at these prices. */
  long_context: z.object({ above_tokens: z.int().positive(), prices: Prices }).optional(),
  /** It can see pictures. */
  vision: z.boolean().optional(),
  /** The levels of effort that it takes. */
  efforts: z.array(Effort).optional(),
  ...RequestSettings.shape,
});

export const ModelSpec = OneModel.extend({
  /** The model that takes over when this one refuses or is down. */
  fallback: OneModel.optional(),
});
export type ModelSpec = z.infer<typeof ModelSpec>;

/** `input_tokens` leaves out the cached ones; the prompt's size is the sum of the three. */
export const Usage = z.object({
  input_tokens: Tokens,
  cache_read_tokens: Tokens,
  cache_write_tokens: Tokens,
  /** The part of `cache_write_tokens` that is kept for an hour. */
  cache_write_1h_tokens: Tokens.optional(),
  output_tokens: Tokens,
});
export type Usage = z.infer<typeof Usage>;

const TextBlock = z.object({ type: z.literal('text'), text: z.string() });

export const ToolCall = z.object({
  type: z.literal('tool_call'),
  id: z.string(),
  name: z.string(),
  input: z.unknown(),
});
export type ToolCall = z.infer<typeof ToolCall>;

/** A block that only its provider understands, such as thinking. It goes back exactly as it came. */
const OpaqueBlock = z.object({
  type: z.literal('opaque'),
  provider: z.string(),
  block: z.unknown(),
  /** Who wrote it, in a conversation that two models share. */
  model: z.string().optional(),
});

export const ReplyBlock = z.discriminatedUnion('type', [TextBlock, ToolCall, OpaqueBlock]);
export type ReplyBlock = z.infer<typeof ReplyBlock>;

/** A call as it travels between services. The tool's own schema checks it where it arrives. */
export const RawCall = ToolCall.pick({ name: true, input: true });
export type RawCall = z.infer<typeof RawCall>;

export const ToolResult = z.object({ text: z.string(), is_error: z.boolean() });
export type ToolResult = z.infer<typeof ToolResult>;

/** A part of what a model is shown of a call's result. */
export type ResultBlock = z.infer<typeof TextBlock> | PictureBlock;

export type UserBlock =
  ResultBlock | { type: 'tool_result'; call_id: string; content: readonly ResultBlock[]; is_error: boolean };

/** The words in some blocks, without calls and thinking. */
export const textOf = (blocks: readonly (ReplyBlock | ResultBlock)[]): string =>
  blocks.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');

export type Message =
  { role: 'user'; blocks: readonly UserBlock[] } | { role: 'assistant'; blocks: readonly ReplyBlock[] };

export const ToolDefinition = z.object({
  name: z.string(),
  description: z.string(),
  input_schema: z.record(z.string(), z.unknown()),
});
export type ToolDefinition = z.infer<typeof ToolDefinition>;

export interface ModelRequest extends RequestSettings {
  model: string;
  system: string;
  tools: readonly ToolDefinition[];
  messages: readonly Message[];
  max_tokens: number;
}

export const ModelReply = z.object({
  blocks: z.array(ReplyBlock).describe('Text, tool calls, and blocks that only the provider understands.'),
  stop: z
    .enum(['finished', 'tool_calls', 'truncated', 'overflow', 'paused', 'refused', 'malformed'])
    .describe('Why the reply ended.'),
  provider_stop: z.string().describe("The provider's own word for that."),
  stop_details: z.unknown().optional().describe('What else the provider said of it.'),
  usage: Usage.describe('Tokens. `input_tokens` leaves out the cached ones.'),
  estimated: z.literal(true).optional().describe('No usage came, so the cost is the worst case.'),
});
export type ModelReply = z.infer<typeof ModelReply>;

/** What is wrong with a provider, whatever it is asked. `account`: the key, the credit or a spend limit. */
export const Trouble = z.enum(['account', 'rate_limit', 'overload', 'server_error', 'unreachable']);
export type Trouble = z.infer<typeof Trouble>;

/** Why a run waits for its provider. `message` has the provider's words and the fix. */
export const Outage = z.object({
  trouble: Trouble.describe('`account` is the key, the credit or a spend limit.'),
  message: z.string().describe("The provider's words, and the fix."),
  since: z.iso.datetime().describe('When the wait began.'),
});
export type Outage = z.infer<typeof Outage>;

export const describeOutage = ({ model, since, message }: Outage & { model: string | null }): string =>
  `Runs have waited for ${model} since ${since.slice(0, 16).replace('T', ' ')} UTC, and go on when it answers. ${message}`;

export const ModelFailure = z.object({
  cause: z.enum(['transient', 'permanent', 'overflow']).describe('`overflow` is a prompt that is too long.'),
  trouble: Trouble.optional().describe('Set when the request is not at fault.'),
  message: z.string().describe('What went wrong.'),
  status: z.int().optional().describe('The HTTP status.'),
  retry_after_ms: z.int().nonnegative().optional().describe('The pause that the provider asked for.'),
  maybe_billed: z
    .boolean()
    .describe(
      'False only when it is certain that the provider did no billable work: it refused, or was never reached.',
    ),
  usage: Usage.optional().describe('What the provider reported for a reply that cannot be used.'),
});
export type ModelFailure = z.infer<typeof ModelFailure>;

export type ModelOutcome = { reply: ModelReply } | { failure: ModelFailure };

/** Anthropic's Messages API, or OpenAI's Responses API. */
export const AgentApi = z.enum(['messages', 'responses']);
export type AgentApi = z.infer<typeof AgentApi>;

/** An outside agent's request as it leaves. `model` has the provider's prefix. */
export interface RelayedCall {
  model: string;
  body: Uint8Array;
  headers: Readonly<Record<string, string>>;
  isStreamed: boolean;
  maxTokens: number;
  asksForAnHour: boolean;
}

/** Makes one attempt and never throws. `pass` gets the reply as the provider wrote it, and nothing of an error. */
export type Relay = (call: RelayedCall, pass: (text: string) => void, signal: AbortSignal) => Promise<ModelOutcome>;

/** Makes exactly one attempt and never throws. Retries belong to the run, which records each. */
export interface ModelProvider {
  send(request: ModelRequest, signal: AbortSignal): Promise<ModelOutcome>;
  /** For an outside agent's request. Not every provider takes one. */
  relay?: Relay;
  /** Why it cannot call this model, if it cannot. */
  problemWith?(model: string): string | undefined;
}
