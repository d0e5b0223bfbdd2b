import { setTimeout as sleep } from 'node:timers/promises';
import type { JsMsg } from '@nats-io/jetstream';
import type { Log } from '@zombie/telemetry';
import { z } from 'zod';
import type { Bucket } from './bucket';
import type { Bus } from './bus';
import type { Disposition, HandlerFailure } from './disposition';
import { idOf, keyOf, SetAside } from './set-aside';

const MAX_TRIES = 8;
/** A worker that lives this long after it took a message up was not killed by it. */
const TRIAL_MS = 10_000;
/** From this many deaths on, a message has its trial alone, so that those that only shared its worker are cleared. */
const SUSPECT_DEATHS = 3;
const COUNT_TIMEOUT_MS = 1000;
const KNOWN_MS = 60_000;
const KEPT_MS = 24 * 60 * 60_000;
const DIED = `Its worker died or stood still within ${TRIAL_MS / 1000} s of taking it up, ${MAX_TRIES} times in a row.`;

/** `on_trial` is set before the handler runs, so whoever finds it set knows that a worker died. */
const Count = z.object({ failures: z.int(), deaths: z.int(), on_trial: z.boolean() });
type Count = z.infer<typeof Count>;
const UNTRIED: Count = { failures: 0, deaths: 0, on_trial: false };

/** On a cluster only ingress may create a bucket, so it opens this one too. */
export const openAttemptCounts = (bus: Bus): Promise<Bucket<Count>> => bus.bucket('tries', Count, KEPT_MS);

/** What the queue is told. */
export type QueueAnswer = Exclude<Disposition, HandlerFailure | 'invalid'>;

const pauseAfter = (tries: number): number => 1000 * 2 ** (tries - 1);

/**
 * Counts a message's failures and its workers' deaths, and sets it aside at the limit. NATS's own count of deliveries
 * will not do, since waiting, drains and outages raise it too. A first delivery that succeeds reads and writes nothing.
 */
export class MessageAttempts {
  private opened: Promise<[Bucket<Count>, SetAside]> | undefined;
  /** The messages that this process has lately put off and outlived, so that waiting costs no writes. */
  private readonly harmless = new Set<string>();
  private hasSuspect = false;

  constructor(
    private readonly bus: Bus,
    private readonly log: Log,
  ) {}

  /** `handle` must not reject. This rejects if the count cannot be kept, which is an outage. */
  async attempt(message: JsMsg, handle: () => Promise<Disposition>): Promise<QueueAnswer> {
    const isOnTrial = message.redelivered && !this.harmless.has(idOf(message));
    const outcome = await (isOnTrial ? this.trial(message, handle) : handle());
    if (outcome === 'invalid') {
      return this.setAside(message, { cause: 'malformed', tries: 1, error: 'What it names does not exist.' });
    }
    if (typeof outcome !== 'object') return outcome;
    if (outcome.cause !== 'failing') return this.setAside(message, { ...outcome, tries: 1 });
    const { failures } = await this.change(message, (count) => ({ ...count, failures: count.failures + 1 }));
    return failures < MAX_TRIES ? pauseAfter(failures) : this.setAside(message, { ...outcome, tries: failures });
  }

  private async trial(message: JsMsg, handle: () => Promise<Disposition>): Promise<Disposition> {
    const before = await this.countOf(message);
    // Work that has been taken over must not wait for a count.
    if (!before) return handle();
    const deaths = before.deaths + (before.on_trial ? 1 : 0);
    if (deaths >= MAX_TRIES) return this.setAside(message, { cause: 'deadly', tries: deaths, error: DIED });
    const mark = (deaths: number, on_trial: boolean): Promise<Count> =>
      this.change(message, (count) => ({ ...count, deaths, on_trial }));
    const isSuspect = deaths >= SUSPECT_DEATHS;
    if (isSuspect && before.on_trial) return mark(deaths, false).then(() => pauseAfter(deaths));
    if (isSuspect && this.hasSuspect) return 'later';

    if (isSuspect) this.hasSuspect = true;
    let cleared: Promise<unknown> | undefined;
    const clear = (): Promise<unknown> =>
      (cleared ??= mark(0, false)
        .catch((error: unknown) => this.log.warn({ err: error }, 'could not clear a count of tries'))
        .finally(() => isSuspect && (this.hasSuspect = false)));
    const timer = setTimeout(() => void clear(), TRIAL_MS);
    try {
      await mark(deaths, true);
      const outcome = await handle();
      if (outcome === 'later' || typeof outcome === 'number') this.trust(idOf(message));
      return outcome;
    } finally {
      clearTimeout(timer);
      await clear();
    }
  }

  private async countOf(message: JsMsg): Promise<Count | undefined> {
    const read = this.open().then(async ([counts]) => (await counts.get(keyOf(message))) ?? UNTRIED);
    return Promise.race([read, sleep(COUNT_TIMEOUT_MS, undefined, { ref: false })]).catch(() => undefined);
  }

  private trust(id: string): void {
    this.harmless.add(id);
    setTimeout(() => this.harmless.delete(id), KNOWN_MS).unref();
  }

  private async change(message: JsMsg, edit: (count: Count) => Count): Promise<Count> {
    const [counts] = await this.open();
    return counts.update(keyOf(message), (before = UNTRIED) => {
      const value = edit(before);
      return Promise.resolve({ value, result: value });
    });
  }

  private async setAside(message: JsMsg, why: Parameters<SetAside['add']>[1]): Promise<'done'> {
    const [, setAside] = await this.open();
    await setAside.add(message, why);
    const about = { id: idOf(message), subject: message.subject, ...why };
    this.log.error(about, 'a message was set aside: see "zombiectl set-aside list"');
    return 'done';
  }

  private open(): Promise<[Bucket<Count>, SetAside]> {
    return (this.opened ??= Promise.all([openAttemptCounts(this.bus), SetAside.open(this.bus)]).catch(
      (error: unknown) => {
        this.opened = undefined;
        throw error;
      },
    ));
  }
}
