import type { EventBody } from '@zombie/log';
import type { RunState } from '@zombie/run';
import AsyncLock from 'async-lock';
import type { AbortableStep } from '../perform';

/** What the run's holder lends to an outside agent's turn. */
export interface Holder {
  state(): RunState;
  add(...events: readonly EventBody[]): void;
  commit(): Promise<void>;
  /** Rejects if the run has gone to another worker. */
  confirm(): Promise<void>;
  /** Records what has come to the run's inbox. */
  readInbox(): Promise<void>;
  perform(step: AbortableStep, signal: AbortSignal, confirm?: () => Promise<void>): Promise<EventBody[]>;
}

/** An agent's next request often comes within this time, and its commit then serves both. */
const SOON_MS = 50;

/** Many requests are under way in a turn, and the log has one writer: they take turns here. */
export class Writer {
  private readonly lock = new AsyncLock({ maxPending: Infinity });
  private timer: NodeJS.Timeout | undefined;
  private failure: { error: unknown } | undefined;
  private readonly broken = new AbortController();

  constructor(readonly holder: Holder) {}

  get state(): RunState {
    return this.holder.state();
  }

  /** Fires once the turn cannot go on in this worker. */
  get signal(): AbortSignal {
    return this.broken.signal;
  }

  fail(error: unknown): void {
    this.failure ??= { error };
    this.broken.abort();
  }

  /** Nothing else is added or committed meanwhile. */
  exclusively<Result>(work: (holder: Holder) => Result | Promise<Result>): Promise<Result> {
    return this.lock.acquire('log', async () => work(this.holder));
  }

  /** Adds what `decide` gives, and commits it soon. */
  record(decide: (state: RunState) => readonly EventBody[]): Promise<void> {
    return this.exclusively((holder) => {
      holder.add(...decide(holder.state()));
      this.commitSoon();
    });
  }

  commitSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.exclusively((holder) => holder.commit()).catch((error: unknown) => this.fail(error));
    }, SOON_MS);
  }

  /** Gives the log back to the holder. Throws what has gone wrong in the turn. */
  async close(): Promise<void> {
    await this.exclusively(() => clearTimeout(this.timer));
    if (this.failure) throw this.failure.error;
  }
}
