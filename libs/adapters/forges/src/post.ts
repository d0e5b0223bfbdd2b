import { byteLength, codeOfApproval, type Post, type PostPart } from '@zombie/contracts';
import { block, span } from './markdown';

const PART_BYTES = 24_000;
/** Under GitHub's 65,536 characters. */
const BODY_BYTES = 64_000;

const MARKER = /(?:^|\n)<!-- zombie:([\w-]+) -->\s*$/;

/** Ends all that the runtime writes on a forge, so that no zombie takes it for an order. */
export const marker = (mark: string): string => `<!-- zombie:${mark} -->`;

export const markIn = (body: string): string | undefined => MARKER.exec(body.slice(-300))?.[1];

const howToDecide = (call: string): string =>
  `An approver decides by a comment: \`/approve ${call}\`, or \`/deny ${call}\` and a reason.`;

/** The text of a comment. */
export async function renderPost({ mark, parts, approval }: Post): Promise<string> {
  const { prose } = await import('./prose');
  const render = (part: PostPart, bytes: number): string => {
    if (part.kind === 'code') return block(part.text, bytes);
    if (part.kind === 'link') {
      const isPlain = /^https?:\/\/[\w.~:/%#?=&@+[\]-]+$/.test(part.url);
      return `${prose(part.text, bytes)} ${isPlain ? part.url : span(part.url, 300)}`;
    }
    return prose(part.text, bytes);
  };
  const how = approval ? [howToDecide(codeOfApproval(approval))] : [];
  for (let bytes = PART_BYTES; ; bytes = Math.floor(bytes / 2)) {
    const body = [...parts.map((part) => render(part, bytes)), ...how, marker(mark)].filter(Boolean).join('\n\n');
    if (byteLength(body) <= BODY_BYTES) return body;
  }
}
