import { Injectable } from '@nestjs/common';
import { steerIdOf, type EntryOf, type InboxMessage, type Zombie } from '@zombie/contracts';
import { recordReceipt } from '@zombie/intake';
import { Bus, type Disposition } from '@zombie/messaging';
import { Submissions } from '@zombie/orders';
import { Registry } from '@zombie/registry';
import { asksForBase, orderIn, Threads, type StoredEntry, type Thread } from '@zombie/threads';
import { ThreadRuns } from './thread-runs';

const ADOPTED_PAUSE_MS = 5000;

const isLive = (zombie: Zombie | undefined): zombie is Zombie =>
  zombie?.state === 'active' || zombie?.state === 'stopped';

/**
 * Brings a thread's entries to its run, in order. A message always goes into the run's inbox. If the run has ended
 * without reading it, it is resumed for that, so one that comes just as the run ends is no special case. Every step is
 * safe to repeat.
 */
@Injectable()
export class Taker {
  constructor(
    private readonly bus: Bus,
    private readonly threads: Threads,
    private readonly registry: Registry,
    private readonly runs: ThreadRuns,
    private readonly submissions: Submissions,
  ) {}

  async take(stored: Thread): Promise<Disposition> {
    const zombie = await this.registry.lastKnown(stored.zombie);
    let thread = stored;
    for await (const each of this.threads.after(thread, thread.taken)) {
      const { entry, position } = each;
      const has_posts = thread.has_posts || ('place' in entry && entry.place.kind !== 'steer');
      thread = { ...thread, taken: position, has_posts };
      if (entry.kind === 'message' && isLive(zombie)) thread = await this.deliver(zombie, thread, each, entry);
      // Stored at once, or a repeat would take the messages behind it for earlier ones.
      if (entry.kind === 'close') thread = await this.save(await this.stop(thread, entry));
    }
    if (isLive(zombie)) thread = await this.runs.goOn(zombie, thread);
    if (thread !== stored) await this.save(thread);
    if (thread.has_posts) await this.threads.ask(thread, 'speak');
    // A run that began outside the thread does not tell it when it ends.
    const state =
      thread.adopted === thread.run && thread.run ? (await this.runs.current(thread, thread.run))?.state : undefined;
    return state && !state.request.trigger?.thread && !state.lifecycle.ending ? ADOPTED_PAUSE_MS : 'done';
  }

  /** The rest is the speaker's to change. */
  private save(thread: Thread): Promise<Thread> {
    const { run, taken, stopped_at, is_closed, messaged_at, needs_base, repairs, has_posts } = thread;
    return this.threads.change(thread, {
      run,
      taken,
      stopped_at,
      is_closed,
      messaged_at,
      needs_base,
      repairs,
      has_posts,
    });
  }

  private async deliver(
    zombie: Zombie,
    before: Thread,
    { id, at }: StoredEntry,
    message: EntryOf<'message'>,
  ): Promise<Thread> {
    // Red CI that was seen just before the work was stopped.
    if (message.cause && before.is_closed) return before;
    const repairs = message.cause ? before.repairs + (message.cause === 'ci' ? 1 : 0) : 0;
    const thread = { ...before, repairs, is_closed: false, messaged_at: at.toISOString() };
    if (!thread.run) return { ...thread, run: await this.runs.start(zombie, thread, id, message) };
    const { actor, place, cause } = message;
    const steer: InboxMessage = { kind: 'steer', id: steerIdOf(id), actor, text: orderIn(message) };
    if (await this.bus.streams.addOnce('inbox', `${thread.run}.${id}`, steer)) {
      const about = { source: place.kind, actor, event: cause ?? 'message', run_id: thread.run };
      await recordReceipt(this.bus.streams, zombie.name, { ...about, outcome: 'accepted' });
    }
    return { ...thread, needs_base: thread.needs_base || asksForBase(message) };
  }

  private async stop(thread: Thread, { run = thread.run ?? undefined, actor }: EntryOf<'close'>): Promise<Thread> {
    if (!run || run !== thread.run) return thread;
    if (!(await this.runs.current(thread, run))?.state.lifecycle.ending) await this.submissions.cancel(run, actor);
    const stopped_at = (await this.bus.streams.last('inbox', `${run}.*`))?.position ?? 0;
    return { ...thread, stopped_at, is_closed: true, needs_base: false };
  }
}
