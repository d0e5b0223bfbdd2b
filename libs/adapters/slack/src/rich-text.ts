import type { RichTextBlock, RichTextLink, RichTextSection, RichTextText } from '@slack/web-api';
import type { List, Nodes, Table } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';

export type Element = RichTextBlock['elements'][number];
type Inline = RichTextText | RichTextLink;
type Style = NonNullable<RichTextText['style']>;

const DEEPEST_LIST = 8;
const LONGEST_URL = 2000;
/** The parser's time grows with the square of these signs. So much formatting would not fit in a message anyway. */
const NESTING = /[*_~>[\]]|([-+]|\d[.)])\s/g;
const MOST_NESTING = 600;
const STYLES: Partial<Record<Nodes['type'], Style>> = {
  strong: { bold: true },
  heading: { bold: true },
  emphasis: { italic: true },
  delete: { strike: true },
  inlineCode: { code: true },
  code: { code: true },
};
const WITH_LINES = new Set<Nodes['type']>(['blockquote', 'list', 'listItem', 'table', 'footnoteDefinition']);

/** Slack reads no markup in such an element, so it mentions nobody. It refuses an empty one. */
export const literal = (text: string, style?: Style): RichTextText[] =>
  text ? [{ type: 'text', text, ...(style && { style }) }] : [];

export const section = (elements: Inline[]): RichTextSection[] =>
  elements.length > 0 ? [{ type: 'rich_text_section', elements }] : [];

export const preformatted = (text: string): Element[] =>
  text ? [{ type: 'rich_text_preformatted', elements: literal(text) }] : [];

/** A link that shows where it leads. One that would mislead, as `https://bank.example@evil.example` does, is text. */
export function address(text: string): Inline[] {
  const url = URL.parse(text);
  const isPlain = url && /^https?:$/.test(url.protocol) && !url.username && !url.password;
  return isPlain && url.href.length <= LONGEST_URL ? [{ type: 'link', url: url.href }] : literal(text, { code: true });
}

/** A label is only text, with the address after it. */
function undisguised(label: Inline[], url: string): Inline[] {
  const said = textOf(label);
  if (!said || said === url) return address(url);
  return url === `mailto:${said}` || !url ? label : [...label, ...literal(' ('), ...address(url), ...literal(')')];
}

const textOf = (inlines: Inline[]): string =>
  inlines.map((each) => (each.type === 'link' ? each.url : each.text)).join('');

const joined = (runs: Inline[][], between: string): Inline[] =>
  runs.filter((run) => run.length > 0).flatMap((run, at) => (at > 0 ? [...literal(between), ...run] : run));

function inlines(node: Nodes, outer?: Style): Inline[] {
  const style = STYLES[node.type] ? { ...outer, ...STYLES[node.type] } : outer;
  if ('value' in node) return literal(node.value, style);
  const runs = 'children' in node ? node.children.map((child) => inlines(child, style)) : [];
  const inner = joined(runs, WITH_LINES.has(node.type) ? '\n' : node.type === 'tableRow' ? ' | ' : '');
  switch (node.type) {
    case 'link':
      return undisguised(inner, node.url);
    case 'image':
      return undisguised(literal(node.alt ?? '', style), node.url);
    case 'definition':
      return undisguised(literal(node.label ?? ''), node.url);
    case 'imageReference':
      return literal(node.alt ?? '', style);
    case 'footnoteReference':
    case 'footnoteDefinition':
      return [...literal(`[${node.label}] `), ...inner];
    case 'break':
      return literal('\n');
    case 'thematicBreak':
      return literal('———');
    default:
      return inner;
  }
}

/** Slack's lists do not nest. A list with a deeper `indent` follows the item that it belongs to. */
function list({ ordered, start, children }: List, indent: number): Element[] {
  const elements: Element[] = [];
  let open: RichTextSection[] | undefined;
  children.forEach(({ children: parts, checked }, at) => {
    if (!open) {
      const numbering = ordered && { style: 'ordered' as const, offset: Math.max(0, (start ?? 1) - 1) + at };
      elements.push({ type: 'rich_text_list', style: 'bullet', ...numbering, indent, elements: (open = []) });
    }
    const lead = parts[0]?.type === 'paragraph' ? inlines(parts[0]) : undefined;
    const box = literal(typeof checked === 'boolean' ? (checked ? '☑ ' : '☐ ') : '');
    open.push(...section([...box, ...(lead?.length ? lead : literal(' '))]));
    const rest = blocks(parts.slice(lead ? 1 : 0), Math.min(indent + 1, DEEPEST_LIST));
    elements.push(...rest);
    if (rest.length > 0) open = undefined;
  });
  return elements;
}

function table({ children }: Table): string {
  const rows = children.map((row) => row.children.map((cell) => textOf(inlines(cell))));
  const widths = rows[0]!.map((_, at) => Math.max(...rows.map((row) => row[at]?.length ?? 0)));
  const line = (row: string[]): string => row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join('  ');
  return rows.map((row) => line(row).trimEnd()).join('\n');
}

function blocks(nodes: Nodes[], indent: number): Element[] {
  return nodes.flatMap((node): Element[] => {
    if (node.type === 'list') return list(node, indent);
    if (node.type === 'code') return preformatted(node.value);
    if (node.type === 'table') return preformatted(table(node));
    const elements = inlines(node);
    return node.type === 'blockquote' && elements.length > 0
      ? [{ type: 'rich_text_quote', elements }]
      : section(elements);
  });
}

/** Markdown as Slack's rich text, made only of literal text and of links that show their address. */
export function fromProse(markdown: string): Element[] {
  if ((markdown.match(NESTING)?.length ?? 0) > MOST_NESTING) return section(literal(markdown));
  return blocks(fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }).children, 0);
}

/** Slack puts no space between paragraphs, so those that follow each other become one, with blank lines in it. */
export function spaced(elements: Element[]): Element[] {
  const result: Element[] = [];
  for (const element of elements) {
    const last = result.at(-1);
    if (last?.type === 'rich_text_section' && element.type === 'rich_text_section') {
      last.elements.push(...literal('\n\n'), ...element.elements);
    } else
      result.push(element.type === 'rich_text_section' ? { ...element, elements: [...element.elements] } : element);
  }
  return result;
}
