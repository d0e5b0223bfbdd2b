import { Injectable } from '@nestjs/common';
import { Arrival, NotFound, readPayload, RunRecord, type RunPage, type RunQuery } from '@zombie/contracts';
import { EventStore, type Head, type Journal } from '@zombie/event-store';
import { Bucket, Bus, Unanswered } from '@zombie/messaging';
import { present, reportedFailure, toRecord } from '@zombie/run';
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
    const { streams } = this.bus;
    let head = await this.events.head(run);
    if (head) return head;
    using watch = streams.watch('events', run);
    if (!(await streams.last('arrivals', `*.${run}`))) {
      throw new NotFound(`There is no run ${run}. "zombiectl runs list" shows the runs.`);
    }
    const deadline = AbortSignal.timeout(SCHEDULER_WAIT_MS);
    while (!(head = await this.events.head(run))) {
      await watch.changed(deadline).catch(() => {
        throw new Unanswered(`${run} is accepted, and begins when a scheduler is running.`);
      });
    }
    return head;
  }

  async journal(run: string): Promise<Journal> {
    await this.begun(run);
    return present(await this.events.load(run), 'beginning');
  }

  async get(run: string): Promise<RunRecord> {
    const [cached, head] = await Promise.all([this.cache.get(run), this.begun(run)]);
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
    const { streams } = this.bus;
    const items: RunRecord[] = [];
    const newest = (await streams.last('arrivals', `${zombie ?? '*'}.*`))?.position ?? 0;
    for (let position = Math.min(newest, Number(cursor ?? newest)); position > 0; position--) {
      const arrival = await (await streams.at('arrivals', position))?.read(Arrival);
      if (!arrival || (zombie && arrival.zombie !== zombie)) continue;
      // With no scheduler running, the newest arrivals are not runs yet.
      if (!(await this.events.head(arrival.run))) continue;
      const record = await this.get(arrival.run);
      if (status && record.status !== status) continue;
      if (items.length === limit) return { items, next_cursor: String(position) };
      items.push(record);
    }
    return { items, next_cursor: null };
  }
}
