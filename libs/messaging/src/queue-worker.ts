import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Consumer, ConsumerMessages, JsMsg } from '@nats-io/jetstream';
import type { Log } from '@zombie/telemetry';
import { LEASE_MS } from './topology';

export interface Delivery {
  /** Fires when the process is stopping: finish what cannot be repeated, and release the rest. */
  draining: AbortSignal;
  /** Of the span that sent it, if a run's holder did. */
  traceparent?: string;
}

/**
 * `done`: the outcome is on disk. `release`: another worker can have it now. `later`: in a moment.
 * `lost`: another worker has it already, and any answer from here would end that one's lease. `invalid`: nobody can.
 */
export type Disposition = 'done' | 'release' | 'later' | 'lost' | 'invalid';

/** What becomes of work whose handler threw. `about` are fields for the log. */
export function tryAgain(log: Log, error: unknown, about: object): Disposition {
  log.error({ err: error, ...about }, 'handling failed, and will be tried again');
  return 'later';
}

const HEARTBEAT_MS = LEASE_MS / 4;
const LATER_MS = 1000;
const PULL_MS = 5000;

/** Pulls from one queue as far as there is room, and keeps the lease on what it holds. */
export class QueueWorker {
  private readonly stopping = new AbortController();
  /** By their place in the stream. */
  private readonly held = new Map<number, Promise<void>>();
  private readonly pulling: Promise<void>;
  private pull: ConsumerMessages | undefined;
  private roomMade = (): void => undefined;

  constructor(
    private readonly consumer: Consumer,
    private readonly capacity: number,
    private readonly handle: (message: JsMsg, delivery: Delivery) => Promise<Disposition>,
    private readonly log: Log,
    private readonly pullFailed = (error: unknown): void => log.warn({ err: error }, 'pulling failed'),
  ) {
    setMaxListeners(0, this.stopping.signal);
    this.pulling = this.keepPulling();
  }

  async drain(): Promise<void> {
    this.stopping.abort();
    this.pull?.stop();
    await this.pulling;
    await Promise.all(this.held.values());
  }

  private async keepPulling(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      if (this.held.size >= this.capacity) {
        await new Promise<void>((resolve) => (this.roomMade = resolve));
        continue;
      }
      try {
        this.pull = await this.consumer.fetch({ max_messages: this.capacity - this.held.size, expires: PULL_MS });
        if (signal.aborted) this.pull.stop();
        for await (const message of this.pull) this.take(message);
      } catch (error) {
        this.pullFailed(error);
        await sleep(LATER_MS, undefined, { signal }).catch(() => undefined);
      }
    }
  }

  private take(message: JsMsg): void {
    // The lease ran out while this process stood still. The work that it has begun goes on.
    if (this.held.has(message.seq)) return;
    const holding = this.hold(message)
      .catch((error: unknown) => this.log.warn({ err: error, subject: message.subject }, 'acknowledging failed'))
      .finally(() => {
        this.held.delete(message.seq);
        this.roomMade();
      });
    this.held.set(message.seq, holding);
  }

  private async hold(message: JsMsg): Promise<void> {
    const heartbeat = setInterval(() => message.working(), HEARTBEAT_MS);
    const delivery = { draining: this.stopping.signal, traceparent: message.headers?.get('traceparent') || undefined };
    const disposition = await this.handle(message, delivery).catch((error: unknown) =>
      tryAgain(this.log, error, { subject: message.subject }),
    );
    clearInterval(heartbeat);
    if (disposition === 'done') message.ack();
    else if (disposition === 'invalid') message.term();
    else if (disposition !== 'lost') message.nak(disposition === 'later' ? LATER_MS : undefined);
  }
}
