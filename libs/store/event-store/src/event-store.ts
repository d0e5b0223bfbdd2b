import type { RunRequest } from '@zombie/contracts';
import type { RunEvent } from '@zombie/log';
import type { Streams } from '@zombie/messaging';
import { stringify } from 'safe-stable-stringify';
import { chain } from './chain';
import { append, Commit, commitsAfter, ENDED, headOf, type Head } from './commits';
import { Folds } from './folds';
import { Journal } from './journal';
import type { Signer } from './signing';

const RECENT_COMMITS = 500;

export class EventStore {
  private readonly folds: Folds;

  constructor(private readonly streams: Streams) {
    this.folds = Folds.over(streams);
  }

  /** Writes a run's first event. For a run that exists, it does nothing. */
  async begin(request: RunRequest, traceparent: string): Promise<void> {
    const first = chain(undefined, { type: 'run_requested', data: request }, new Date().toISOString(), traceparent);
    await append(this.streams, request.run, 0, [first]);
  }

  /** For a run that has not been claimed. It does nothing if the run is bound to that install and those prices already. */
  async rebind(request: RunRequest): Promise<void> {
    const journal = await this.load(request.run);
    if (journal?.state.lifecycle.claim.epoch !== 0) return;
    const binding = ({ trigger, agent }: RunRequest): string =>
      stringify([trigger?.zombie_version, agent?.model, agent?.reviewer]);
    if (binding(journal.state.request) === binding(request)) return;
    journal.add({ type: 'run_rebound', data: request });
    await journal.commit();
  }

  head(run: string): Promise<Head | undefined> {
    return headOf(this.streams, run);
  }

  /** The events of the run's newest commit. */
  async latest(run: string): Promise<RunEvent[]> {
    return (await (await this.streams.last('events', run))?.read(Commit)) ?? [];
  }

  /** The commit that ends the run, once there is one. Undefined if `signal` fires first. */
  async ending(run: string, signal: AbortSignal): Promise<RunEvent[] | undefined> {
    using watch = this.streams.watch('events', run, { withHeader: ENDED });
    for (;;) {
      const last = await this.streams.last('events', run);
      if (last?.header(ENDED)) return last.read(Commit);
      if (signal.aborted) return undefined;
      await watch.changed(signal).catch(() => undefined);
    }
  }

  /** The key that signed the newest ending, if that is among the last commits. */
  async lastSigningKey(): Promise<string | undefined> {
    const last = (await this.streams.last('events', '*'))?.position ?? 0;
    for await (const stored of this.streams.scan('events', '*', { after: Math.max(0, last - RECENT_COMMITS) })) {
      if (stored.header(ENDED)) return (await stored.read(Commit)).at(-1)?.signature?.key;
    }
    return undefined;
  }

  /** Whoever may end the run brings a `signer`. */
  async load(run: string, signer?: Signer): Promise<Journal | undefined> {
    const folded = await this.folds.of(run);
    return folded && new Journal(this.streams, folded.state, folded.last, folded.position, signer);
  }

  /** The events stored so far. */
  async *read(run: string): AsyncGenerator<RunEvent> {
    for await (const { events } of commitsAfter(this.streams, run, 0)) yield* events;
  }

  async all(run: string): Promise<RunEvent[]> {
    const events: RunEvent[] = [];
    for await (const event of this.read(run)) events.push(event);
    return events;
  }

  /** Every event from the first, as it is stored, until the log ends with the run's end. Rejects when `signal` fires. */
  async *follow(run: string, signal: AbortSignal): AsyncGenerator<RunEvent> {
    using watch = this.streams.watch('events', run);
    for (let seen = 0, ended = false; ; await watch.changed(signal)) {
      for await (const { position, events } of commitsAfter(this.streams, run, seen)) {
        yield* events;
        [seen, ended] = [position, events.at(-1)?.type === 'run_ended'];
      }
      if (ended) return;
    }
  }
}
