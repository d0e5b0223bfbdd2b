import fc from 'fast-check';
import { expect, test } from 'vitest';
import { branchOf, commitMessage, titleOf } from './branch';
import { model, runId, runRequest } from './test-support';

const slugOf = (task: string) =>
  branchOf({ request: runRequest({ agent: { task, model } }), answer: 'Done.' }).replace(`zombie/${runId(1)}/`, '');

test.each([
  ['# Fix the sum\n\nIt is off by one.', 'fix-the-sum'],
  ['---\ntitle: ignored\n---\n<!-- a note -->\n\n> Café: déjà vu!', 'cafe-deja-vu'],
  ['../../HEAD.lock @{1} --force', 'head-lock-1-force'],
  ['修复', 'change'],
  ['', 'change'],
  ['Make the parser accept a trailing separator in lists', 'make-the-parser-accept-a-trailing'],
  ['x'.repeat(60), 'x'.repeat(40)],
])('the branch of %j ends in %s', (task, slug) => {
  expect(slugOf(task)).toBe(slug);
});

test('any spec gives a short name that git accepts', () => {
  const tasks = fc.oneof(fc.string({ unit: 'binary', size: 'medium' }), fc.string({ size: 'medium' }));
  fc.assert(
    fc.property(tasks, (task) => void expect(slugOf(task)).toMatch(/^(?=.{1,40}$)[a-z0-9]+(-[a-z0-9]+)*$/)),
    { seed: 1, numRuns: 300 },
  );
});

const LONG = 'I pinned the clock. The test read the real time, which made it fail after midnight.';

test.each([
  ['Pin the clock.\n\nIt drifted.', 'pin-the-clock', 'Pin the clock\n\nIt drifted.'],
  ['**Pin the clock**', 'pin-the-clock', 'Pin the clock\n\n**Pin the clock**'],
  [LONG, 'i-pinned-the-clock', `I pinned the clock\n\n${LONG}`],
  ['', 'webhook-github-push', 'webhook:github push'],
])('with no message, the answer %j names the branch %s and the commit', (answer, slug, message) => {
  const run = runId(1);
  const about = { id: run, source: 'webhook', actor: 'a', event: null, payload: null, not_before: null } as const;
  const request = runRequest({ trigger: { ...about, zombie_version: 1, title: 'webhook:github push' } });
  expect(titleOf(request)).toBe('webhook:github push');
  expect(branchOf({ request, answer })).toBe(`zombie/${run}/${slug}`);
  expect(commitMessage({ request, answer })).toBe(`${message}\n\nZombie-Run: ${run}\n`);
});
