import { Inject, Injectable } from '@nestjs/common';
import { BadInput, PlaceError, type Place, type Post, type Zombie } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { digestOf } from '@zombie/intake';
import { LOG, type Disposition } from '@zombie/messaging';
import { Registry } from '@zombie/registry';
import type { RunState } from '@zombie/run';
import type { Log } from '@zombie/telemetry';
import {
  audienceAfter,
  isAmong,
  reportPost,
  statusParts,
  Threads,
  type StoredEntry,
  type Thread,
} from '@zombie/threads';
import { WrongKey } from '@zombie/vault';
import { SETTINGS, type IngressSettings } from '../settings';
import type { Turn } from './turn';
import { Voices } from './voices';

const REFUSED_PAUSE_MS = 60_000;
/** A post that is refused outright, as on a locked issue, is tried for this long or until people write elsewhere. */
const GIVE_UP_MS = 24 * 60 * 60_000;
/** How far a forge's clock may be behind. */
const SKEW_MS = 15 * 60_000;
const WATCH_MS = { least: 3000, most: 30_000 };

const isTrouble = (error: unknown): error is Error =>
  error instanceof PlaceError || error instanceof BadInput || error instanceof WrongKey;

const retryOf = (error: Error): number | undefined => (error instanceof PlaceError ? error.retryMs : undefined);

/** Posts for a thread, in the order of its entries. It looks for each post before it makes it, so a retry doubles none. */
@Injectable()
export class Speaker {
  constructor(
    private readonly threads: Threads,
    private readonly registry: Registry,
    private readonly events: EventStore,
    private readonly voices: Voices,
    @Inject(SETTINGS) private readonly settings: IngressSettings,
    @Inject(LOG) private readonly log: Log,
  ) {}

  async speak(found: Thread, turn: Turn): Promise<Disposition> {
    let thread = found;
    const zombie = await this.registry.lastKnown(thread.zombie);
    if (!zombie) return 'done';
    const entries: StoredEntry[] = [];
    // A message is acknowledged once it has a run.
    for await (const each of this.threads.after(thread, thread.spoken))
      if (each.position <= thread.taken) entries.push(each);
    let problem: string | null = null;
    /** What a place refuses outright is left out. */
    const optional = (work: Promise<void>): Promise<void> =>
      work.catch((error: unknown) => {
        if (!isTrouble(error) || retryOf(error) !== undefined) throw error;
        problem = error.message;
      });
    try {
      for (const { entry } of entries) {
        if (entry.kind === 'message' && entry.ref)
          await optional(this.acknowledge(zombie, entry.place, entry.ref, turn));
      }
      await optional(this.showStatus(zombie, thread, turn));
      let { audience } = thread;
      const lastReport = entries.findLast(({ entry }) => entry.kind === 'report')?.position ?? 0;
      for (const each of entries) {
        const telling = this.tell(zombie, each, audience.places, each.position < lastReport, turn);
        const holdsUp = ({ position, entry }: StoredEntry): boolean =>
          position > each.position && entry.kind === 'message' && !isAmong(audience.places, entry.place);
        const isGivenUp =
          Date.now() - each.at.getTime() > GIVE_UP_MS || (thread.problem !== null && entries.some(holdsUp));
        await (isGivenUp ? optional(telling) : telling);
        audience = audienceAfter(audience, each.entry);
        if (each.entry.kind !== 'message' || each === entries.at(-1))
          thread = await this.threads.change(thread, { spoken: each.position, audience });
      }
      await this.noteProblem(thread, problem);
      return 'done';
    } catch (error) {
      if (!isTrouble(error)) throw error;
      await this.noteProblem(thread, error.message);
      return retryOf(error) ?? REFUSED_PAUSE_MS;
    }
  }

  /** Comes back, less and less often, until the run ends. Nothing else says that an approval has been decided. */
  async watch(thread: Thread): Promise<Disposition> {
    const zombie = await this.registry.lastKnown(thread.zombie);
    if (!zombie || !thread.run) return 'done';
    const { state, digest } = await this.statusOf(zombie, thread, thread.run);
    if (digest !== thread.status?.digest) await this.threads.ask(thread, 'speak');
    if (state?.lifecycle.ending) return 'done';
    const since = Date.parse(state?.lifecycle.resumed?.at ?? state?.lifecycle.requestedAt ?? '') || Date.now();
    return Math.round(Math.min(WATCH_MS.most, Math.max(WATCH_MS.least, (Date.now() - since) / 4)));
  }

  private async acknowledge(zombie: Zombie, place: Place, ref: string, { signal }: Turn): Promise<void> {
    await (await this.voices.at(zombie, place, signal))?.voice.acknowledge(ref);
  }

  private async statusOf(
    { name, state: standing }: Zombie,
    thread: Thread,
    run: string,
  ): Promise<{ state: RunState | undefined; post: Post; digest: string }> {
    const state = (await this.events.load(run))?.state;
    const parts = statusParts({ name, isStopped: standing === 'stopped' }, run, state, this.settings.publicUrl);
    // With the leg, since an edit that was made and not stored may lie between two ends with the same words.
    return {
      state,
      post: { mark: `${thread.id}-status`, parts },
      digest: digestOf(parts, state?.lifecycle.leg.number),
    };
  }

  private async showStatus(zombie: Zombie, thread: Thread, turn: Turn): Promise<void> {
    const voice = (await this.voices.at(zombie, thread.place, turn.signal))?.voice;
    if (!voice || !thread.run) return;
    const { state, post, digest } = await this.statusOf(zombie, thread, thread.run);
    if (digest !== thread.status?.digest) {
      const known = thread.status?.id ?? (await voice.find(post.mark, new Date(Date.parse(thread.begun_at) - SKEW_MS)));
      turn.confirm();
      // One that a person has deleted stays deleted.
      if (known) await voice.edit(known, post);
      await this.threads.change(thread, { status: { id: known ?? (await voice.post(post)), digest } });
    }
    if (!state?.lifecycle.ending) await this.threads.ask(thread, 'watch');
  }

  private async tell(
    zombie: Zombie,
    { id, at, entry }: StoredEntry,
    audience: Place[],
    isLate: boolean,
    turn: Turn,
  ): Promise<void> {
    if (entry.kind !== 'note' && entry.kind !== 'report') return;
    for (const place of entry.kind === 'note' ? [entry.place] : audience) {
      const { voice, hasApprovers = false } = (await this.voices.at(zombie, place, turn.signal)) ?? {};
      const post: Omit<Post, 'mark'> | undefined =
        entry.kind === 'note'
          ? { parts: [{ kind: 'plain', text: entry.text }] }
          : reportPost(entry, place, hasApprovers, isLate);
      if (!voice || !post) continue;
      // Two zombies may have an entry of one id in the same place.
      const mark = digestOf(zombie.name, id).slice(0, 24);
      if (await voice.find(mark, new Date(at.getTime() - SKEW_MS))) continue;
      turn.confirm();
      await voice.post({ ...post, mark });
    }
  }

  private async noteProblem(thread: Thread, problem: string | null): Promise<void> {
    if (problem === thread.problem) return;
    if (problem) this.log.warn({ zombie: thread.zombie, thread: thread.id, problem }, 'a thread cannot post');
    await this.threads.change(thread, { problem });
  }
}
