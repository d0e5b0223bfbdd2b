import type { Message } from './shapes';

const USER = /<@([A-Z0-9]+)(?:\|[^<>]*)?>/g;
const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' };
const WORDED = /^(pretext|title|text|value|url|title_link)$/;
const DEEPEST = 12;

/** The ids of the people and bots that a text mentions. */
export const mentionsIn = (text: string): string[] => [...text.matchAll(USER)].map((found) => found[1]!);

/** It begins with the mention of a person, a group or the channel. */
export const beginsWithMention = (text: string): boolean => /^\s*<(@|!(subteam|here|channel|everyone))/.test(text);

function spelt(inner: string, names: ReadonlyMap<string, string>): string {
  const [target = '', ...rest] = inner.split('|');
  const label = rest.join('|');
  const id = target.slice(1);
  if (target.startsWith('@')) return `@${names.get(id) ?? (label || id)}`;
  if (target.startsWith('#')) return `#${label || id}`;
  if (target.startsWith('!')) return id.includes('^') && label ? label : `@${id.replace('subteam^', '')}`;
  // Slack makes a link of whatever looks like an address, such as "setup.py".
  if (label && target.replace(/^(https?:\/\/|mailto:|tel:)/, '') === label) return label;
  return label && label !== target ? `${label} (${target})` : target;
}

/** Slack's markup, as the person saw it. `names` has people by their ids. */
export const fromMarkup = (text: string, names: ReadonlyMap<string, string>): string =>
  text
    .replace(/<([^<>]*)>/g, (_, inner: string) => spelt(inner, names))
    .replace(/&(amp|lt|gt);/g, (entity) => ENTITIES[entity]!);

function wordsIn(value: unknown, key: string, depth: number): string[] {
  if (typeof value === 'string') return WORDED.test(key) ? [value] : [];
  if (typeof value !== 'object' || value === null || depth === 0) return [];
  return Object.entries(value).flatMap(([inner, each]) => wordsIn(each, inner, depth - 1));
}

/** What a message shows beside its text, as markup: an alert's fields, a forwarded message, the names of files. */
export function extrasOf({ text, blocks = [], attachments = [], files = [] }: Message): string {
  const words = wordsIn([blocks.filter(({ type }) => type !== 'rich_text'), attachments], '', DEEPEST);
  const names = files.map(({ name }) => `[A file that you cannot open: ${name ?? 'unnamed'}]`);
  return [...new Set(words)]
    .filter((each) => each !== text)
    .concat(names)
    .join('\n');
}
