import type { InputUsage } from './cache';
import type { Output, OutputBlock } from './output';

const DELTAS_PER_BLOCK = 3;

export type StreamEvent = { type: string } & Record<string, unknown>;

export function pieces(text: string): string[] {
  const characters = Array.from(text);
  const size = Math.ceil(characters.length / DELTAS_PER_BLOCK);
  return Array.from({ length: DELTAS_PER_BLOCK }, (_, n) => characters.slice(n * size, (n + 1) * size).join('')).filter(
    Boolean,
  );
}

function startAndDeltas(block: OutputBlock): [start: object, ...deltas: object[]] {
  const parts = pieces(block.text);
  switch (block.type) {
    case 'thinking':
      return [
        { type: 'thinking', thinking: '', signature: '' },
        ...parts.map((thinking) => ({ type: 'thinking_delta', thinking })),
        ...(block.cut ? [] : [{ type: 'signature_delta', signature: block.signature }]),
      ];
    case 'text':
      return [{ type: 'text', text: '', citations: null }, ...parts.map((text) => ({ type: 'text_delta', text }))];
    case 'tool_use':
      return [
        { type: 'tool_use', id: block.id, name: block.name, input: {}, caller: { type: 'direct' } },
        // An empty input comes as no JSON at all.
        ...['', ...(block.text === '{}' ? [] : parts)].map((partial_json) => ({
          type: 'input_json_delta',
          partial_json,
        })),
      ];
  }
}

function blockEvents(block: OutputBlock, index: number): StreamEvent[] {
  const [content_block, ...deltas] = startAndDeltas(block);
  return [
    { type: 'content_block_start', index, content_block },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
}

function wholeBlock(block: OutputBlock): object {
  const [start] = startAndDeltas(block);
  if (block.type === 'thinking') return { ...start, thinking: block.text, signature: block.cut ? '' : block.signature };
  if (block.type === 'text') return { ...start, text: block.text };
  return block.cut ? start : { ...start, input: JSON.parse(block.text) as unknown };
}

function opened(id: string, model: string, counts: InputUsage, output_tokens: number): object {
  const { for_an_hour = 0, ...input } = counts;
  const cache_creation = {
    ephemeral_5m_input_tokens: input.cache_creation_input_tokens - for_an_hour,
    ephemeral_1h_input_tokens: for_an_hour,
  };
  const open = { stop_reason: null, stop_sequence: null, stop_details: null };
  const usage = { ...input, cache_creation, output_tokens };
  return { id, type: 'message', role: 'assistant', model, content: [], ...open, usage };
}

const stopOf = ({ stopReason }: Output): object => ({
  stop_reason: stopReason,
  stop_sequence: null,
  stop_details: stopReason === 'refusal' ? { type: 'refusal', category: null, explanation: null } : null,
});

export const wholeMessage = (id: string, model: string, counts: InputUsage, output: Output): object => ({
  ...opened(id, model, counts, output.tokens),
  content: output.blocks.map(wholeBlock),
  ...stopOf(output),
});

export function streamEvents(id: string, model: string, counts: InputUsage, output: Output): StreamEvent[] {
  const usage = { ...counts, for_an_hour: undefined, output_tokens: output.tokens };
  return [
    { type: 'message_start', message: opened(id, model, counts, Math.min(1, output.tokens)) },
    { type: 'ping' },
    ...output.blocks.flatMap(blockEvents),
    { type: 'message_delta', delta: stopOf(output), usage },
    { type: 'message_stop' },
  ];
}

export const encodeEvent = (event: StreamEvent): string => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
