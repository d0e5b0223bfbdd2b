import { Injectable } from '@nestjs/common';
import {
  ThreadView,
  type EntryPage,
  type EntryQuery,
  type EntryView,
  type ThreadPage,
  type ThreadQuery,
} from '@zombie/api';
import { NotFound, oneLine, ThreadId } from '@zombie/contracts';
import { Bus, type BucketStream } from '@zombie/messaging';
import { Thread, threadAt, Threads, type StoredEntry, type ThreadRef } from '@zombie/threads';
import { Records } from '@zombie/views';

export const entryView = ({ id, position, at, entry }: StoredEntry): EntryView => ({
  id,
  position,
  at: at.toISOString(),
  entry,
});

/** What people call a thread by: its id, or else the name that they gave it. */
export const refOf = (zombie: string, name: string): ThreadRef =>
  ThreadId.safeParse(name).success ? { zombie, id: name } : threadAt(zombie, { kind: 'steer', name });

/** What people ask about threads. */
@Injectable()
export class ThreadViews {
  private readonly changes: BucketStream<Thread>;
  /** How far each thread has come in the one stream of all entries, as of `revision` of their bucket. */
  private readonly order = new Map<string, ThreadRef & { position: number; revision: number }>();
  private revision = 0;

  constructor(
    bus: Bus,
    private readonly threads: Threads,
    private readonly records: Records,
  ) {
    this.changes = bus.bucketStream('threads', Thread);
  }

  async named(zombie: string, name: string): Promise<Thread> {
    const thread = await this.threads.find(refOf(zombie, name));
    if (thread) return thread;
    throw new NotFound(
      `"${zombie}" has no thread "${oneLine(name, 100)}". "zombiectl threads ${zombie}" shows its threads.`,
    );
  }

  async message(thread: Thread, id: string): Promise<StoredEntry> {
    const stored = await this.threads.entryWithId(thread, id);
    if (stored?.entry.kind === 'message') return stored;
    throw new NotFound(`${thread.id} has no message ${id}. Use the message_id that you got when you sent it.`);
  }

  async of(thread: Thread): Promise<ThreadView> {
    const [last, run] = await Promise.all([
      this.threads.last(thread),
      thread.run ? this.records.find(thread.run) : undefined,
    ]);
    return ThreadView.parse({ ...thread, run: run ?? null, active_at: (last?.storedAt ?? new Date()).toISOString() });
  }

  async list({ zombie, limit, cursor }: ThreadQuery): Promise<ThreadPage> {
    await this.catchUp();
    const known = [...this.order.values()].filter((each) => !zombie || each.zombie === zombie);
    // No worker has come to these yet.
    for (const each of known) each.position ||= (await this.threads.last(each))?.position ?? 0;
    const rest = known
      .filter(({ position }) => position > 0 && position <= Number(cursor ?? Infinity))
      .sort((a, b) => b.position - a.position);
    const found = await Promise.all(rest.slice(0, limit).map((ref) => this.threads.find(ref)));
    return {
      items: await Promise.all(found.flatMap((thread) => (thread ? this.of(thread) : []))),
      next_cursor: rest[limit]?.position.toString() ?? null,
    };
  }

  async entries(thread: Thread, { limit, cursor, after }: EntryQuery): Promise<EntryPage> {
    const items: EntryView[] = [];
    for await (const stored of this.threads.before(thread, Number(cursor ?? Infinity), after)) {
      if (items.length === limit) return { items, next_cursor: String(stored.position + 1) };
      items.push(entryView(stored));
    }
    return { items, next_cursor: null };
  }

  /** A console asks again and again, so only what has changed is read. */
  private async catchUp(): Promise<void> {
    if (!(await this.changes.hasChanged('>', this.revision))) return;
    for await (const { key, revision, value } of this.changes.changes(['>'], this.revision)) {
      // Another request may be ahead of this one.
      if (revision <= (this.order.get(key)?.revision ?? 0)) continue;
      if (!value) this.order.delete(key);
      else
        this.order.set(key, {
          zombie: value.zombie,
          id: value.id,
          position: Math.max(value.taken, value.spoken),
          revision,
        });
      this.revision = Math.max(this.revision, revision);
    }
  }
}
