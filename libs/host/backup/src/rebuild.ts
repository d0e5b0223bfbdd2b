import { RetentionPolicy } from '@nats-io/jetstream';
import { Account, withHoldsSpent } from '@zombie/budget';
import { Slots } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { postCancel, wakeInboxReader } from '@zombie/inbox';
import type { Bus } from '@zombie/messaging';
import { arrivalsOf, legProgressAt, mapBatched } from '@zombie/slots';
import { z } from 'zod';
import { POSITIONED } from './loader';
import { revive, wakeThreads } from './revive';
import { salvageLogs, unlistBrokenBlobs, type KeepRemoved } from './salvage';
import { ARRIVALS, BLOBS, BUCKETS, EVENTS, THREADS, TRIGGERS, type RawStore } from './store';
import { isIndex, type Watermarks } from './watermarks';

const bucket = (name: string): string => BUCKETS + name;
const [ACCOUNTS, SLOTS] = [bucket('accounts'), bucket('slots')];
/** What these hold follows from the logs. */
export const QUEUES = ['WORK', 'JOBS', 'SIGNALS', 'PARKED', 'THREAD_WORK'].map((name) => `ZOMBIE_${name}`);
export const RESULTS = 'ZOMBIE_RESULTS';
const WINDOW = 256;

export interface RebuildSummary {
  /** The streams that had lost something. */
  damaged: string[];
  /** Runs that had lost their place in line. */
  requeued: string[];
  /** Runs that may have done more than their logs say. */
  cancelled: string[];
  /** Whether the accounts still know what the logs have lost. */
  keptAccounts: boolean;
}

/**
 * The streams that have lost something. One that NATS did not open is made again first, which takes in whatever blocks
 * its folder still has.
 */
export async function findDamage(bus: Bus, store: RawStore, marks: Watermarks): Promise<string[]> {
  const streams = await store.streams();
  const missing = marks.missingFrom(streams);
  marks.forget(missing.filter(isIndex));
  const lost = missing.filter((name) => !isIndex(name));
  for (const name of lost) {
    if (name.startsWith(TRIGGERS)) await bus.triggerQueues.ensure(name.slice(TRIGGERS.length));
    else if (name.startsWith(BUCKETS)) await bus.bucket(name.slice(BUCKETS.length), z.unknown(), marks.of(name).keptMs);
  }
  return marks.behind(lost.length > 0 ? await store.streams() : streams);
}

/** Logs, zombies and cursors hold positions in this stream, so none may be given out twice. */
async function skipTo(store: RawStore, name: string, position: number): Promise<void> {
  const [client, filter] = [store.manager.jetstream(), `${name.toLowerCase().replace('_', '.')}.gap`];
  for (let left = position - (await store.info(name)).state.last_seq; left > 0; left -= WINDOW) {
    await Promise.all(Array.from({ length: Math.min(left, WINDOW) }, () => client.publish(filter)));
  }
  await store.manager.streams.purge(name, { filter });
}

/** A queue's consumer may have got further than the queue now goes, and would pass over what comes next. */
async function rewind({ manager }: RawStore, name: string): Promise<void> {
  for await (const { config, name: consumer } of manager.consumers.list(name)) {
    await manager.consumers.delete(name, consumer);
    await manager.consumers.add(name, config);
  }
}

/**
 * To go on from a log that has lost its end would repeat what the lost steps did. So a run that has had its turn, and
 * has no end in its log, is cancelled. With no slots to tell who has had a turn, anyone may have.
 */
async function cancelRolledBack(bus: Bus, store: RawStore, trustsSlots: boolean): Promise<string[]> {
  const { streams } = bus;
  const slots = await bus.bucket('slots', Slots);
  const cancelled = new Set<string>();
  for await (const places of arrivalsOf(streams, '*')) {
    const runs = await mapBatched(places, async ({ run, zombie, position, resumes }) => {
      const { kind } = await legProgressAt(streams, { run, resumes });
      if (kind === 'over') return [];
      if (kind === 'unlogged' && resumes > 0) {
        // A resume or a decision that follows on something that the log no longer has.
        await store.manager.streams.deleteMessage(ARRIVALS, position, false);
      } else {
        const served = trustsSlots ? (await slots.get(zombie))?.position : undefined;
        if (kind === 'parked' || position > (served ?? Infinity)) return [];
      }
      return [run];
    });
    for (const run of runs.flat()) cancelled.add(run);
  }
  for (const run of cancelled) {
    const head = await new EventStore(streams).head(run);
    if (head?.ended) continue;
    await postCancel(streams, run, 'damaged store');
    if (head) await wakeInboxReader(streams, run);
  }
  return [...cancelled];
}

async function spendHolds(bus: Bus): Promise<void> {
  const accounts = await bus.bucket('accounts', Account);
  for (const zombie of await accounts.keys('*')) {
    const account = await accounts.get(zombie);
    if (account?.holds.length) await accounts.put(zombie, withHoldsSpent(account, Date.now()));
  }
}

/** Makes a store that has lost something whole again, as far as the logs allow. No service may be running. */
export async function rebuildStore(
  bus: Bus,
  store: RawStore,
  marks: Watermarks,
  found: readonly string[],
  keep: KeepRemoved,
): Promise<RebuildSummary> {
  const damaged = new Set(found);
  const has = (...names: string[]): boolean => names.some((name) => damaged.has(name));
  const streams = await store.streams();
  const present = streams.map(({ config }) => config.name);

  for (const name of POSITIONED.filter((each) => has(each))) await skipTo(store, name, marks.of(name).position);
  for (const { config } of streams) {
    if (has(config.name) && config.retention === RetentionPolicy.Workqueue) await rewind(store, config.name);
  }
  if (has(BLOBS)) await unlistBrokenBlobs(store);
  const { cut, requeued } = has(EVENTS, ARRIVALS, BLOBS) ? await salvageLogs(bus, store, keep) : {};
  if (cut?.size) damaged.add(EVENTS);

  const keptAccounts = !has(ACCOUNTS) && present.includes(ACCOUNTS);
  const emptied = has(EVENTS) ? QUEUES : [];
  for (const name of emptied) await store.manager.streams.purge(name);
  // A run that was put in line again is behind every slot, whether or not it has had its turn.
  const cancelled = has(EVENTS) ? await cancelRolledBack(bus, store, !has(SLOTS, ARRIVALS)) : [];
  if (has(EVENTS) && keptAccounts) await spendHolds(bus);

  const movesRuns = has(EVENTS, ARRIVALS, RESULTS, SLOTS, bucket('zombies'), ...QUEUES);
  const dropped = [
    ...[...damaged].filter(isIndex),
    ...(movesRuns ? ['slots', 'listing', 'records', 'spend'].map(bucket) : []),
    // What was lost may be a revocation.
    ...(has(bucket('tokens')) ? [bucket('tokens')] : []),
    ...(has(bucket('tokens'), bucket('sessions')) ? [bucket('sessions')] : []),
  ];
  // First, so that a kill in between does not read as more damage.
  marks.forget([...damaged, ...dropped, ARRIVALS]);
  for (const { config } of await store.streams()) {
    if (dropped.includes(config.name)) await store.manager.streams.delete(config.name);
  }
  if (movesRuns) await revive(bus, store);
  else if (has(THREADS, bucket('threads'))) await wakeThreads(bus);
  return { damaged: [...damaged], requeued: [...(requeued ?? [])], cancelled, keptAccounts };
}
