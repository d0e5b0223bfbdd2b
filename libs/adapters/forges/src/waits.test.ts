import { expect, test } from 'vitest';
import { waitAfter } from './waits';

const exhausted = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '130' };

test.each([
  [403, { 'retry-after': '7', ...exhausted }, '', 7000],
  [503, { 'retry-after': new Date(120_000).toUTCString() }, '', 20_000],
  [429, exhausted, '', 30_000],
  [403, { ...exhausted, 'x-ratelimit-remaining': '9' }, 'You have exceeded a secondary rate limit', 60_000],
  [429, {}, '', 60_000],
  [502, {}, '', 500],
  [undefined, {}, 'other side closed', 500],
  [422, {}, 'Validation Failed: {"message":"A pull request already exists for acme:b."}', 500],
  [422, {}, 'Validation Failed', undefined],
  [403, {}, 'Resource not accessible by integration', undefined],
  [404, exhausted, 'Not Found', undefined],
])('after %s with %j and %j, the wait is %s', (status, headers, message, wait) => {
  expect(waitAfter({ status, headers, message }, 1, 100_000)).toBe(wait);
});

test('waits double, and end', () => {
  const waits = [1, 2, 3, 4, 5].map((number) => waitAfter({ status: 500, headers: {}, message: '' }, number, 0));
  expect(waits).toEqual([500, 1000, 2000, 4000, undefined]);
});
