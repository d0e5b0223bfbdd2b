import { expect, test } from 'vitest';
import { service } from '../../../../test/support/loopback';
import { proxiedFetch } from './agents';

test('a request that was stopped before it began rejects with the reason, and is not sent', async () => {
  const { url, seen } = await service((_, response) => response.end());
  const reason = new Error('Stopping.');
  await expect(proxiedFetch(url, { method: 'POST', body: 'a', signal: AbortSignal.abort(reason) })).rejects.toBe(
    reason,
  );
  expect(seen).toEqual([]);
});
