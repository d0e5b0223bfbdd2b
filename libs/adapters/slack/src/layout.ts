import type { KnownBlock } from '@slack/web-api';
import { oneLine, visibleText, type Post, type PostPart } from '@zombie/contracts';
import { address, fromProse, literal, preformatted, section, spaced, type Element } from './rich-text';

/** Slack publishes no limit for all of a message's blocks, and is seen to refuse them from about 13,000 characters. */
const MOST_BYTES = 12_000;
const NOTIFICATION_LENGTH = 300;
const SHRINK = 0.95;
const CUT = 'This is cut to fit Slack. The console and zombiectl have all of it.';

export interface Layout {
  /** For notifications. */
  text: string;
  blocks: KnownBlock[];
}

function elementsOf(part: PostPart, isFormatted: boolean): Element[] {
  if (part.kind === 'prose' && isFormatted) return fromProse(part.text);
  if (part.kind === 'code') return preformatted(part.text);
  return section(part.kind === 'link' ? [...literal(`${part.text} `), ...address(part.url)] : literal(part.text));
}

const buttons = (approval: string, canApprove: boolean): KnownBlock => ({
  type: 'actions',
  elements: [
    { action_id: 'approved', label: 'Approve', style: 'primary' as const },
    { action_id: 'denied', label: 'Deny', style: 'danger' as const },
  ]
    .slice(canApprove ? 0 : 1)
    .map(({ label, ...button }) => ({
      type: 'button',
      text: { type: 'plain_text', text: label },
      value: approval,
      ...button,
    })),
});

/** Slack does read markup in a message's `text`, and in some modes a bare "@here" too. */
const inertText = (text: string): string =>
  oneLine(text, NOTIFICATION_LENGTH)
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replaceAll('@', '@\u2060');

function blocksOf({ mark, parts, approval }: Post, length: number, isFormatted: boolean): KnownBlock[] {
  const cut = parts.filter((part) => part.text.length > length);
  const shown = length === 0 ? [] : parts.map((part) => ({ ...part, text: visibleText(part.text.slice(0, length)) }));
  const elements = spaced([
    ...shown.flatMap((part) => elementsOf(part, isFormatted)),
    ...section(literal(cut.length > 0 ? CUT : '', { italic: true })),
  ]);
  return [
    { type: 'rich_text', block_id: mark, elements: elements.length > 0 ? elements : section(literal('…')) },
    // Nobody is asked to approve a call of which they see only the start.
    ...(approval ? [buttons(approval, !cut.some(({ kind }) => kind === 'code'))] : []),
  ];
}

const fits = (blocks: KnownBlock[]): boolean => Buffer.byteLength(JSON.stringify(blocks)) <= MOST_BYTES;

/** The mark is the id of the first block. What is too long loses its formatting first, and then its longest parts' ends. */
export function layOut(post: Post): Layout {
  const text = inertText(post.parts.map((part) => part.text.slice(0, NOTIFICATION_LENGTH)).join(' ')) || '…';
  const isShort = post.parts.every((part) => part.text.length <= MOST_BYTES);
  let blocks = blocksOf(post, MOST_BYTES, isShort);
  for (let length = MOST_BYTES; !fits(blocks) && length >= 0; length = Math.ceil(length * SHRINK) - 1)
    blocks = blocksOf(post, length, false);
  return { text, blocks };
}
