import { Inject, Injectable } from '@nestjs/common';
import { BadInput, entryOfSteer, upstreamOf, type EntryOf, type Zombie } from '@zombie/contracts';
import { EventStore, type Journal } from '@zombie/event-store';
import { apiAt, deadEndOf } from '@zombie/forges';
import { cancelPosition, wakeInboxReader } from '@zombie/inbox';
import { Intake, unreadSteers } from '@zombie/intake';
import type { Steer } from '@zombie/log';
import { Bus } from '@zombie/messaging';
import { Resumes, Submissions } from '@zombie/orders';
import { deliveredBy, isVerdict, refusalToResume, untoldFrom, type RunState } from '@zombie/run';
import { legKey } from '@zombie/slots';
import { HISTORY_BYTES, recalled, reportIdentity, taskFor, Threads, wantsBase, type Thread } from '@zombie/threads';
import { Vault } from '@zombie/vault';
import { Records } from '@zombie/views';
import { SETTINGS, type IngressSettings } from '../settings';
import type { Turn } from './turn';

const ASKING_MS = 10_000;
const CLOSED = 'This pull request is merged or closed, so no more is done on it. Mention the zombie on an issue.';

/** Starts and stops a thread's runs, and has one that has ended go on. */
@Injectable()
export class ThreadRuns {
  constructor(
    private readonly bus: Bus,
    private readonly threads: Threads,
    private readonly events: EventStore,
    private readonly records: Records,
    private readonly intake: Intake,
    private readonly resumes: Resumes,
    private readonly submissions: Submissions,
    private readonly vault: Vault,
    @Inject(SETTINGS) private readonly settings: IngressSettings,
  ) {}

  /** Resolves to the run that begins with the message of this id. */
  async start(
    zombie: Zombie,
    thread: Thread,
    id: string,
    message: EntryOf<'message'>,
    task = taskFor(message),
  ): Promise<string> {
    const { actor, place, attended } = message;
    const offer = { source: place.kind, actor, identity: `${thread.id} ${id}`, event: 'message', attended };
    const taken = await this.intake.accept(zombie, { ...offer, message: task, title: thread.title, thread });
    if (taken.outcome === 'filtered') throw new Error(taken.reason);
    return taken.run_id;
  }

  async stop(thread: Thread, { run = thread.run ?? undefined, actor }: EntryOf<'close'>, turn: Turn): Promise<Thread> {
    if (!run || run !== thread.run) return thread;
    // Work for a run with no log would be set aside.
    await this.records.begun(run);
    const hasEnded = (await this.current(thread, run))?.state.lifecycle.ending;
    turn.confirm();
    if (!hasEnded) await this.submissions.cancel(run, actor);
    const stopped_at = (await this.bus.streams.last('inbox', `${run}.*`))?.position ?? 0;
    return { ...thread, stopped_at, is_closed: true, needs_base: false };
  }

  /** Whether its run is under way and began outside the thread, which it will then not tell of its end. */
  async isSilent(thread: Thread): Promise<boolean> {
    const { run, adopted } = thread;
    const state = run && run === adopted ? (await this.current(thread, run))?.state : undefined;
    return state !== undefined && !state.request.trigger?.thread && !state.lifecycle.ending;
  }

  /** The run's log, with any resume that is on its way. A cancel sent before that is in the log would be dropped. */
  private async current({ zombie }: Thread, run: string): Promise<Journal | undefined> {
    const journal = await this.events.load(run);
    if (!journal?.state.lifecycle.ending) return journal;
    const next = legKey(zombie, run, journal.state.lifecycle.leg.number + 1);
    if (!(await this.bus.streams.last('arrivals', next))) return journal;
    await this.records.moved(run, journal.position);
    return this.events.load(run);
  }

  /** If the run has ended with messages unread, they resume it. Where it cannot go on, that is the `dead_end`. */
  async goOn(zombie: Zombie, thread: Thread, turn: Turn): Promise<Thread> {
    if (!thread.run || !(await this.events.head(thread.run))?.ended) return thread;
    const journal = await this.current(thread, thread.run);
    if (!journal?.state.lifecycle.ending) return thread;
    const { state } = journal;
    if (state.request.trigger?.thread && !(await this.threads.entry(thread, reportIdentity(state)))) {
      // The report comes first, and asks for this again. After a restore, nobody may be about to add it.
      await wakeInboxReader(this.bus.streams, thread.run);
      return thread;
    }
    const unread = await this.unread(thread, state);
    const last = unread.at(-1);
    if (!last && !(thread.needs_base && isVerdict(state.lifecycle.ending))) return thread;
    const dead_end = refusalToResume(state) ?? (await this.closedPull(zombie, state));
    if (dead_end) return { ...thread, needs_base: false, dead_end };
    const entry = last && (await this.messageOf(thread, last));
    const update = wantsBase(state, thread.needs_base) ? { ref: thread.target } : undefined;
    turn.confirm();
    await this.resumes.forThread(journal, zombie, thread, { steer: last, update, attended: entry?.attended });
    return { ...thread, needs_base: false };
  }

  /** Without those that were sent before someone stopped the work. A later resume passes them on. */
  private async unread(thread: Thread, state: RunState): Promise<Steer[]> {
    const { streams } = this.bus;
    const { lifecycle, inbox, request } = state;
    const isCancelled = lifecycle.ending?.status === 'CANCELLED';
    const after = Math.max(thread.stopped_at, isCancelled ? await cancelPosition(streams, request.run) : 0);
    // A resume with no message, such as an acceptance, takes in what was waiting and may give the agent no turn.
    const waiting = lifecycle.resumed?.message === null ? inbox.steers.slice(inbox.told.steers) : [];
    const untold = waiting.filter(({ position }) => position <= untoldFrom(state));
    return [...untold, ...(await unreadSteers(streams, state, Infinity))].filter(({ position }) => position > after);
  }

  /** If the forge does not say, the run asks again before it calls a model. */
  private async closedPull({ profile }: Zombie, state: RunState): Promise<string | undefined> {
    const [branch, url] = [deliveredBy(state)?.branch, upstreamOf(state.request.source)?.url];
    if (!branch || !url || !state.request.profile.delivery?.pull_request) return undefined;
    const signal = AbortSignal.timeout(ASKING_MS);
    try {
      const { credentials } = await this.vault.read();
      const api = apiAt(url, { profile, credentials, github: this.settings.github }, signal);
      return api && (await deadEndOf(api, branch));
    } catch (error) {
      if (error instanceof BadInput || signal.aborted) return undefined;
      throw error;
    }
  }

  /** An operator's `steer --run` is in no thread's entry. */
  private async messageOf(
    thread: Thread,
    { id, actor, text }: Steer,
  ): Promise<EntryOf<'message'> & { position: number }> {
    const own = entryOfSteer(id);
    const stored = own ? await this.threads.entryWithId(thread, own) : undefined;
    if (stored?.entry.kind === 'message') return { ...stored.entry, position: stored.position };
    return { kind: 'message', place: thread.place, actor, text, position: Infinity };
  }

  /**
   * Brings the unread messages of a run at its `dead_end` to a new one. That was stored first, so that a repeat starts
   * the same run whatever has come since. What was said on a pull request, or about its CI, ends with it.
   */
  async startAnew(zombie: Zombie | undefined, thread: Thread): Promise<Thread> {
    const state = thread.run ? (await this.events.load(thread.run))?.state : undefined;
    const unread = state ? await this.unread(thread, state) : [];
    const text = zombie ? CLOSED : (thread.dead_end ?? '');
    let run: string | undefined;
    for (const steer of unread) {
      const message = await this.messageOf(thread, steer);
      const { place, cause } = message;
      if (!zombie || (place.kind === 'forge' && place.is_pull && !thread.base)) {
        if (!cause) await this.threads.add(thread, `dropped ${steer.id}`, { kind: 'note', place, text });
      } else if (run) {
        await this.bus.streams.addOnce('inbox', `${run}.${entryOfSteer(steer.id) ?? steer.position}`, {
          ...steer,
          kind: 'steer',
        });
      } else run = await this.start(zombie, thread, steer.id, message, await this.taskWithHistory(thread, message));
    }
    const stopped_at = unread.at(-1)?.position ?? thread.stopped_at;
    return { ...thread, stopped_at, run: run ?? thread.run, dead_end: undefined, target: undefined };
  }

  private async taskWithHistory(thread: Thread, message: EntryOf<'message'> & { position: number }): Promise<string> {
    const earlier: string[] = [];
    let length = 0;
    for await (const { entry } of this.threads.before(thread, message.position)) {
      earlier.push(recalled(entry));
      if ((length += earlier.at(-1)?.length ?? 0) > HISTORY_BYTES) break;
    }
    return taskFor(message, earlier, await this.threads.firstMessage(thread));
  }
}
