import { isDeepStrictEqual } from 'node:util';
import { RunId, ThreadEntry, ThreadHead, ThreadId, ZombieName, type EntryOf, type Place } from '@zombie/contracts';
import { digestOf, idFor } from '@zombie/intake';
import type { Bucket, Bus, Stored } from '@zombie/messaging';
import { z } from 'zod';
import { Audience, identityOf } from './audience';
import { ask, type Task } from './tasks';

const AT_ONCE = 256;

/** How far a thread's entries have been dealt with. */
export const Thread = ThreadHead.extend({
  /** Its last run. */
  run: RunId.nullable(),
  /** The entries up to these places have reached a run, and have been posted. */
  taken: z.int(),
  spoken: z.int(),
  /** A run that was there before the thread, which began on its pull request. */
  adopted: RunId.optional(),
  /** The messages up to this place in the run's inbox came before the work was stopped, and do not resume it. */
  stopped_at: z.int(),
  /** Why its run cannot go on, while the unread messages are on their way to another. */
  dead_end: z.string().optional(),
  /** Its issue or pull request was closed, and no person has written since. */
  is_closed: z.boolean(),
  /** Someone has asked for the base to be merged, which only a resume does. */
  needs_base: z.boolean(),
  /** The branch that its pull request targets, which a person may have changed. */
  target: z.string().optional(),
  /** How often red CI or a bot, and how often a conflict, has woken the agent since a person last wrote. */
  repairs: z.int(),
  merges: z.int().default(0),
  /** Whether any of its places is one to post in. */
  has_posts: z.boolean(),
  audience: Audience,
  begun_at: z.iso.datetime(),
  /** Its status comment, and a digest of what that says. */
  status: z.object({ id: z.string(), digest: z.string() }).nullable(),
  /** Why it cannot post, if it cannot. */
  problem: z.string().nullable(),
});
export type Thread = z.infer<typeof Thread>;

export const ThreadRef = z.object({ zombie: ZombieName, id: ThreadId });
export type ThreadRef = z.infer<typeof ThreadRef>;

/** Another worker has, or may have, taken the task over. */
export class Overtaken extends Error {}

export interface StoredEntry {
  position: number;
  /** The same for the same entry, and fit for a subject. */
  id: string;
  at: Date;
  entry: ThreadEntry;
}

export const threadAt = (zombie: string, place: Place): ThreadRef => ({
  zombie,
  id: idFor('thr', zombie, place.kind, identityOf(place)),
});

const keyOf = ({ zombie, id }: ThreadRef): string => `${zombie}.${id}`;
export const entryIdOf = (identity: string): string => digestOf(identity).slice(0, 24);
const entryKey = (thread: ThreadRef, identity: string): string => `${keyOf(thread)}.${entryIdOf(identity)}`;

const read = async (stored: Stored): Promise<StoredEntry> => ({
  position: stored.position,
  id: stored.key.slice(stored.key.lastIndexOf('.') + 1),
  at: stored.storedAt,
  entry: await stored.read(ThreadEntry),
});

/**
 * Puts an entry at the end of a thread, unless one of this `identity` is there, and has it dealt with. Resolves to the
 * place of a new one. Safe to repeat.
 */
export async function addEntry(
  { streams }: Pick<Bus, 'streams'>,
  thread: ThreadRef,
  identity: string,
  entry: ThreadEntry,
): Promise<number | undefined> {
  const position = await streams.addAfter('threads', entryKey(thread, identity), 0, entry);
  await ask(streams, thread, 'take');
  return position;
}

/** Conversations. Each is a list of entries, in the one order in which they reach its run and are answered. */
export class Threads {
  private constructor(
    private readonly bus: Bus,
    private readonly bucket: Bucket<Thread>,
  ) {}

  static async open(bus: Bus): Promise<Threads> {
    return new Threads(bus, await bus.bucket('threads', Thread));
  }

  find(thread: ThreadRef): Promise<Thread | undefined> {
    return this.bucket.get(keyOf(thread));
  }

  /** A thread that is there stays as it is. */
  begin(head: ThreadHead, adopted?: string): Promise<Thread> {
    const value: Thread = {
      ...head,
      ...{
        run: adopted ?? null,
        adopted,
        taken: 0,
        spoken: 0,
        stopped_at: 0,
        needs_base: false,
        repairs: 0,
        merges: 0,
      },
      ...{
        is_closed: false,
        has_posts: false,
        audience: { places: [], is_answered: false },
        status: null,
        problem: null,
      },
      begun_at: new Date().toISOString(),
    };
    return this.bucket.update(keyOf(head), (known) =>
      Promise.resolve(known ? { result: known } : { value, result: value }),
    );
  }

  /** Stores the fields in which `after` differs from `before`. Throws `Overtaken` if another has changed one of them. */
  async change(before: Thread, after: Partial<Thread>): Promise<Thread> {
    const differs = (from: Partial<Thread> | undefined, field: string): boolean =>
      !isDeepStrictEqual(from?.[field as keyof Thread], before[field as keyof Thread]);
    const changed = Object.entries(after).filter(([field]) => differs(after, field));
    if (changed.length === 0) return before;
    return this.bucket.update(keyOf(before), (known) => {
      if (!known || changed.some(([field]) => differs(known, field))) throw new Overtaken();
      const value = { ...known, ...Object.fromEntries(changed) };
      return Promise.resolve({ value, result: value });
    });
  }

  /** For a store that may have lost the work that its threads had asked for. */
  async wakeAll(): Promise<void> {
    const keys = await this.bucket.keys('*.*');
    for (let at = 0; at < keys.length; at += AT_ONCE) {
      const batch = keys.slice(at, at + AT_ONCE).map((key) => key.split('.'));
      await Promise.all(batch.map(([zombie = '', id = '']) => this.ask({ zombie, id }, 'take')));
    }
  }

  add(thread: ThreadRef, identity: string, entry: ThreadEntry): Promise<number | undefined> {
    return addEntry(this.bus, thread, identity, entry);
  }

  entry(thread: ThreadRef, identity: string): Promise<StoredEntry | undefined> {
    return this.entryWithId(thread, entryIdOf(identity));
  }

  async entryWithId(thread: ThreadRef, id: string): Promise<StoredEntry | undefined> {
    const stored = await this.bus.streams.last('threads', `${keyOf(thread)}.${id}`);
    return stored && read(stored);
  }

  async firstMessage(thread: ThreadRef): Promise<EntryOf<'message'> | undefined> {
    for await (const { entry } of this.after(thread, 0)) if (entry.kind === 'message') return entry;
    return undefined;
  }

  /** The place and the time of its last entry. */
  last(thread: ThreadRef): Promise<Pick<Stored, 'position' | 'storedAt'> | undefined> {
    return this.bus.streams.last('threads', `${keyOf(thread)}.*`);
  }

  /** Whether the entry is there. Whoever added it may have died before it could ask for that to be dealt with. */
  async has(thread: Thread, identity: string): Promise<boolean> {
    const stored = await this.bus.streams.last('threads', entryKey(thread, identity));
    if (stored && stored.position > thread.taken) await this.ask(thread, 'take');
    return stored !== undefined;
  }

  /** Oldest first. */
  async *after(thread: ThreadRef, position: number): AsyncGenerator<StoredEntry> {
    const next = (after: number): Promise<Stored | undefined> =>
      this.bus.streams.after('threads', `${keyOf(thread)}.*`, after);
    for (let stored = await next(position); stored; stored = await next(stored.position)) yield await read(stored);
  }

  /** Newest first. */
  async *before(thread: ThreadRef, before = Infinity, after = 0): AsyncGenerator<StoredEntry> {
    for await (const stored of this.bus.streams.scan('threads', `${keyOf(thread)}.*`, { before, after }))
      yield await read(stored);
  }

  ask(thread: ThreadRef, task: Task): Promise<void> {
    return ask(this.bus.streams, thread, task);
  }
}
