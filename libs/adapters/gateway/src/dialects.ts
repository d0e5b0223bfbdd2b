import type { IncomingHttpHeaders } from 'node:http';
import type { AgentApi, ToolResult } from '@zombie/contracts';
import { z } from 'zod';

// All that the gateway lets through is listed here. Whatever is not could run at the provider, refer to content that
// the request does not hold, or change the price.

export type CallResult = ToolResult & { call_id: string };

export interface AgentError {
  status: number;
  message: string;
  isOverflow?: boolean;
}

/** What the gateway knows of one API. */
export interface Dialect {
  path: string;
  fields: readonly string[];
  /** Every `type` in a request: of tools, blocks, sources and settings. */
  types: readonly string[];
  /** Without their dates. Others are left out of the request. */
  betas: readonly string[];
  headers: RegExp;
  /** The shortest reply that the API takes a limit for. */
  leastOutput: number;
  /** The status of an error after which its agents do not try again. */
  finalStatus: number;
  isSubagent(headers: IncomingHttpHeaders): boolean;
  resultsIn(item: unknown): CallResult[];
  errorBody(error: AgentError): object;
  /** The same, for a stream that has begun. */
  errorEvent(error: AgentError): { type: string };
}

const words = (text: string): string[] => text.trim().split(/\s+/);

const Content = z
  .union([z.string(), z.array(z.object({ type: z.string(), text: z.string().optional() }))])
  .catch('')
  .transform((content) =>
    typeof content === 'string' ? content : content.map(({ type, text }) => text ?? `[${type}]`).join('\n'),
  );

const Blocks = z.object({ content: z.array(z.unknown()) });
const ResultBlock = z.object({ tool_use_id: z.string(), content: Content, is_error: z.boolean().catch(false) });
const ResultItem = z.object({ type: z.string().endsWith('_output'), call_id: z.string(), output: Content });

const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  402: 'billing_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

const errorOf = ({ status, message, isOverflow }: AgentError): object => ({
  type: ERROR_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error'),
  message,
  ...(isOverflow && { code: 'context_length_exceeded' }),
});

const messages: Dialect = {
  path: '/v1/messages',
  fields: words(`model messages max_tokens stream system tools tool_choice thinking output_config output_format metadata
    context_management cache_control stop_sequences temperature top_p top_k service_tier speed`),
  types: words(`text image document content base64 tool_use tool_result thinking redacted_thinking direct custom
    tool_reference tool_definition tool_addition tool_removal ephemeral adaptive enabled disabled auto any tool none
    json_schema clear_thinking_20251015 thinking_turns all tokens`),
  betas: words(`claude-code interleaved-thinking context-management per-turn-control mid-conversation-tool-changes
    mid-conversation-system mid-conversation-output-config thinking-token-count thinking-display-updates
    thinking-binding-controls redact-thinking advanced-tool-use inline-tools effort task-budgets structured-outputs
    fine-grained-tool-streaming token-efficient-tools extended-cache-ttl prompt-caching-scope`),
  headers: /^(accept|anthropic-version|user-agent|x-app|x-claude-code-(session|agent|parent-agent)-id)$/,
  leastOutput: 1,
  finalStatus: 402,
  isSubagent: (headers) => 'x-claude-code-agent-id' in headers,
  resultsIn: (item) =>
    (Blocks.safeParse(item).data?.content ?? []).flatMap((block) => {
      const result = ResultBlock.safeParse(block).data;
      return result ? { call_id: result.tool_use_id, text: result.content, is_error: result.is_error } : [];
    }),
  errorBody: (error) => ({ type: 'error', error: errorOf(error) }),
  errorEvent: (error) => ({ type: 'error', error: errorOf(error) }),
};

const responses: Dialect = {
  path: '/v1/responses',
  fields: words(`model input max_output_tokens stream stream_options instructions tools tool_choice parallel_tool_calls
    reasoning text include store truncation temperature top_p prompt_cache_key prompt_cache_retention service_tier
    metadata client_metadata safety_identifier user`),
  types:
    words(`message agent_message input_text output_text refusal input_image encrypted_content reasoning summary_text
    reasoning_text function function_call function_call_output custom custom_tool_call custom_tool_call_output namespace
    additional_tools tool_search tool_search_call tool_search_output configuration_update grammar text json_schema
    json_object allowed_tools`),
  betas: [],
  headers:
    /^(accept|user-agent|originator|(session|thread|x-client-request)-id|x-openai-(subagent|internal-codex-responses-lite)|x-codex-(window-id|parent-thread-id|turn-metadata|exclude(-stream-fields)?))$/,
  leastOutput: 16,
  finalStatus: 400,
  isSubagent: (headers) => 'x-codex-parent-thread-id' in headers,
  resultsIn(item) {
    const result = ResultItem.safeParse(item).data;
    return result ? [{ call_id: result.call_id, text: result.output, is_error: false }] : [];
  },
  errorBody: (error) => ({ error: errorOf(error) }),
  errorEvent: (error) => ({ type: 'response.failed', response: { status: 'failed', error: errorOf(error) } }),
};

export const DIALECTS: Record<AgentApi, Dialect> = { messages, responses };

/** The only values that these keys may have, wherever they stand. */
export const ONLY = new Map<string, readonly unknown[]>([
  ['service_tier', ['auto', 'default', 'standard_only']],
  ['speed', ['standard']],
  ['mode', ['standard']],
  ['ttl', ['5m', '1h']],
  ['prompt_cache_retention', ['in_memory']],
  ['execution', ['client']],
  ['file_id', []],
  ['file_url', []],
]);

/** What a model or a user wrote, where no key means anything to the provider. */
export const FREE_FORM = new Set(
  words('input input_schema input_examples parameters output_schema schema arguments metadata client_metadata'),
);
