import type { StreamInfo } from '@nats-io/jetstream';
import type { Bus } from '@zombie/messaging';
import { arrivalsOf } from '@zombie/slots';
import { archived, type BackupHeader, type Frame } from './archive';
import {
  ARRIVALS,
  BLOBS,
  BUCKETS,
  EVENTS,
  INBOX,
  isBackedUp,
  isQueue,
  RawStore,
  RECEIPTS,
  THREADS,
  ZOMBIES,
} from './store';

const ATTEMPTS = 20;

const opening = ({ config, state }: StreamInfo): Frame => ({
  entry: { kind: 'stream', config: { ...config }, through: state.last_seq },
});

/** Each call gives what has been written since the last. */
function bucketReader(store: RawStore): () => AsyncGenerator<Frame> {
  const read = new Map<string, number>();
  return async function* () {
    for (const info of await store.streams()) {
      const { name } = info.config;
      const after = read.get(name) ?? 0;
      if (!name.startsWith(BUCKETS) || !isBackedUp(name) || info.state.last_seq <= after) continue;
      yield opening(info);
      for await (const frame of store.messages(name, after)) {
        read.set(name, frame.entry.seq);
        yield frame;
      }
    }
  };
}

async function wasResumed(bus: Bus, after: number, through: number): Promise<boolean> {
  for await (const places of arrivalsOf(bus.streams, '*', { after, before: through + 1 })) {
    if (places.some(({ resumes }) => resumes > 0)) return true;
  }
  return false;
}

/**
 * NATS has no snapshot across streams, so the order makes it whole. A queue is read before what its messages turn into,
 * and everything else after what refers to it: the logs, then buckets, threads, inboxes and receipts, then arrivals, then blobs.
 */
async function* frames(bus: Bus, header: BackupHeader): AsyncGenerator<Frame> {
  await using store = await RawStore.open(bus);
  yield { entry: header };
  for (const queue of await store.streams()) {
    if (!isQueue(queue) || !isBackedUp(queue.config.name)) continue;
    yield opening(queue);
    yield* store.queued(queue);
  }
  const buckets = bucketReader(store);
  // The bulk, so that little time passes between the ends that are chosen below.
  yield* buckets();
  const endOf = async (name: string): Promise<number> => (await store.info(name)).state.last_seq;
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    const [arrived, installed] = [await endOf(ARRIVALS), await endOf(ZOMBIES)];
    const cut = [await store.info(EVENTS)];
    yield* buckets();
    for (const name of [THREADS, INBOX, RECEIPTS]) cut.push(await store.info(name));
    const arrivals = await store.info(ARRIVALS);
    // These two go against that order: an arrival refers to its zombie, and a later leg to the end of the last.
    if (installed !== (await endOf(ZOMBIES)) || (await wasResumed(bus, arrived, arrivals.state.last_seq))) continue;
    for (const info of [...cut, arrivals, await store.info(BLOBS)]) {
      yield opening(info);
      yield* store.messages(info.config.name, 0, info.state.last_seq);
    }
    return;
  }
  throw new Error(
    'Zombies were changed or runs resumed or approved without a pause. Take the backup again in a moment.',
  );
}

/** The bytes of a backup file. Runs go on meanwhile. */
export const backUp = (bus: Bus, header: BackupHeader): AsyncGenerator<Buffer> => archived(frames(bus, header));
