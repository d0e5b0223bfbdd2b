import { RunEvent } from '@zombie/log';
import type { Streams } from '@zombie/messaging';
import { z } from 'zod';

// These let others learn how far a run is without reading its events.
const HEAD = 'Zombie-Head';
export const ENDED = 'Zombie-Ended';

export const Commit = z.array(RunEvent).min(1);

export interface StoredCommit {
  position: number;
  events: RunEvent[];
}

export interface Head {
  position: number;
  ended: boolean;
  storedAt: Date;
}

/** One message is one atomic commit. Gives its position, or undefined if another writer has moved the log on. */
export async function append(
  streams: Streams,
  run: string,
  position: number,
  events: readonly RunEvent[],
): Promise<number | undefined> {
  const last = events.at(-1);
  if (!last) return position;
  const headers = { [HEAD]: last.hash, ...(last.type === 'run_ended' && { [ENDED]: 'true' }) };
  const stored = await streams.addAfter('events', run, position, events, headers);
  if (stored !== undefined) return stored;
  // A write whose acknowledgement was lost conflicts with itself when it is sent again.
  const next = await streams.after('events', run, position);
  return next?.header(HEAD) === last.hash ? next.position : undefined;
}

/** Whether the run's commit at `position` ends in this event. */
export async function endsIn(streams: Streams, run: string, position: number, { hash }: RunEvent): Promise<boolean> {
  const stored = await streams.after('events', run, position - 1);
  return stored?.position === position && stored.header(HEAD) === hash;
}

export async function* commitsAfter(streams: Streams, run: string, start: number): AsyncGenerator<StoredCommit> {
  let stored = await streams.after('events', run, start);
  while (stored) {
    yield { position: stored.position, events: await stored.read(Commit) };
    stored = await streams.after('events', run, stored.position);
  }
}

/** For a reader that keeps up. It takes a few requests to begin, and then one for a thousand commits. */
export async function* commitsInBulk(streams: Streams, run: string, start: number): AsyncGenerator<StoredCommit> {
  for await (const stored of streams.since('events', run, start))
    yield { position: stored.position, events: await stored.read(Commit) };
}

export async function headOf(streams: Streams, run: string): Promise<Head | undefined> {
  const last = await streams.last('events', run);
  return last && { position: last.position, ended: last.header(ENDED) !== undefined, storedAt: last.storedAt };
}
