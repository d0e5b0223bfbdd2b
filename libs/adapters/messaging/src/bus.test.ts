import { setTimeout as sleep } from 'node:timers/promises';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect, nanos } from '@nats-io/transport-node';
import { pino } from 'pino';
import { afterAll, expect, test } from 'vitest';
import { z } from 'zod';
import type { Disposition } from './disposition';
import { QueueWorker } from './queue-worker';
import { testBus } from './test-support';
import { streamOf, WORKERS } from './topology';

const bus = await testBus();
const connection = await connect(bus.options);
const manager = await jetstreamManager(connection);
afterAll(() => connection.close());

const log = pino({ level: 'silent' });
const stateOf = async (stream: string) => (await manager.streams.info(stream)).state;

test('one blob written by many at once is whole for each of them, and stored once', async () => {
  const bytes = Buffer.alloc(1_500_000, 'zombie!');
  const before = (await stateOf('OBJ_zombie_blobs')).bytes;
  const writeAndRead = async () => bytes.equals(await bus.blobs.get(await bus.blobs.put(bytes)));
  expect(await Promise.all(Array.from({ length: 6 }, writeAndRead))).toEqual(Array(6).fill(true));
  expect((await stateOf('OBJ_zombie_blobs')).bytes - before).toBeLessThan(2 * bytes.length);
});

test('a blob that has lost a chunk is not found until it is written again', async () => {
  const bytes = Buffer.alloc(600_000, 'chunks');
  const ref = await bus.blobs.put(bytes);
  await manager.streams.deleteMessage('OBJ_zombie_blobs', (await stateOf('OBJ_zombie_blobs')).last_seq - 2);
  expect(await bus.blobs.find(ref.blob)).toBeUndefined();
  await bus.blobs.put(bytes);
  expect([await bus.blobs.find(ref.blob), bytes.equals(await bus.blobs.get(ref))]).toEqual([ref, true]);
});

test('an empty blob can be read back', async () => {
  expect(await bus.blobs.get(await bus.blobs.put(new Uint8Array()))).toHaveLength(0);
});

test('no update of a key is lost between two processes', async () => {
  const buckets = [await bus.bucket('counts', z.int()), await bus.bucket('counts', z.int())];
  const increment = (count = 0) => Promise.resolve({ value: count + 1, result: count });
  const seen = await Promise.all(Array.from({ length: 20 }, (_, at) => buckets[at % 2]!.update('key', increment)));
  expect(new Set(seen).size).toBe(20);
  expect(await buckets[0]!.get('key')).toBe(20);
});

test('work is in a queue once, comes again when released, and frees its key when done', async () => {
  expect([await bus.streams.addOnce('work', 'a', 1), await bus.streams.addOnce('work', 'a', 1)]).toEqual([true, false]);
  const attempts: number[] = [];
  const worker = new QueueWorker(
    bus,
    await bus.consumer('work'),
    1,
    ({ info }) => Promise.resolve(attempts.push(info.deliveryCount) === 1 ? 'release' : 'done'),
    log,
  );
  await expect.poll(async () => (await stateOf(streamOf('work'))).messages, { timeout: 20_000 }).toBe(0);
  await worker.drain();
  expect(attempts).toEqual([1, 2]);
  expect(await bus.streams.addOnce('work', 'a', 1)).toBe(true);
});

test('work whose lease ran out is not begun again by the process that still has it', async () => {
  const stream = streamOf('jobs');
  await manager.consumers.update(stream, WORKERS, { ack_wait: nanos(100) });
  await bus.streams.add('jobs', 'slow', 1);
  const attempts: number[] = [];
  const handle = async ({ info }: { info: { deliveryCount: number } }): Promise<Disposition> => {
    attempts.push(info.deliveryCount);
    while ((await manager.consumers.info(stream, WORKERS)).delivered.consumer_seq < 3) await sleep(20);
    // So that no further delivery crosses the acknowledgement.
    await manager.consumers.update(stream, WORKERS, { ack_wait: nanos(60_000) });
    await sleep(100);
    return 'done';
  };
  const worker = new QueueWorker(bus, await bus.consumer('jobs'), 4, handle, log);
  await expect.poll(async () => (await stateOf(stream)).messages, { timeout: 20_000 }).toBe(0);
  await worker.drain();
  expect(attempts).toEqual([1]);
});
