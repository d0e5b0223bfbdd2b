import type { Space } from '@zombie/contracts';

const DAY_MS = 24 * 3600_000;
/** With no lockfile, set-up depends on the registry too. A test can depend on the date. */
const LIFETIME_MS = { setup: 7 * DAY_MS, builds: 7 * DAY_MS, checkout: 7 * DAY_MS, result: DAY_MS };
/** Of the room that the disk would have without the cache. */
const DISK_SHARE = 1 / 4;

export type Held = { id: string; users: number; usedMs: number; isDiscarded?: boolean };
type Kept = Held & Space & { kind: keyof typeof LIFETIME_MS; parent?: string; madeMs: number };

export const isAlive = ({ kind, madeMs, isDiscarded }: Kept, nowMs: number): boolean =>
  !isDiscarded && Math.abs(nowMs - madeMs) <= LIFETIME_MS[kind];

/** The entries that must go: the dead, those whose parent goes, and then the least recently used. None that is in use. */
export function dueForRemoval<Entry extends Kept>(
  entries: readonly Entry[],
  { maxBytes, free, nowMs }: { maxBytes: number; free: Space; nowMs: number },
): Entry[] {
  const total = (kind: keyof Space, some: Iterable<Entry>): number => [...some].reduce((sum, it) => sum + it[kind], 0);
  const share = (kind: keyof Space): number => (free[kind] + total(kind, entries)) * DISK_SHARE;
  const room = { bytes: Math.min(maxBytes, share('bytes')), files: share('files') };
  const alive = new Set(entries.flatMap((entry) => (isAlive(entry, nowMs) ? entry.id : [])));
  const kept = new Set<string>();
  // A spare checkout only saves a copy, and all else stands on a set-up.
  const rank = ({ kind, users }: Entry): number => (users > 0 ? 0 : kind === 'setup' ? 1 : kind === 'checkout' ? 3 : 2);
  for (const entry of entries.toSorted((a, b) => rank(a) - rank(b) || b.usedMs - a.usedMs)) {
    const fits = maxBytes > 0 && entry.bytes <= room.bytes && entry.files <= room.files;
    const isWhole = alive.has(entry.id) && (!entry.parent || (alive.has(entry.parent) && kept.has(entry.parent)));
    if (entry.users === 0 && !(fits && isWhole)) continue;
    kept.add(entry.id);
    room.bytes -= entry.bytes;
    room.files -= entry.files;
  }
  return entries.filter(({ id }) => !kept.has(id));
}
