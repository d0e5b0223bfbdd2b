import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EventStore, refuseHalfRestored, restoreMark } from '@zombie/event-store';
import { runIdFor } from '@zombie/intake';
import { Bus } from '@zombie/messaging';
import { Registry } from '@zombie/registry';
import { threadAt, Threads } from '@zombie/threads';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { testBus } from '../../../adapters/messaging/src/test-support';
import { runId, runRequest } from '../../../core/run/src/test-support';
import { Archive } from './archive';
import { backUp } from './back-up';
import { restore } from './restore';
import { isBackedUp, RawStore } from './store';

const [source, target] = [await testBus(), await testBus()];
const { servers, user, pass } = target.options;
const url = `nats://${user}:${pass}@${String(servers)}`;
const folder = mkdtempSync(join(tmpdir(), 'zombie-backup-'));
afterAll(() => rmSync(folder, { recursive: true }));
const file = join(folder, 'backup');

await Registry.open(source);
const large = Buffer.alloc(9_000_000, 'more than one batch');
const blob = await source.blobs.put(large);
for (const key of ['a.1', 'a.2', 'b.1', 'a.3']) await source.streams.add('inbox', key, key);
await source.streams.purge('inbox', 'a.*');
await source.triggerQueues.ensure('reader');
{
  await using store = await RawStore.open(source);
  for (const text of ['taken', 'waiting']) await store.manager.jetstream().publish('zombie.trigger.reader', text);
  // Ingress has made a run of the first, and has not acknowledged it yet.
  const { seq, info } = (await (await source.triggerQueues.consumer('reader')).next())!;
  await source.streams.add('arrivals', `reader.${runIdFor('reader', 'nats', `${seq}@${info.timestampNanos}`)}`, {});
}

// A thread with an entry, and no work that would have it taken.
const place = { kind: 'steer', name: 'plans' } as const;
const thread = { ...threadAt('coder', place), place, title: 'Plans', url: null, repo: null };
const threads = await Threads.open(source);
await threads.begin(thread);
await threads.add(thread, 'first', { kind: 'message', place, actor: 'ana', text: 'Hello.' });
await source.streams.purge('thread_work', '>');

// Runs keep coming while the backup is taken. Each refers to a blob and a note that were written before it.
const notes = await source.bucket('memory', z.string());
async function addRun(number: number) {
  const run = runId(number);
  await source.streams.add('arrivals', `coder.${run}`, {});
  const task = (await source.blobs.put(Buffer.from(run))).blob;
  await notes.put(run, task);
  await new EventStore(source.streams).begin(runRequest({ run, actor: task }), 'trace');
}
// A backup may miss every run that begins beside it, but not this one.
await addRun(1);
let isTaken = false;
const writing = (async () => {
  for (let number = 2; !isTaken; number++) await addRun(number);
})();
const keys = { signing: '', vault: null };
await writeFile(file, backUp(source, { kind: 'header', created_at: new Date().toISOString(), keys, models: null }));
isTaken = true;
await writing;

test('a file that is changed anywhere, cut anywhere or newer is refused', async () => {
  const [whole, bad] = [readFileSync(file), join(folder, 'bad')];
  for (const at of [0, 22, 23, 30, whole.length >> 1, whole.length - 33, whole.length - 1]) {
    for (const bytes of [whole.subarray(0, at), whole.map((byte, index) => (index === at ? byte ^ 1 : byte))]) {
      writeFileSync(bad, bytes);
      await expect(Archive.open(bad)).rejects.toThrow(/not a backup|damaged or cut short/);
    }
  }
  writeFileSync(bad, 'zombie-runtime backup 2\n');
  await expect(Archive.open(bad)).rejects.toThrow('newer release');
});

test('a restore that fails leaves nothing, one that is killed blocks services, and the next is whole', async () => {
  await using archive = await Archive.open(file);
  await using store = await RawStore.open(target);
  await expect(restore(url, archive, () => Promise.reject(new Error('The disk is full.')))).rejects.toThrow(
    'Nothing was',
  );
  expect((await store.streams()).filter(({ config }) => isBackedUp(config.name))).toEqual([]);

  const bus = await Bus.connect(url);
  onTestFinished(() => bus.close());
  await bus.streams.add('events', 'half', {});
  await (await restoreMark(bus)).set(true);
  await restore(url, archive, () => expect(refuseHalfRestored(bus)).rejects.toThrow('cut short'));
  await refuseHalfRestored(bus);

  expect(large.equals(await bus.blobs.get(blob))).toBe(true);
  expect(await bus.streams.after('inbox', '>', 0)).toMatchObject({ key: 'b.1', position: 3 });
  expect(await bus.streams.addAfter('inbox', 'c.1', 0, 'next')).toBe(5);
  expect((await store.info('ZOMBIE_TRIGGER_reader')).state.messages).toBe(1);
  expect((await (await bus.triggerQueues.consumer('reader')).next())?.string()).toBe('waiting');

  const restoredThreads = await Threads.open(bus);
  expect(await restoredThreads.entry(thread, 'first')).toMatchObject({ position: 1, entry: { text: 'Hello.' } });
  expect((await (await bus.consumer('thread_work')).next())?.subject).toBe(
    `zombie.thread_work.coder.${thread.id}.take`,
  );

  const restoredNotes = await bus.bucket('memory', z.string());
  let runs = 0;
  for await (const { key: run, position } of bus.streams.scan('events', '*')) {
    const { actor } = (await new EventStore(bus.streams).load(run))!.state.request;
    expect(position).toBe((await source.streams.last('events', run))?.position);
    expect([await restoredNotes.get(run), (await bus.blobs.find(actor))?.blob]).toEqual([actor, actor]);
    expect(await bus.streams.last('arrivals', `coder.${run}`)).toBeDefined();
    runs++;
  }
  expect(runs).toBeGreaterThan(0);
});
