import type { Billed } from '../api';
import { callIdOf } from '../chat/chunks';
import { pieces, type StreamEvent } from '../events';
import type { Output, OutputBlock } from '../output';
import type { MessagesRequest } from '../request';
import { encrypted, type ResponsesRequest } from './request';

/** For each kind of item, the event that streams it, and how it differs before that. */
const STREAMED = {
  reasoning: ['response.reasoning_summary_text.delta', { summary: [], encrypted_content: undefined }],
  message: ['response.output_text.delta', { status: 'in_progress', content: [] }],
  function_call: ['response.function_call_arguments.delta', { status: 'in_progress', arguments: '' }],
  custom_tool_call: ['response.custom_tool_call_input.delta', { status: 'in_progress', input: '' }],
  tool_search_call: [undefined, { status: 'in_progress', arguments: {} }],
} as const;

type OutputItem = { type: keyof typeof STREAMED; id: string } & Record<string, unknown>;

function callItem(
  block: Extract<OutputBlock, { type: 'tool_use' }>,
  id: string,
  { tools }: MessagesRequest,
): OutputItem {
  const [name, namespace] = block.name.split('.').reverse();
  const common = { status: block.cut ? 'incomplete' : 'completed', call_id: callIdOf(block) };
  if (tools.some((tool) => tool.name === block.name && tool.input_schema.type === 'string')) {
    return { type: 'custom_tool_call', id: `ctc_${id}`, ...common, name, namespace, input: block.text };
  }
  if (block.name === 'tool_search' && !block.cut) {
    return {
      type: 'tool_search_call',
      id: `tsc_${id}`,
      ...common,
      execution: 'client',
      arguments: JSON.parse(block.text),
    };
  }
  return { type: 'function_call', id: `fc_${id}`, ...common, name, namespace, arguments: block.text };
}

export function itemsOf(
  { blocks, stopReason }: Output,
  response: string,
  sent: ResponsesRequest,
  body: MessagesRequest,
): OutputItem[] {
  return blocks.map((block, at) => {
    const [id, status, { text }] = [`${response}_${at}`, block.cut ? 'incomplete' : 'completed', block];
    if (block.type === 'thinking') {
      const summary = text && sent.reasoning?.summary ? [{ type: 'summary_text', text }] : [];
      return { type: 'reasoning', id: `rs_${id}`, summary, encrypted_content: encrypted(sent.model, `rs_${id}`) };
    }
    if (block.type === 'tool_use') return callItem(block, id, body);
    const part =
      stopReason === 'refusal' ? { type: 'refusal', refusal: text } : { type: 'output_text', text, annotations: [] };
    const phase = at < blocks.length - 1 ? 'commentary' : 'final_answer';
    return { type: 'message', id: `msg_${id}`, status, role: 'assistant', phase, content: [part] };
  });
}

interface Response {
  status: string;
  output: OutputItem[];
  [field: string]: unknown;
}

export function responseOf(
  { blocks, stopReason }: Output,
  head: object,
  items: OutputItem[],
  billed: Billed,
): Response {
  const isFiltered = stopReason === 'refusal' && !blocks.some(({ type }) => type === 'text');
  const isCut = stopReason === 'max_tokens' || stopReason === 'model_context_window_exceeded';
  const reason = isFiltered ? 'content_filter' : isCut && 'max_output_tokens';
  const status = reason ? 'incomplete' : 'completed';
  const {
    cache_read_input_tokens: cached_tokens,
    cache_creation_input_tokens: cache_write_tokens,
    output_tokens,
  } = billed;
  const input_tokens = billed.input_tokens + cached_tokens + cache_write_tokens;
  const usage = {
    input_tokens,
    input_tokens_details: { cached_tokens, cache_write_tokens },
    output_tokens,
    total_tokens: input_tokens + output_tokens,
  };
  return { ...head, status, error: null, incomplete_details: reason ? { reason } : null, output: items, usage };
}

export function streamEvents({ blocks }: Output, response: Response): StreamEvent[] {
  const begun = { ...response, status: 'in_progress', incomplete_details: null, output: [], usage: null };
  return [
    { type: 'response.created', response: begun },
    ...response.output.flatMap((item, output_index) => {
      const [type, empty] = STREAMED[item.type];
      const part = item.type === 'reasoning' ? { summary_index: 0 } : item.type === 'message' && { content_index: 0 };
      const deltas = pieces(blocks[output_index]?.text ?? '');
      return [
        { type: 'response.output_item.added', output_index, item: { ...item, ...empty } },
        ...(type ? deltas.map((delta) => ({ type, output_index, item_id: item.id, ...part, delta })) : []),
        { type: 'response.output_item.done', output_index, item },
      ];
    }),
    { type: `response.${response.status}`, response },
  ].map((event, sequence_number) => ({ ...event, sequence_number }));
}
