import { expect, test } from 'vitest';
import { newStage } from './conversation';
import { problemWithFailure, retryDelayMs } from './model-problems';

const stage = newStage({ stage: 1, actor: 'test', opening: 'task', fixed_tokens: 1 });
const unbilled = { request: 1, cost_nanos: 0, estimated: false, maybe_billed: false };
const busy = { ...unbilled, cause: 'transient', message: 'busy' } as const;

test('retries wait half a second, doubling, unless the provider names the wait', () => {
  expect([1, 2, 3, 7].map((attempts) => retryDelayMs(busy, attempts))).toEqual([500, 1000, 2000, 32_000]);
  expect(retryDelayMs({ ...busy, retry_after_ms: 7000 }, 1)).toBe(7000);
  expect(retryDelayMs({ ...busy, retry_after_ms: 0 }, 5)).toBe(0);
});

test('the eighth failure in a row ends the run, and so does a wait of over half an hour', () => {
  expect(problemWithFailure(busy, { ...stage, failedAttempts: 7 })).toBeNull();
  expect(problemWithFailure(busy, { ...stage, failedAttempts: 8 })?.message).toContain('8 times');
  expect(problemWithFailure({ ...busy, retry_after_ms: 30 * 60_000 }, stage)).toBeNull();
  expect(problemWithFailure({ ...busy, retry_after_ms: 31 * 60_000 }, stage)?.message).toContain('31 minutes');
});

test('an overflow ends the run only if a fresh stage would not help', () => {
  const overflow = { ...busy, cause: 'overflow' } as const;
  expect(problemWithFailure(overflow, { ...stage, replies: 1 })).toBeNull();
  expect(problemWithFailure(overflow, stage)?.message).toContain('context_cap_tokens');
});
