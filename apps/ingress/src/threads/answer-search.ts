import type { EntryView } from '@zombie/api';
import type { ThreadEntry } from '@zombie/contracts';
import { cancelPosition } from '@zombie/inbox';
import type { Streams } from '@zombie/messaging';
import type { Registry } from '@zombie/registry';
import type { StoredEntry, ThreadRef, Threads } from '@zombie/threads';
import { entryView } from './views';

/** By then the report of a run that the kill has cancelled is there. */
const KILL_MS = 5000;

/** Looks through a thread's entries for the one that answers a message. Each look goes on from the last. */
export class AnswerSearch {
  answer: EntryView | undefined;
  /** The run that has the message, once one has. */
  run: string | undefined;
  private seen: number;
  private aliveAt = Date.now();

  constructor(
    private readonly streams: Streams,
    private readonly threads: Threads,
    private readonly registry: Registry,
    private readonly thread: ThreadRef,
    private readonly message: StoredEntry,
  ) {
    this.seen = message.position;
  }

  /** Whether there is an answer. */
  async look(): Promise<boolean> {
    if (this.answer) return true;
    const thread = await this.threads.find(this.thread);
    if (!thread || thread.taken < this.message.position) return false;
    this.run = thread.run ?? undefined;
    for await (const stored of this.threads.after(thread, this.seen)) {
      this.seen = stored.position;
      if (!(await this.isAnswer(stored.entry))) continue;
      if (stored.entry.kind === 'report') this.run = stored.entry.run;
      this.answer = entryView(stored);
      return true;
    }
    return this.hasNobodyLeft();
  }

  private async isAnswer(entry: ThreadEntry): Promise<boolean> {
    if (entry.kind === 'close') return (entry.run ?? this.run) === this.run;
    if (entry.kind !== 'report' || entry.approval) return false;
    const place = (await this.streams.last('inbox', `${entry.run}.${this.message.id}`))?.position;
    // The message that a run begins with is not in its inbox.
    if (place === undefined || place <= entry.read) return true;
    return entry.status === 'CANCELLED' && place < (await cancelPosition(this.streams, entry.run));
  }

  private async hasNobodyLeft(): Promise<boolean> {
    if (Date.now() - this.aliveAt < KILL_MS) return false;
    const { zombie } = this.thread;
    const state = (await this.registry.find(zombie))?.state;
    if (state === 'active' || state === 'stopped') return ((this.aliveAt = Date.now()), false);
    const text = `The zombie "${zombie}" was killed before it answered. Install it again to revive it.`;
    const { entry } = this.message;
    if (entry.kind === 'message')
      this.answer = entryView({ ...this.message, entry: { kind: 'note', place: entry.place, text } });
    return true;
  }
}
