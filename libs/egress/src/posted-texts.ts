import { parsed, type Body } from './body';

const READABLE = /^(body|text|markdown_?text|note|comment|message|title|description|content|summary)$/i;
// A GraphQL mutation may hold its text in the query itself.
const ARGUMENT = /\b(\w{1,20}) ?: ?("(?:[^"\\]|\\.){1,65536}")/g;
const MOST_TEXTS = 20;
const MOST_FIELDS = 10_000;

function fieldsOf({ text, type }: Body): [string, unknown][] {
  if (/urlencoded/i.test(type))
    return [...new URLSearchParams(text)].map(([name, value]) => [
      /\[(\w+)\]$/.exec(name)?.[1] ?? name,
      /^[[{]/.test(value) && !READABLE.test(name) ? parsed(value) : value,
    ]);
  return [['body', parsed(text) ?? text]];
}

/** What people will read of a write, outermost first. These may come back as a webhook. */
export function postedTexts(body: Body): string[] {
  const texts = new Set<string>();
  const fields = fieldsOf(body);
  const enqueue = (more: [string, unknown][]): unknown =>
    fields.push(...more.slice(0, Math.max(0, MOST_FIELDS - fields.length)));
  for (const [name, value] of fields) {
    if (typeof value === 'object' && value !== null) enqueue(Object.entries(value));
    if (typeof value !== 'string' || value.trim() === '') continue;
    if (READABLE.test(name)) texts.add(value);
    if (name === 'query') enqueue([...value.matchAll(ARGUMENT)].map(([, key = '', text = '']) => [key, parsed(text)]));
  }
  return [...texts].slice(0, MOST_TEXTS);
}
