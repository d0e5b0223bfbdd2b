import { Injectable } from '@nestjs/common';
import { NotFound, readPayload, RunRecord, type RunPage, type RunQuery } from '@zombie/contracts';
import { EventStore, type Head, type Journal } from '@zombie/event-store';
import { Bucket, Bus, Unanswered, type Stored } from '@zombie/messaging';
import { present, reportedFailure, toRecord } from '@zombie/run';
import { isResumption, runOf } from '@zombie/zombies';
import { z } from 'zod';

/** An ended run's record, good while its log ends at `position`. The bucket can be dropped at any time. */
export const CachedRecord = z.object({ position: z.int(), record: RunRecord }).nullable().catch(null);
type CachedRecord = z.infer<typeof CachedRecord>;

const SCHEDULER_WAIT_MS = 10_000;

/** Run records, folded from the log. */
@Injectable()
export class Records {
  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly cache: Bucket<CachedRecord>,
  ) {}

  /** Resolves once the run has a log. One that was accepted a moment ago is waited for. */
  async begun(run: string): Promise<Head> {
    const head = await this.events.head(run);
    if (head) return head;
    if (await this.bus.streams.last('arrivals', `*.${run}`)) return this.moved(run, 0);
    throw new NotFound(`There is no run ${run}. "zombiectl runs list" shows the runs.`);
  }

  /** Waits for the scheduler to write to the run's log, which ended at `position`. */
  async moved(run: string, position: number): Promise<Head> {
    using watch = this.bus.streams.watch('events', run);
    const deadline = AbortSignal.timeout(SCHEDULER_WAIT_MS);
    for (;;) {
      const head = await this.events.head(run);
      if (head && head.position > position) return head;
      await watch.changed(deadline).catch(() => {
        throw new Unanswered(`${run} is accepted, and begins when a scheduler is running.`);
      });
    }
  }

  async journal(run: string): Promise<Journal> {
    await this.begun(run);
    return present(await this.events.load(run), 'beginning');
  }

  async get(run: string): Promise<RunRecord> {
    const [cached, head] = await Promise.all([this.cache.get(run), this.begun(run)]);
    return this.recordAt(run, head, cached);
  }

  private async recordAt(run: string, head: Head, cached: CachedRecord | undefined): Promise<RunRecord> {
    if (cached && cached.position === head.position) return cached.record;
    const { state, position } = await this.journal(run);
    const { blobs } = this.bus;
    const failure = reportedFailure(state);
    const record = toRecord(
      state,
      failure && { stdout: await readPayload(blobs, failure.stdout), stderr: await readPayload(blobs, failure.stderr) },
    );
    // A record that cannot be cached is folded again next time.
    if (state.ending) await this.cache.put(run, { position, record }).catch(() => undefined);
    return record;
  }

  /** Newest first. */
  async list({ zombie, status, limit, cursor }: RunQuery): Promise<RunPage> {
    const items: RunRecord[] = [];
    for await (const arrival of this.arrivals(`${zombie ?? '*'}.*`, Number(cursor ?? Infinity), limit + 1)) {
      if (isResumption(arrival)) continue;
      const run = runOf(arrival);
      const [cached, head] = await Promise.all([this.cache.get(run), this.events.head(run)]);
      // With no scheduler running, the newest arrivals are not runs yet.
      if (!head) continue;
      const record = await this.recordAt(run, head, cached);
      if (status && record.status !== status) continue;
      if (items.length === limit) return { items, next_cursor: String(arrival.position) };
      items.push(record);
    }
    return { items, next_cursor: null };
  }

  /** From the position `from` back. An arrival holds its payload if that is small, so the first scan spans one page. */
  private async *arrivals(key: string, from: number, page: number): AsyncGenerator<Stored> {
    const { streams } = this.bus;
    const newest = (await streams.last('arrivals', key))?.position ?? 0;
    for (let end = Math.min(newest, from), span = page; end > 0; end -= span, span *= 4) {
      yield* streams.scan('arrivals', key, { after: Math.max(0, end - span), before: end + 1 });
    }
  }
}
