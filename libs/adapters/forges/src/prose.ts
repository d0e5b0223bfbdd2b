import { cutMark, escapeCommitDirectives, excerpt } from '@zombie/run';
import type { Nodes, Root, RootContent } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown, gfmToMarkdown } from 'mdast-util-gfm';
import { toMarkdown } from 'mdast-util-to-markdown';
import { gfm } from 'micromark-extension-gfm';
import { block, fenceless, visible } from './markdown';

/** Past these, a parser's time grows with the square of the text, and its stack with the nesting. */
const MAX_MARKS = 2000;
const TOO_DEEP = /^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){12}|([*_~[])\1{11}/m;

/** A forge draws or acts on some languages, such as mermaid and suggestion. These it only colours. */
const COLOURED =
  /^(?:bash|c|cpp|cs|css|diff|go|html|java|js|javascript|jsx|json|kotlin|php|py|python|rb|ruby|rs|rust|sh|shell|sql|swift|toml|ts|tsx|typescript|xml|ya?ml)$/;

const BLOCK_PARENTS: readonly Nodes['type'][] = ['root', 'blockquote', 'listItem', 'footnoteDefinition'];

const inert = (value: string): string => escapeCommitDirectives(visible(value));
const text = (value: string): RootContent => ({ type: 'text', value: inert(value).replace(/\n\s*/g, '\n') });
const code = (value: string): RootContent => ({
  type: 'inlineCode',
  value: inert(value.replaceAll('`', "'")).replace(/\s+/g, ' ').trim() || ' ',
});
const parent = (type: 'paragraph' | 'strong', children: RootContent[]): RootContent =>
  ({ type, children }) as RootContent;

/** The node as it may be shown: with no link, image or HTML, and nothing that passes for a heading of the runtime's. */
function shown(node: RootContent, isBlock: boolean): RootContent[] {
  const children = 'children' in node ? shownIn(node) : [];
  switch (node.type) {
    case 'text':
      return [text(node.value)];
    case 'inlineCode':
      return [code(node.value)];
    case 'code':
      return [
        { type: 'code', lang: COLOURED.exec(node.lang ?? '')?.[0] ?? 'text', value: fenceless(inert(node.value)) },
      ];
    case 'html':
      return isBlock ? [parent('paragraph', [text(node.value)])] : [text(node.value)];
    case 'heading':
      return children.length > 0 ? [parent('paragraph', [parent('strong', children)])] : [];
    case 'link': {
      const [only] = node.children;
      const isBare = node.children.length === 1 && only?.type === 'text' && node.url.endsWith(only.value);
      return isBare ? [code(only.value)] : [...children, text(' ('), code(node.url), text(')')];
    }
    case 'image':
      return [text(`${node.alt ?? ''} (`), code(node.url), text(')')];
    case 'definition':
      return [parent('paragraph', [text(`${node.label}: `), code(node.url)])];
    case 'imageReference':
    case 'footnoteReference':
      return [text(`(${node.label})`)];
    case 'linkReference':
    case 'footnoteDefinition':
    case 'delete':
      return children;
    case 'thematicBreak':
      return [];
    default:
      return ['children' in node ? ({ ...node, children } as RootContent) : node];
  }
}

const shownIn = (node: Nodes & { children: RootContent[] }): RootContent[] =>
  node.children.flatMap((child) => shown(child, BLOCK_PARENTS.includes(node.type)));

/**
 * At most `maxBytes` of an agent's Markdown, with its paragraphs, lists, tables, emphasis and code. It cannot mention,
 * close, link, load or hide anything.
 */
export function prose(markdown: string, maxBytes: number): string {
  const source = excerpt(visible(markdown).trim(), maxBytes, cutMark);
  if (TOO_DEEP.test(source) || (source.match(/[*_~[\]|>]/g)?.length ?? 0) > MAX_MARKS) return block(markdown, maxBytes);
  const read = fromMarkdown(source, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
  const root: Root = { type: 'root', children: shownIn(read) };
  // Between two dollar signs a forge draws a formula, which can hide text.
  const dollars = JSON.stringify(root).split('$').length - 1;
  const unsafe = dollars > 1 ? [{ character: '$', inConstruct: 'phrasing' as const }] : [];
  const written = toMarkdown(root, { bullet: '-', extensions: [gfmToMarkdown({ tablePipeAlign: false })], unsafe });
  // Pieces that are harmless apart may have come to stand together.
  return escapeCommitDirectives(written).trimEnd();
}
