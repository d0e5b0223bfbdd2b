import 'reflect-metadata';
import type { RunQuery } from '@zombie/api';
import { EventStore } from '@zombie/event-store';
import { expect, test, vi } from 'vitest';
import { testBus } from '../../../adapters/messaging/src/test-support';
import { runId, runRequest } from '../../../core/run/src/test-support';
import { CachedRecord, Records } from './records';

const bus = await testBus();
const events = new EventStore(bus.streams);
const records = new Records(bus, events, await bus.bucket('records', CachedRecord));

const numbers = Array.from({ length: 120 }, (_, index) => index + 1);
const RARE = [1, 2, 60, 117];
for (const number of numbers) {
  const [run, name] = [runId(number), RARE.includes(number) ? 'rare' : 'busy'];
  // No arrival, so a list that read one would fail.
  await bus.streams.add('arrivals', `${name}.${run}`, 'unread');
  if (number < 120) await events.begin(runRequest({ run }, { name }), 'trace');
}

async function pages(query: RunQuery): Promise<string[][]> {
  const { items, next_cursor } = await records.list(query);
  return [items.map(({ id }) => id), ...(next_cursor ? await pages({ ...query, cursor: next_cursor }) : [])];
}

test('pages hold every run that has begun once, newest first', async () => {
  expect((await pages({ limit: 50 })).flat()).toEqual(numbers.slice(0, -1).reverse().map(runId));
  expect(await pages({ limit: 3, zombie: 'rare' })).toEqual([[117, 60, 2].map(runId), [runId(1)]]);
  expect(await pages({ limit: 3, zombie: 'nobody' })).toEqual([[]]);
  expect(await pages({ limit: 3, status: 'FAILED' })).toEqual([[]]);
});

test("a zombie's page costs no read for another's arrivals", async () => {
  // The first list of all brings the index up to date.
  await records.list({ limit: 1 });
  const reads = (['at', 'after', 'last'] as const).map((method) => vi.spyOn(bus.streams, method).mockClear());
  await records.list({ limit: 10, zombie: 'rare' });
  expect(reads.flatMap(({ mock }) => mock.calls.filter(([stream]) => stream === 'arrivals')).length).toBeLessThan(10);
});

test("a long run's record is folded on from where it was, and is current", async () => {
  const run = runId(500);
  await events.begin(runRequest({ run }), 'trace');
  const journal = (await events.load(run))!;
  for (let epoch = 1; epoch <= 30; epoch++) {
    journal.add({ type: 'run_claimed', data: { epoch, stage: 1, worker: 'one' } });
    await journal.commit();
  }
  expect((await records.get(run)).status).toBe('RUNNING');
  journal.add({ type: 'run_ended', data: { status: 'CANCELLED', failure_label: null, message: null } });
  await journal.commit();
  using reads = vi.spyOn(bus.streams, 'after').mockClear();
  expect((await records.get(run)).status).toBe('CANCELLED');
  expect(reads).toHaveBeenCalledTimes(3);
});
