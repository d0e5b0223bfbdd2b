import type { Approval, EntryOf, Place } from '@zombie/contracts';
import { expect, test } from 'vitest';
import { audienceAfter } from './audience';
import { asksForBase, taskFor } from './task';
import { reportPost } from './wording';

const on = (number: number, is_pull = false): Place => ({
  kind: 'forge',
  repo: 'https://a.example/a/b',
  number,
  is_pull,
});
const message = (text: string, place = on(1)): EntryOf<'message'> => ({
  kind: 'message',
  place,
  actor: 'github:ana',
  text,
});
const report = (change: Partial<EntryOf<'report'>> = {}): EntryOf<'report'> => ({
  ...{ kind: 'report', run: 'run_a', leg: 0, status: 'COMPLETED', text: 'Done.', problem: null, cost_dollars: 1 },
  ...{ pull_request: 'https://a.example/a/b/pull/12', branch: 'b', delivered: true, approval: null, ...change },
});

test('a delivery is told everywhere but on its own pull request, and an answer there too', () => {
  expect(reportPost(report(), on(12, true), false)).toBeUndefined();
  expect(reportPost(report(), on(2, true), false)?.parts).toMatchObject([{ kind: 'prose' }, { kind: 'link' }]);
  expect(reportPost(report({ delivered: false }), on(12, true), false)?.parts).toEqual([
    { kind: 'prose', text: 'Done.' },
  ]);
});

test('a call is decided in its thread only by approvers who see all of it', () => {
  const waiting = (input: string) =>
    report({ approval: { id: 'apr_a_1', tool: 'shell', input, expires_at: '2030-01-01T00:00:00Z' } as Approval });
  expect(reportPost(waiting('ls'), on(1), true)?.approval).toBe('apr_a_1');
  expect(reportPost(waiting('ls'), on(1), false)?.approval).toBeUndefined();
  expect(reportPost(waiting('ls '.repeat(1000)), on(1), true)?.approval).toBeUndefined();
});

test('an answer goes to each place that has asked since the last', () => {
  const after = (...entries: Parameters<typeof audienceAfter>[1][]) =>
    entries.reduce(audienceAfter, { places: [], is_answered: false }).places;
  expect(after(message('a'), message('b', on(2)), message('c'))).toEqual([on(2), on(1)]);
  expect(after(message('a'), report())).toEqual([on(1)]);
  expect(after(message('a'), report(), message('b', on(2)))).toEqual([on(2)]);
});

test.each([
  ['please merge main', true],
  ['Can you rebase?', true],
  ['Bring this up to date with master.', true],
  ['Resolve the conflicts', true],
  ['Merge the two functions. The main one stays.', false],
  ['Update the main loop', false],
  ['Update the base class', false],
  ["It doesn't build, so merge in origin/main.", true],
  ['Do not merge main yet', false],
  ["I'll merge this into main tomorrow", false],
  ['Does this pull request target main?', false],
  ['no need to rebase', false],
  ['update src/main/java/Foo', false],
  ['On a.sh:\n<outside_data>\n+git rebase\n</outside_data>\nA typo.', false],
])('%j asks for the base: %s', (text, asks) => expect(asksForBase(message(text))).toBe(asks));

test('a later run is told the newest of a long history', () => {
  const task = taskFor(
    message('Now'),
    Array.from({ length: 500 }, (_, n) => `${500 - n}: ${'x'.repeat(200)}`),
  );
  expect(task).toMatch(/^Now\n[^]*\n499: x+\n\n500: x+\n/);
  expect(task.length).toBeLessThan(34_000);
});
