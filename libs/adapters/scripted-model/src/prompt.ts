import { createHash } from 'node:crypto';
import { imageTokens, type ImageSource } from './image';
import type { Block, MessagesRequest } from './request';

export const BYTES_PER_TOKEN = 3;

export const countTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

export const digest = (...parts: unknown[]): string => createHash('sha256').update(JSON.stringify(parts)).digest('hex');

/** The prompt from its start to the end of one block. */
export interface Prefix {
  hash: string;
  tokens: number;
  /** The lifetime that is asked for here, if any is. */
  breakpoint: '5m' | '1h' | undefined;
}

export interface CountedPrompt {
  /** One for each tool, system block and message block, in that order. */
  prefixes: Prefix[];
  /** The hash of all that precedes each block of a message. */
  before: Map<Block, string>;
  hash: string;
  tokens: number;
}

/** What the model reads in a block. */
export function textOf(block: Block): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'image':
      return '[image]';
    case 'thinking':
      return block.thinking;
    case 'tool_use':
      return JSON.stringify(block.input);
    case 'tool_result':
      return block.content.map(textOf).join('\n');
    case 'tool_reference':
      return block.tool_name;
    case 'tool_addition':
    case 'tool_removal':
      return JSON.stringify(block.tool);
  }
}

const lifetimeOf = (control: unknown): Prefix['breakpoint'] =>
  control ? ((control as { ttl?: '1h' }).ttl ?? '5m') : undefined;

export const imagesIn = (blocks: readonly Block[]): ImageSource[] =>
  blocks.flatMap((block) =>
    block.type === 'image' ? [block.source] : block.type === 'tool_result' ? imagesIn(block.content) : [],
  );

/** Claude Code's note to the API, which the model never sees. */
const BILLING_NOTE = 'x-anthropic-billing-header:';

export const shownSystem = ({ system }: MessagesRequest): MessagesRequest['system'] =>
  system.filter(({ text }) => !text.startsWith(BILLING_NOTE));

/** Hashes are chained, so the work is linear in the request's size. */
export function readPrompt(request: MessagesRequest): CountedPrompt {
  const prompt: CountedPrompt = { prefixes: [], before: new Map(), hash: '', tokens: 0 };
  const append = (role: string, part: Record<string, unknown>, text: string): void => {
    const { cache_control, ...content } = part;
    prompt.hash = digest(prompt.hash, role, content);
    prompt.tokens += countTokens(text);
    prompt.prefixes.push({ hash: prompt.hash, tokens: prompt.tokens, breakpoint: lifetimeOf(cache_control) });
  };

  // A deferred tool is no part of the prefix, so one can be added later.
  for (const tool of request.tools.filter(({ defer_loading }) => !defer_loading)) {
    append('tool', tool, JSON.stringify([tool.name, tool.description, tool.input_schema]));
  }
  for (const block of shownSystem(request)) append('system', block, block.text);
  for (const { role, content } of request.messages) {
    for (const block of content) {
      prompt.before.set(block, prompt.hash);
      for (const image of imagesIn([block])) prompt.tokens += imageTokens(image);
      append(role, block, textOf(block));
    }
  }

  const last = prompt.prefixes.at(-1);
  if (last && request.cache_control) last.breakpoint = lifetimeOf(request.cache_control);
  return prompt;
}
