import fc from 'fast-check';
import { expect, test } from 'vitest';
import { branchOf } from './branch';
import { model, runId, runRequest } from './test-support';

const slugOf = (task: string) => branchOf(runRequest({ agent: { task, model } })).replace(`zombie/${runId(1)}/`, '');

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
