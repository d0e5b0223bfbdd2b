import { Injectable } from '@nestjs/common';
import { steerIdOf, type EntryOf, type InboxMessage, type Zombie } from '@zombie/contracts';
import { recordReceipt } from '@zombie/intake';
import { Bus, type Disposition } from '@zombie/messaging';
import { Registry } from '@zombie/registry';
import { asksForBase, orderIn, Threads, type StoredEntry, type Thread } from '@zombie/threads';
import { ThreadRuns } from './thread-runs';
import type { Turn } from './turn';

const ADOPTED_PAUSE_MS = 5000;
const KILLED = 'The zombie was killed before it read this. Send it again once the zombie is installed.';

const isLive = (zombie: Zombie | undefined): zombie is Zombie =>
  zombie?.state === 'active' || zombie?.state === 'stopped';

function countsAfter(
  { repairs, merges }: Thread,
  { cause, is_bot }: EntryOf<'message'>,
): Pick<Thread, 'repairs' | 'merges'> {
  if (cause === 'conflict' || cause === 'push') return { repairs, merges: merges + 1 };
  return cause === 'ci' || is_bot ? { repairs: repairs + 1, merges } : { repairs: 0, merges: 0 };
}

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
  ) {}

  async take(found: Thread, turn: Turn): Promise<Disposition> {
    const known = await this.registry.lastKnown(found.zombie);
    const zombie = isLive(known) ? known : undefined;
    let stored = found;
    const save = async (after: Thread): Promise<Thread> => (stored = await this.threads.change(stored, after));
    let thread = found.dead_end ? await save(await this.runs.startAnew(zombie, found)) : found;
    for await (const each of this.threads.after(thread, thread.taken)) {
      const { id, entry, position } = each;
      const has_posts = thread.has_posts || ('place' in entry && entry.place.kind !== 'steer');
      thread = { ...thread, taken: position, has_posts };
      turn.confirm();
      if (entry.kind === 'message' && zombie) thread = await this.deliver(zombie, thread, each, entry);
      else if (entry.kind === 'message' && !entry.cause)
        await this.threads.add(thread, `killed ${id}`, { kind: 'note', place: entry.place, text: KILLED });
      // Stored at once, or a repeat would take the messages behind it for earlier ones.
      if (entry.kind === 'close') thread = await save(await this.runs.stop(thread, entry, turn));
    }
    // Asked first as well, since it may end just after `goOn` has looked.
    const wasSilent = await this.runs.isSilent(thread);
    thread = await save(zombie ? await this.runs.goOn(zombie, thread, turn) : thread);
    if (thread.dead_end) thread = await save(await this.runs.startAnew(zombie, thread));
    if (thread.has_posts) await this.threads.ask(thread, 'speak');
    return wasSilent || (await this.runs.isSilent(thread)) ? ADOPTED_PAUSE_MS : 'done';
  }

  private async deliver(
    zombie: Zombie,
    before: Thread,
    { id }: StoredEntry,
    message: EntryOf<'message'>,
  ): Promise<Thread> {
    // Red CI that was seen just before the work was stopped.
    if (message.cause && before.is_closed) return before;
    const thread = {
      ...before,
      ...countsAfter(before, message),
      is_closed: false,
      target: message.base ?? before.target,
    };
    if (!thread.run) return { ...thread, run: await this.runs.start(zombie, thread, id, message) };
    const { actor, place, cause } = message;
    const steer: InboxMessage = { kind: 'steer', id: steerIdOf(id), actor, text: orderIn(message) };
    if (await this.bus.streams.addOnce('inbox', `${thread.run}.${id}`, steer)) {
      const about = { source: place.kind, actor, event: cause ?? 'message', run_id: thread.run };
      await recordReceipt(this.bus.streams, zombie.name, { ...about, outcome: 'accepted' });
    }
    return { ...thread, needs_base: thread.needs_base || asksForBase(message) };
  }
}
