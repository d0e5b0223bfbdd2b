import { setTimeout as sleep } from 'node:timers/promises';
import { BadInput, messageOf, PlaceError, type ForgeTrigger, type Zombie } from '@zombie/contracts';
import type { Bucket, RunningService } from '@zombie/messaging';
import type { Log } from '@zombie/telemetry';
import { watchKey, type Watch } from '@zombie/threads';
import type { Cursor, Poller } from './poller';

/** The least time between two looks, however many webhooks come. */
const GAP_MS = 200;
/** After a webhook, since a forge's API may lag behind it, and works out conflicts in its own time. */
const FOLLOW_UPS_MS = [1000, 4000, 15_000];
const UNSURE_MS = 3000;
const UNSURE_LOOKS = 5;

export interface Watching {
  zombie: Zombie;
  trigger: ForgeTrigger;
  url: string;
}

/** Looks at one repo for one zombie: at its trigger's interval, and at once when a webhook comes. */
export class RepoWatch implements RunningService {
  private readonly closed = new AbortController();
  private readonly running: Promise<void>;
  private woken = new AbortController();
  private followUps: number[] = [];
  private stored: Watch | undefined;

  constructor(
    private readonly watching: Watching,
    private readonly poller: Poller,
    private readonly watches: Bucket<Watch>,
    private readonly log: Log,
    firstPauseMs: number,
  ) {
    this.running = this.keepLooking(firstPauseMs);
  }

  wake(): void {
    this.followUps = [...FOLLOW_UPS_MS];
    this.woken.abort();
  }

  async close(): Promise<void> {
    this.closed.abort();
    this.woken.abort();
    await this.running;
  }

  private async keepLooking(firstPauseMs: number): Promise<void> {
    const { zombie, trigger, url } = this.watching;
    const { signal } = this.closed;
    const pause = (ms: number, signal: AbortSignal): Promise<void> =>
      sleep(ms, undefined, { signal }).catch(() => undefined);
    let cursor: Cursor | undefined;
    let [hadNews, unsure] = [false, 0];
    for (let ms = firstPauseMs; await pause(ms, this.woken.signal), !signal.aborted;) {
      this.woken = new AbortController();
      ms = Math.min(trigger.poll_ms, this.followUps.shift() ?? Infinity);
      try {
        cursor ??= await this.load();
        const { hasNews, isUnsure, problem } = await this.poller.look(zombie, trigger, url, cursor, signal);
        // Once more after the last news, so that a restart does not read that again.
        await this.store({
          ...((hasNews || hadNews) && { since: cursor.since.toISOString() }),
          pulls: [...cursor.pulls],
          problem,
        });
        [hadNews, unsure] = [hasNews, isUnsure ? unsure + 1 : 0];
        if (isUnsure && unsure <= UNSURE_LOOKS) ms = Math.min(ms, UNSURE_MS);
      } catch (error) {
        if (signal.aborted) return;
        await this.complain(error);
        // A rate limit is waited out, whatever webhooks come.
        if (error instanceof PlaceError && error.retryMs !== undefined) {
          await pause(error.retryMs, signal);
          ms = error.retryMs > trigger.poll_ms ? 0 : ms;
        }
      }
      await pause(Math.min(GAP_MS, ms), signal);
      ms = Math.max(0, ms - GAP_MS);
    }
  }

  /** A repo is read from when the zombie was installed with it. What was labelled earlier starts nothing. */
  private async load(): Promise<Cursor> {
    const { zombie, url } = this.watching;
    const since = zombie.installed_at.replace(/\.\d+/, '');
    const first: Watch = { url, since, pulls: [], problem: null };
    this.stored = await this.watches.update(watchKey(zombie.name, url), (known) =>
      Promise.resolve(known ? { result: known } : { value: first, result: first }),
    );
    return { since: new Date(this.stored.since), pulls: new Set(this.stored.pulls), seen: new Map() };
  }

  private async store(change: Partial<Watch>): Promise<void> {
    const next = this.stored && { ...this.stored, ...change };
    if (!next || JSON.stringify(next) === JSON.stringify(this.stored)) return;
    await this.watches.put(watchKey(this.watching.zombie.name, this.watching.url), next);
    this.stored = next;
  }

  private async complain(error: unknown): Promise<void> {
    const problem = messageOf(error);
    if (problem === this.stored?.problem) return;
    const about = { zombie: this.watching.zombie.name, repo: this.watching.url };
    const isKnown = error instanceof PlaceError || error instanceof BadInput;
    this.log.warn({ ...about, ...(isKnown ? { problem } : { err: error }) }, 'a repo cannot be read');
    await this.store({ problem }).catch(() => undefined);
  }
}
