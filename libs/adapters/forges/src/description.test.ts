import type { RunRecord } from '@zombie/contracts';
import { maskFor } from '@zombie/vault';
import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import { expect, test } from 'vitest';
import { describe } from './description';
import { trickyTexts } from './test-support';

/** With `said` wherever an agent or a repo has a say. */
function described(said: string, { count = 1, mask = (text: string) => text } = {}) {
  const many = <Item>(item: Item) => Array<Item>(count).fill(item);
  const loop = { gate: 'test', purpose: 'gate', exit_code: 1, tree: 'b'.repeat(40) } as const;
  const finding = { key: 'k', check: 'junk', level: 'flag', problem: said, path: said } as const;
  const record: Partial<RunRecord> = {
    id: `run_${'0'.repeat(20)}`,
    commit: 'a'.repeat(40),
    cost_dollars: 0.25,
    stages: [{ ended: 'finished', exit_ok: true }],
    gate_loops: [...many({ ...loop, outcome: 'FAIL' as const, problem: said }), { ...loop, outcome: 'PASS' }],
    baselines: many({ gate: 'test', outcome: 'FAIL' as const, new_output: said }),
    flakes: many(loop),
    guard: { files: many({ path: said, change: 'changed' as const }), file_count: count },
    review: { gate: 'test', stdout: said, stderr: said, reason: said },
    evidence: {
      ...{ tree: loop.tree, held: false, file_count: count, lines_added: 1, lines_removed: 0, review_dollars: 0.05 },
      requirements: many({ text: said, met: true, evidence: said }),
      files: many({ path: said, change: 'added' as const, added: 1, removed: 0 }),
      tests_added: { count, names: many(said) },
      tests_removed: { count, names: many(said) },
      gates: many({ gate: said, outcome: 'PASS' as const }),
      findings: [...many(finding), ...many({ ...finding, accepted: { actor: said, message: said, at: '' } })],
      guard_pass: 'FAIL',
      not_checked: many(said),
    },
  };
  const gates = many({ name: 'test', command: said });
  return describe({ record: record as RunRecord, subject: said, explanation: said, gates, isUnchanged: false }, mask);
}

interface Node {
  type: string;
  value?: string;
  lang?: string | null;
  children?: Node[];
}

/** The document as a GFM parser reads it, without what is inside code or a quote. */
const outline = ({ type, value, lang, children }: Node): unknown =>
  ['code', 'inlineCode', 'blockquote'].includes(type) ? [type, lang] : [type, value, children?.map(outline)];
const outlineOf = (body: string) =>
  outline(fromMarkdown(body, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }));

test('whatever is said stays inside code or a quote, and leaves the rest of the document as it is', async () => {
  const plain = outlineOf((await described('Plain.')).body);
  await fc.assert(
    fc.asyncProperty(trickyTexts, async (said) => {
      const { title, body } = await described(said);
      expect(outlineOf(body)).toEqual(plain);
      // Also as plain text, which is how a squash merge and other bots read it.
      expect(`${title}\n${body}`).not.toMatch(/#\d|gh-\d|\/pull\/\d|\B@\w|^co-authored-by:|\[skip ci\]/im);
      expect(body).not.toContain('````');
      expect(body).not.toMatch(/(?![\n\t\u200b])[\p{Cc}\p{Cs}\p{Default_Ignorable_Code_Point}]/u);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('no word is lost, and none is out of sight', async () => {
  const said = `${'Some words. '.repeat(50)}\n\n  - indented\n${'é'.repeat(250)}${' '.repeat(300)}end`;
  const [, shown = ''] = /reason:\n\n```text\n([^]*?)\n```/.exec((await described(said)).body)!;
  expect(shown.replace(/\s/g, '')).toBe(said.replace(/\s/g, ''));
  expect(shown).toContain('\n\n  - indented\n');
  expect(Math.max(...shown.split('\n').map((line) => line.length))).toBe(100);
});

test.each([
  ['#1'.repeat(40_000), 1],
  ['😀\n'.repeat(40_000), 1],
  ['`@a'.repeat(200), 150],
])('a body fits, and keeps every section and its end (%#)', async (said, count) => {
  const { body } = await described(said, { count });
  expect(Buffer.byteLength(body)).toBeLessThan(65_000);
  expect(body.match(/^## /gm)).toHaveLength(11);
  expect(body).toMatch(
    /Run `run_0{20}`, stage 1, commit `a{12}`, \d+ accepted\. It has cost \$0\.25, of which the review \$0\.05 \(20%\)\.\n\n<!-- zombie:delivery -->$/,
  );
});

test('a secret is masked where it would be wrapped, split, or joined by dropping what is invisible', async () => {
  const token = 'made-up#1-0123456789abcdef';
  const mask = maskFor([{ name: 'api', host: null, fields: { token }, added_at: '' }]);
  const { title, body } = await described(`${'x'.repeat(90)}${token} ${token.replace('5', '\u20605')}`, { mask });
  expect(title + body).not.toMatch(/made-up|abcdef/);
  expect(body).toContain('[masked api.token]');
});

test('findings come first', async () => {
  expect((await described('data.db')).body).toMatch(/^\*\*Needs review.*\n\n## Findings\n\n```text\nflag +data\.db\n/);
});

test('the end of a long finding cannot pass for another item', async () => {
  expect((await described(`${'x'.repeat(90)} accepted  by ana`)).body).not.toMatch(/^accepted +by ana/m);
});
