import { Injectable, NotFoundException } from '@nestjs/common';
import { Arrival, readPayload, RunRecord, type RunPage, type RunQuery } from '@zombie/contracts';
import { EventStore, type Journal } from '@zombie/event-store';
import { Bucket, Bus } from '@zombie/messaging';
import { reportedFailure, toRecord } from '@zombie/run';
import { z } from 'zod';

/** An ended run's record, good while its log ends at `position`. The bucket can be dropped at any time. */
export const CachedRecord = z.object({ position: z.int(), record: RunRecord }).nullable().catch(null);
type CachedRecord = z.infer<typeof CachedRecord>;

export const noSuchRun = (run: string): NotFoundException =>
  new NotFoundException(`There is no run ${run}. "zombiectl runs list" shows the runs.`);

/** Run records, folded from the log. */
@Injectable()
export class Records {
  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly cache: Bucket<CachedRecord>,
  ) {}

  async journal(run: string): Promise<Journal> {
    const journal = await this.events.load(run);
    if (!journal) throw noSuchRun(run);
    return journal;
  }

  async get(run: string): Promise<RunRecord> {
    const [cached, head] = await Promise.all([this.cache.get(run), this.events.head(run)]);
    if (cached && cached.position === head?.position) return cached.record;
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
      const record = await this.get(arrival.run);
      if (status && record.status !== status) continue;
      if (items.length === limit) return { items, next_cursor: String(position) };
      items.push(record);
    }
    return { items, next_cursor: null };
  }
}
