import { z } from 'zod';
import { ImageUrl } from '../image';
import { Rejection } from '../rejection';
import {
  MAX_OUTPUT_TOKENS,
  checkBody,
  parseJson,
  type Block,
  type MessagesRequest,
  type RequestMessage,
} from '../request';
import type { Quirks } from './quirks';

export const Name = z.string().regex(/^[\w-]+$/);
const CallId = z.string().min(1).max(40);
const Content = z.string().regex(/\S/, 'content must not be empty');
const JsonObject = z.record(z.string(), z.unknown());
const Limit = z.int().min(1).max(MAX_OUTPUT_TOKENS).optional();

/** Ollama and the chat templates parse them. */
export const Arguments = z.string().refine((text) => {
  try {
    return JsonObject.safeParse(parseJson(text)).success;
  } catch {
    return false;
  }
}, 'invalid tool call arguments');

const Call = z.strictObject({
  id: CallId,
  type: z.literal('function'),
  function: z.strictObject({ name: Name, arguments: Arguments }),
  extra_content: z.strictObject({ google: z.strictObject({ thought_signature: z.string() }) }).optional(),
});

const Part = z.union([
  z.strictObject({ type: z.literal('text'), text: Content }),
  z
    .strictObject({ type: z.literal('image_url'), image_url: z.strictObject({ url: ImageUrl }) })
    .transform(({ image_url }) => ({ type: 'image' as const, source: image_url.url })),
]);

const ChatMessage = z.discriminatedUnion('role', [
  z.strictObject({ role: z.literal('system'), content: Content }),
  z.strictObject({ role: z.literal('user'), content: z.union([Content, z.array(Part).min(1)]) }),
  z.strictObject({ role: z.literal('tool'), tool_call_id: CallId, content: Content }),
  z
    .strictObject({
      role: z.literal('assistant'),
      content: z.string(),
      reasoning: z.string().optional(),
      reasoning_content: z.string().optional(),
      reasoning_details: z
        .array(z.looseObject({ text: z.string().optional(), signature: z.string().optional() }))
        .optional(),
      tool_calls: z.array(Call).min(1).optional(),
    })
    .refine(({ content, tool_calls }) => content || tool_calls, 'an assistant message needs content or tool_calls'),
]);
type ChatMessage = z.infer<typeof ChatMessage>;

export const Parameters = JsonObject.refine(
  (schema) => schema.type === 'object' && !['oneOf', 'anyOf', 'allOf', 'enum', 'not'].some((word) => word in schema),
  "schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level",
).refine((schema) => 'properties' in schema, 'object schema missing properties');

const Tool = z.strictObject({
  type: z.literal('function'),
  function: z.strictObject({ name: Name.max(64), description: z.string().optional(), parameters: Parameters }),
});

const ChatRequest = z.strictObject({
  model: z.string().min(1),
  max_tokens: Limit,
  max_completion_tokens: Limit,
  reasoning_effort: z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']).optional(),
  stream: z.literal(true, 'the scripted model only streams'),
  stream_options: z.strictObject({ include_usage: z.boolean() }).optional(),
  tools: z.array(Tool).min(1).max(128).optional(),
  messages: z.array(ChatMessage).min(1),
});
export type ChatRequest = z.infer<typeof ChatRequest>;

/** The order that the strictest chat templates ask for. Calls and results are paired as in the Messages API. */
function checkRoles(messages: readonly ChatMessage[], { reasoning }: Quirks): void {
  messages.forEach((message, at) => {
    const refuse = (why: string): never => {
      throw new Rejection(`messages.${at}: ${why}`);
    };
    if (message.role === 'system' && at > 0) refuse('the system message must be at the beginning');
    if (message.role !== 'tool' && message.role === messages[at - 1]?.role) refuse('roles must alternate');
    if (message.role !== 'assistant') return;
    if (at === messages.length - 1) refuse('the last message must be from the user or a tool');
    const foreign = (['reasoning', 'reasoning_content'] as const).find((name) => name in message && name !== reasoning);
    if (foreign) refuse(`unknown field ${foreign}`);
  });
}

export function parseChatRequest(text: string, quirks: Quirks): ChatRequest {
  const request = checkBody(ChatRequest, parseJson(text));
  if (request.max_tokens && quirks.limit === 'max_completion_tokens') {
    throw new Rejection(
      "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    );
  }
  if (/^gpt-(5\.[6-9]|[6-9])/.test(request.model) && request.tools && request.reasoning_effort !== 'none') {
    throw new Rejection(
      `Function tools with reasoning_effort are not supported for ${request.model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`,
    );
  }
  checkRoles(request.messages, quirks);
  return request;
}

const ERROR_MARK = '[error] ';

export const textBlocks = (text: string): { type: 'text'; text: string }[] => (text ? [{ type: 'text', text }] : []);

export function resultBlock(tool_use_id: string, output: string): Extract<Block, { type: 'tool_result' }> {
  const is_error = output.startsWith(ERROR_MARK);
  return {
    type: 'tool_result',
    tool_use_id,
    content: textBlocks(output.slice(is_error ? ERROR_MARK.length : 0)),
    is_error,
  };
}

function neutralMessage(message: ChatMessage): RequestMessage {
  if (message.role === 'tool') return { role: 'user', content: [resultBlock(message.tool_call_id, message.content)] };
  if (message.role !== 'assistant')
    return {
      role: 'user',
      content: typeof message.content === 'string' ? textBlocks(message.content) : message.content,
    };
  const thinking = message.reasoning ?? message.reasoning_content;
  const calls = (message.tool_calls ?? []).map(({ id, function: { name, arguments: json } }) => ({
    type: 'tool_use' as const,
    id,
    name,
    input: JsonObject.parse(JSON.parse(json)),
  }));
  const thoughts = thinking ? [{ type: 'thinking', thinking, signature: '' } as const] : [];
  return { role: 'assistant', content: [...thoughts, ...textBlocks(message.content), ...calls] };
}

/** In the form of the Messages API, so that one script serves both. The cache needs no marks. */
export function neutralRequest(request: ChatRequest, { limit }: Quirks): MessagesRequest {
  const { model, max_tokens, max_completion_tokens, tools = [], messages } = request;
  return {
    model,
    max_tokens: (limit === 'max_tokens' ? max_tokens : (max_completion_tokens ?? max_tokens)) ?? MAX_OUTPUT_TOKENS,
    stream: true,
    system: messages.flatMap(({ role, content }) => (role === 'system' ? [{ type: 'text', text: content }] : [])),
    tools: tools.map(({ function: { parameters, ...tool } }) => ({ ...tool, input_schema: parameters })),
    messages: messages.filter(({ role }) => role !== 'system').map(neutralMessage),
    cache_control: { type: 'ephemeral' },
  };
}
