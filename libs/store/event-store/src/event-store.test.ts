import { createHash } from 'node:crypto';
import type { EventBody, RunEvent } from '@zombie/log';
import { stringify } from 'safe-stable-stringify';
import { expect, test, vi } from 'vitest';
import { testBus } from '../../../adapters/messaging/src/test-support';
import { runId, runRequest } from '../../../core/run/src/test-support';
import { EventStore, Fenced } from './index';

const { streams } = await testBus();
const store = new EventStore(streams);
let runs = 0;

const claim = (worker: string): EventBody => ({ type: 'run_claimed', data: { epoch: 1, stage: 1, worker } });
const fault = (message: string): EventBody => ({ type: 'fault_recorded', data: { message } });
const end: EventBody = { type: 'run_ended', data: { status: 'CANCELLED', failure_label: null, message: null } };

async function begin() {
  const run = runId(++runs);
  await store.begin(runRequest({ run }), 'trace');
  return { run, journal: (await store.load(run))! };
}

async function all(events: AsyncIterable<RunEvent>) {
  const found: RunEvent[] = [];
  for await (const event of events) found.push(event);
  return found;
}

test('the stored events form a hash chain, and fold to the state that their writer had', async () => {
  const { run, journal } = await begin();
  journal.add(claim('a'), fault('half a pair \ud83e, NUL \0 and 🧟'));
  await journal.commit();
  expect(await store.head(run)).toMatchObject({ position: journal.position, ended: false });
  journal.add(end);
  await journal.commit();

  const events = await all(store.read(run));
  expect(events.map(({ seq }) => seq)).toEqual([1, 2, 3, 4]);
  events.forEach(({ hash, ...event }, at) => {
    const covered = `${events[at - 1]?.hash ?? ''}\n${stringify(event)}`;
    expect(hash).toBe(createHash('sha256').update(covered).digest('hex'));
  });
  expect((await store.load(run))?.state).toEqual(journal.state);
  expect(await store.head(run)).toMatchObject({ position: journal.position, ended: true });
});

test('a run begins once, and an unknown one has nothing', async () => {
  const { run } = await begin();
  await store.begin(runRequest({ run, actor: 'later' }), 'trace');
  expect(await all(store.read(run))).toMatchObject([{ data: { actor: 'test' } }]);
  expect([await store.load(runId(999)), await store.head(runId(999))]).toEqual([undefined, undefined]);
});

test('of two writers at one position, one is fenced and leaves nothing', async () => {
  const { run, journal } = await begin();
  const rival = (await store.load(run))!;
  journal.add(claim('a'), fault('a'));
  rival.add(claim('b'), fault('b'));
  const [won, lost] = await Promise.allSettled([journal.commit(), rival.commit()]);
  expect([won.status, lost]).toEqual(['fulfilled', { status: 'rejected', reason: expect.any(Fenced) }]);
  expect((await store.load(run))?.state).toEqual(journal.state);
});

test('a commit whose acknowledgement was lost is stored once when it is repeated', async () => {
  const { run, journal } = await begin();
  const addAfter = streams.addAfter.bind(streams);
  vi.spyOn(streams, 'addAfter').mockImplementationOnce(async (...write) => {
    await addAfter(...write);
    throw new Error('timeout');
  });
  journal.add(claim('a'));
  await expect(journal.commit()).rejects.toThrow('timeout');
  await journal.commit();
  journal.add(end);
  await journal.commit();
  expect((await all(store.read(run))).map(({ type }) => type)).toEqual(['run_requested', 'run_claimed', 'run_ended']);
});

test.each([
  ['3 MiB of text', '🧟'.repeat(750_000)],
  ['text that passes 1 MiB only once it is escaped', '\x01'.repeat(200_000)],
])('a commit of %s is stored whole', async (_, text) => {
  const { run, journal } = await begin();
  journal.add(fault(text), end);
  await journal.commit();
  expect((await store.load(run))?.state.lifecycle.faults[0] === text).toBe(true);
  expect((await store.head(run))?.ended).toBe(true);
});

test('a follower gets each event once, in order, until the run ends', async () => {
  const { run, journal } = await begin();
  const following = all(store.follow(run, new AbortController().signal));
  for (const event of [claim('a'), fault('1'), fault('2'), end]) {
    journal.add(event);
    await journal.commit();
  }
  expect((await following).map(({ seq }) => seq)).toEqual([1, 2, 3, 4, 5]);
});

test('a follower can give up', async () => {
  const { run } = await begin();
  await expect(all(store.follow(run, AbortSignal.timeout(50)))).rejects.toThrow(/timeout/);
});

test('a long log is read once, in bulk, however many stores on the connection ask for it at once', async () => {
  const { run, journal } = await begin();
  for (let count = 0; count < 60; count++) {
    journal.add(fault(String(count)));
    await journal.commit();
  }
  using bulk = vi.spyOn(streams, 'since');
  const loaded = await Promise.all([1, 2, 3].map(() => new EventStore(streams).load(run)));
  for (const each of [...loaded, await new EventStore(streams).load(run)])
    expect([each!.state, each!.position]).toEqual([journal.state, journal.position]);
  expect(bulk.mock.calls.filter(([, key]) => key === run)).toHaveLength(1);
});
