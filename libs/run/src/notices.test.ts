import { expect, test } from 'vitest';
import { newStage } from './conversation';
import { reminder } from './notices';
import { runRequest } from './test-support';

const stage = newStage({ stage: 1, actor: 'test', opening: 'task', fixed_tokens: 1 });

test.each([
  [4, 0, 0, undefined],
  [5, 0, 0, 'store_snapshot'],
  [5, 5, 0, undefined],
  // One reply's calls can step over the fifth, and the cadence does not drift for it.
  [7, 0, 0, 'store_snapshot'],
  [9, 7, 0, undefined],
  [10, 7, 0, 'store_snapshot'],
  [20, 15, 0, 'store_snapshot'],
  [20, 20, 0, 'consider_checkpoint'],
  [39, 35, 20, undefined],
  [41, 41, 20, 'consider_checkpoint'],
])('after %i calls, with reminders at %i and %i, the advice is %s', (counted, snapshot, checkpoint, reason) => {
  const due = reminder({ ...stage, counted, reminded: { snapshot, checkpoint } }, runRequest().profile.context);
  expect(due?.reason).toBe(reason);
});
