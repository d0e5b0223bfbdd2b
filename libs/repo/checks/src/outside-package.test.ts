import { expect, test } from 'vitest';
import { outsidePackage } from './outside-package';

test.each([
  ['web/pay/src/a.ts', false],
  ['web/pnpm-lock.yaml', false],
  ['Cargo.lock', false],
  ['.changeset/round.md', false],
  ['web/payroll/a.ts', true],
  ['web/package.json', true],
  ['api/yarn.lock', true],
  ['tests/cases/table.md', true],
])('a change to %s, with the gates of web/pay, is flagged: %s', (path, isFlagged) => {
  expect(outsidePackage('web/pay', [path])).toHaveLength(Number(isFlagged));
  expect(outsidePackage(undefined, [path])).toEqual([]);
});

test('accepting one file outside does not accept the next', () => {
  expect(outsidePackage('pay', ['a.js'])[0]!.key).not.toBe(outsidePackage('pay', ['a.js', 'b.js'])[0]!.key);
});
