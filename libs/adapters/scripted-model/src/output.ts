import { sign } from './history';
import { BYTES_PER_TOKEN, countTokens, digest } from './prompt';
import type { Answer, Turn } from './script';

/** A block as it is generated. `text` is its thinking, its text or its input's JSON. */
export type OutputBlock = { text: string; cut?: true } & (
  { type: 'thinking'; signature: string } | { type: 'text' } | { type: 'tool_use'; id: string; name: string }
);

export interface Output {
  blocks: OutputBlock[];
  stopReason: string;
  tokens: number;
  signed: boolean;
}

function cut(block: OutputBlock, bytes: number): OutputBlock {
  const { read } = new TextEncoder().encodeInto(block.text, new Uint8Array(bytes));
  return { ...block, text: block.text.slice(0, read), cut: true };
}

function draft({ thinking = '', text, calls = [], cutInsideCall }: Answer, seed: Seed): OutputBlock[] {
  if (cutInsideCall && calls.length === 0) throw new Error('cutInsideCall needs a call');
  return [
    { type: 'thinking', text: thinking, signature: sign(seed.promptHash, thinking) },
    ...(text === undefined ? [] : [{ type: 'text', text } as const]),
    ...calls.map(({ name, input, json }, at) => {
      const id = `toolu_${digest(seed.promptHash, seed.turn.index, at).slice(0, 24)}`;
      const takesText = seed.turn.body.tools.some((tool) => tool.name === name && tool.input_schema.type === 'string');
      const written = takesText && typeof input === 'string' ? input : JSON.stringify(input ?? {});
      const block: OutputBlock = { type: 'tool_use', id, name, text: json ?? written };
      return cutInsideCall && at === calls.length - 1 ? cut(block, Buffer.byteLength(block.text) >> 1) : block;
    }),
  ];
}

interface Seed {
  turn: Turn;
  promptHash: string;
  contextTokens: number;
}

/** Generates an answer until it ends or reaches `max_tokens` or the end of the context window. */
export function generate(answer: Answer, seed: Seed): Output {
  const { maxTokens, promptTokens } = seed.turn;
  const room = Math.min(maxTokens, seed.contextTokens - promptTokens);
  const blocks: OutputBlock[] = [];
  let tokens = 0;

  for (const block of draft(answer, seed)) {
    const size = countTokens(block.text);
    if (tokens + size > room) {
      if (tokens < room) blocks.push(cut(block, (room - tokens) * BYTES_PER_TOKEN));
      const stopReason = room === maxTokens ? 'max_tokens' : 'model_context_window_exceeded';
      return { blocks, stopReason, tokens: room, signed: block.type !== 'thinking' };
    }
    blocks.push(block);
    tokens += size;
  }

  const usualStop = answer.cutInsideCall ? 'max_tokens' : answer.calls?.length ? 'tool_use' : 'end_turn';
  return {
    blocks,
    stopReason: answer.stopReason ?? usualStop,
    tokens: Math.min(answer.outputTokens ?? Math.max(tokens, 1), maxTokens),
    signed: true,
  };
}
