import { retryDuringOutage, type Bucket, type Bus } from '@zombie/messaging';
import { z } from 'zod';

/** The buckets that hold nothing but what the logs and the arrivals say. */
export const INDEXES = ['accounts', 'slots', 'listing', 'records', 'spend'] as const;
type IndexName = (typeof INDEXES)[number];

const KEY = 'unfinished';
const LEADER_WAIT_MS = 10_000;

/** Set for as long as a restore is writing, and so also after one was killed. */
export async function restoreMark(bus: Bus): Promise<{ isSet: boolean; set(to: boolean): Promise<void> }> {
  const bucket = await bus.bucket('restore', z.boolean());
  // On a new cluster the bucket may have no leader yet.
  const isSet = await retryDuringOutage(() => bucket.get(KEY), AbortSignal.timeout(LEADER_WAIT_MS));
  return { isSet: isSet ?? false, set: (to) => bucket.put(KEY, to) };
}

export async function refuseHalfRestored(bus: Bus): Promise<void> {
  if (!(await restoreMark(bus)).isSet) return;
  throw new Error('A restore is under way, or was cut short. If none is running, run "zombiectl restore FILE" again.');
}

export const asIndex = <Value>(
  bucket: Bucket<Value>,
  bus: Bus,
  name: IndexName,
  schema: z.ZodType<Value>,
): Bucket<Value> => bucket.recreatedBy(() => bus.bucket(name, schema));

export async function openIndex<Value>(bus: Bus, name: IndexName, schema: z.ZodType<Value>): Promise<Bucket<Value>> {
  const [bucket] = await Promise.all([bus.bucket(name, schema), refuseHalfRestored(bus)]);
  return asIndex(bucket, bus, name, schema);
}

export async function dropIndexes(bus: Bus): Promise<void> {
  for (const name of INDEXES) {
    const bucket = await bus.bucket(name, z.unknown());
    if (name === 'records') await bus.bucketStream(name, z.unknown()).drop('>');
    // Key by key, since the marker that this leaves fails any update that was decided before it.
    else for (const key of await bucket.keys('>')) await bucket.delete(key);
  }
}
