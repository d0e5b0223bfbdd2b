import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import { expect, test } from 'vitest';
import { markIn, renderPost } from './post';
import { prose } from './prose';
import { trickyTexts } from './test-support';

interface Node {
  type: string;
  value?: string;
  url?: string;
  lang?: string | null;
  children?: Node[];
}

const flat = (node: Node): Node[] => [node, ...(node.children ?? []).flatMap(flat)];
const nodesOf = (body: string) =>
  flat(fromMarkdown(body, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }));

test('an ordinary answer reads as it was written', () => {
  const said = [
    'The cause is in `price.ts`: it rounds **down**, and *only* for 3 of 5 currencies.',
    '- first\n  1. nested\n- second',
    '```ts\nconst a = b < c;\n```',
    '| a | b |\n| - | - |\n| 1 | 2 |',
    '> quoted',
  ].join('\n\n');
  expect(prose(said, 24_000)).toBe(said);
});

test.each([
  ['## Gates', '**Gates**'],
  ['See [the docs](https://example.com/a).', 'See the docs (`https://example.com/a`).'],
  ['![a](https://example.com/a.png) www.example.com', 'a (`https://example.com/a.png`) `www.example.com`'],
  ['Ask &#64;ana <!-- hidden -->', 'Ask @\u200bana \\<!-- hidden -->'],
  ['```suggestion\nx\n```', '```text\nx\n```'],
  ['$\\phantom{a}$', '\\$\\phantom{a}\\$'],
])('%j is shown as %j', (said, shown) => expect(prose(said, 24_000)).toBe(shown));

test('whatever is said mentions, closes, loads and hides nothing, and leaves the marker last', async () => {
  await fc.assert(
    fc.asyncProperty(trickyTexts, async (text) => {
      const body = await renderPost({ mark: 'm-1', parts: [{ kind: 'prose', text }] });
      const nodes = nodesOf(body);
      expect(nodes.filter(({ type }) => type === 'html')).toMatchObject([{ value: '<!-- zombie:m-1 -->' }]);
      expect(nodes.filter(({ type }) => /image|heading|Reference|efinition|thematic/.test(type))).toEqual([]);
      // A forge may find an address where the first parser saw none. It then shows where it leads.
      for (const { url, children } of nodes.filter(({ type }) => type === 'link'))
        expect(url).toContain(children![0]!.value);
      expect(nodes.filter(({ lang }) => lang === 'mermaid')).toEqual([]);
      for (const read of [body, ...nodes.map(({ value = '' }) => value)])
        expect(read).not.toMatch(/#\d|gh-\d|\/pull\/\d|\B@\w|^co-authored-by:|\[skip ci\]/im);
      expect(body).not.toContain('````');
      expect(body).not.toMatch(/(?![\n\t\u200b])[\p{Cc}\p{Cs}\p{Default_Ignorable_Code_Point}]/u);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each(['>'.repeat(30_000), '[a]('.repeat(9000), '- '.repeat(9000), '*a **b '.repeat(9000)])(
  'text that would stall a parser is shown as code (%#)',
  (said) => expect(prose(said, 24_000)).toMatch(/^```text\n/),
);

test('a long post fits, and a quoted one has no mark', async () => {
  const body = await renderPost({ mark: 'a', parts: Array(4).fill({ kind: 'prose', text: '<#1 '.repeat(40_000) }) });
  expect(Buffer.byteLength(body)).toBeLessThan(65_000);
  expect(markIn(`${body}\r\n`)).toBe('a');
  expect(markIn(body.replace(/^/gm, '> '))).toBeUndefined();
});
