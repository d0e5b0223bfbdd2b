import { z } from 'zod';

// Only the blocks that the runtime may send, with Slack's limits. A mention has no place among them.
const flag = z.boolean().optional();
const style = z.strictObject({ bold: flag, italic: flag, strike: flag, code: flag }).optional();
const inline = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('text'), text: z.string().min(1), style }),
  z.strictObject({ type: z.literal('link'), url: z.url().max(3000), text: z.string().min(1).optional(), style }),
]);
const holding = <Type extends string>(type: Type) =>
  z.strictObject({ type: z.literal(type), elements: z.array(inline).min(1) });
const list = z.strictObject({
  type: z.literal('rich_text_list'),
  style: z.enum(['bullet', 'ordered']),
  indent: z.int().min(0).max(8).optional(),
  offset: z.int().min(0).optional(),
  elements: z.array(holding('rich_text_section')).min(1),
});
const plain = (most: number) =>
  z.strictObject({ type: z.literal('plain_text'), text: z.string().min(1).max(most), emoji: flag });
const button = z.strictObject({
  type: z.literal('button'),
  text: plain(75),
  action_id: z.string().max(255),
  value: z.string().max(2000),
  style: z.enum(['primary', 'danger']).optional(),
});
const block = <Type extends string>(type: Type, element: z.ZodType, most = Infinity) =>
  z.strictObject({
    type: z.literal(type),
    block_id: z.string().min(1).max(255).optional(),
    elements: z.array(element).min(1).max(most),
  });
const richText = z.discriminatedUnion('type', [
  holding('rich_text_section'),
  holding('rich_text_quote'),
  holding('rich_text_preformatted'),
  list,
]);
const Blocks = z
  .array(
    z.discriminatedUnion('type', [
      block('rich_text', richText),
      block('actions', button, 25),
      block('context', plain(3000), 10),
    ]),
  )
  .max(50);

export interface Block {
  type: string;
  block_id?: string;
  url?: string;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  text?: any;
  elements?: Block[];
}

/** Slack's error for such a message, if it has one. */
export function refusalOfMessage(text: string, blocks: unknown) {
  if (text.length > 4000) return 'msg_too_long';
  if (!blocks) return text ? undefined : 'no_text';
  if (!Blocks.safeParse(blocks).success) return 'invalid_blocks';
  return JSON.stringify(blocks).length > 13_200 ? 'msg_blocks_too_long' : undefined;
}

/** What a reader sees, with buttons in brackets. */
export const shownIn = (blocks: Block[] = []): string =>
  blocks
    .map(({ type, text, url, elements }) => {
      if (type === 'button') return `[${text.text}]`;
      return elements ? `${shownIn(elements).trimEnd()}\n` : (text ?? url);
    })
    .join('');
