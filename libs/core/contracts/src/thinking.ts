import { z } from 'zod';
import type { ReplyBlock } from './model';

const Texts = z.array(z.object({ text: z.string().nullish(), summary: z.string().nullish() }));
const joined = (parts?: z.infer<typeof Texts> | null): string =>
  (parts ?? []).flatMap(({ text, summary }) => text || summary || []).join('\n\n');

/** Where the Messages API, the Responses API and the servers of Chat Completions put what a person can read. */
const Readable = z.object({
  thinking: z.string().nullish(),
  summary: Texts.nullish(),
  content: Texts.nullish(),
  reasoning: z.string().nullish(),
  reasoning_content: z.string().nullish(),
  reasoning_details: Texts.nullish(),
});

function readable(block: unknown): string {
  const { thinking, summary, content, reasoning, reasoning_content, reasoning_details } =
    Readable.safeParse(block).data ?? {};
  return thinking || joined(summary) || joined(content) || reasoning || reasoning_content || joined(reasoning_details);
}

/** The model's thinking, or its provider's summary of it. */
export const thinkingOf = (blocks: readonly ReplyBlock[]): string =>
  blocks.flatMap((each) => (each.type === 'opaque' && readable(each.block)) || []).join('\n\n');
