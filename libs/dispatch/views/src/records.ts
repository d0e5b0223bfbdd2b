import { Injectable } from '@nestjs/common';
import type { RunPage, RunQuery } from '@zombie/api';
import { NotFound, readPayload, RunRecord } from '@zombie/contracts';
import { asIndex, EventStore, type Head, type Journal } from '@zombie/event-store';
import { Listing } from '@zombie/listing';
import { Bucket, Bus, Delayed } from '@zombie/messaging';
import { loadRecord } from '@zombie/record';
import { present } from '@zombie/run';
import { runOf, withParkingDecision } from '@zombie/slots';
import { z } from 'zod';

/** An ended run's record, good while its log ends at `position`. The bucket can be dropped at any time. */
export const CachedRecord = z.object({ position: z.int(), record: RunRecord }).nullable().catch(null);
type CachedRecord = z.infer<typeof CachedRecord>;

const SCHEDULER_WAIT_MS = 10_000;

/** Run records, folded from the log. */
@Injectable()
export class Records {
  private readonly listing: Listing;

  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly cache: Bucket<CachedRecord>,
  ) {
    asIndex(cache, bus, 'records', CachedRecord);
    this.listing = new Listing(bus);
  }

  /** Resolves once the run has a log. One that was accepted a moment ago is waited for. */
  async begun(run: string): Promise<Head> {
    const head = await this.events.head(run);
    if (head) return head;
    if (await this.bus.streams.last('arrivals', `*.${run}`)) return this.moved(run, 0);
    throw new NotFound(`There is no run ${run}. "zombiectl runs list" shows the runs.`);
  }

  async isAccepted(run: string): Promise<boolean> {
    return Boolean((await this.events.head(run)) ?? (await this.bus.streams.last('arrivals', `*.${run}`)));
  }

  /** Waits for the scheduler to write to the run's log, which ended at `position`. */
  async moved(run: string, position: number): Promise<Head> {
    using watch = this.bus.streams.watch('events', run);
    const deadline = AbortSignal.timeout(SCHEDULER_WAIT_MS);
    for (;;) {
      const head = await this.events.head(run);
      if (head && head.position > position) return head;
      await watch.changed(deadline).catch(() => {
        throw new Delayed(`${run} is accepted, and begins when a scheduler is running.`);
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

  /** Undefined while the run has no log. */
  async find(run: string): Promise<RunRecord | undefined> {
    const [cached, head] = await Promise.all([this.cache.get(run), this.events.head(run)]);
    return head && this.recordAt(run, head, cached);
  }

  private async recordAt(run: string, head: Head, cached: CachedRecord | undefined): Promise<RunRecord> {
    if (cached && cached.position === head.position) return cached.record;
    const { state, position } = present(await this.events.load(run), 'beginning');
    const { blobs } = this.bus;
    const record = await loadRecord(await withParkingDecision(this.bus.streams, state), (output) =>
      readPayload(blobs, output),
    );
    // A record that cannot be cached is folded again next time.
    if (state.lifecycle.ending) void this.cache.put(run, { position, record }).catch(() => undefined);
    if (record.status !== 'RUNNING' || !record.repo) return record;
    return { ...record, waits_for_disk: await this.bus.liveness.isHeld('disk', run) };
  }

  /** Newest first. */
  async list({ zombie, status, limit, cursor }: RunQuery): Promise<RunPage> {
    const listed: { position: number; record: RunRecord }[] = [];
    const positions = this.listing.find({ zombie, status, from: Number(cursor ?? Infinity) });
    for (let more = true; more && listed.length <= limit;) {
      const batch: number[] = [];
      while (more && listed.length + batch.length <= limit) {
        const next = await positions.next();
        if (next.done) more = false;
        else batch.push(next.value);
      }
      const found = await Promise.all(batch.map(async (position) => ({ position, record: await this.at(position) })));
      // A run may have moved on since the index was read.
      for (const { position, record } of found) {
        if (record && (!status || record.status === status)) listed.push({ position, record });
      }
    }
    const next = listed[limit];
    return {
      items: listed.slice(0, limit).map(({ record }) => record),
      next_cursor: next ? String(next.position) : null,
    };
  }

  /** With no scheduler running, the newest arrivals are not runs yet. */
  private async at(position: number): Promise<RunRecord | undefined> {
    const arrival = await this.bus.streams.at('arrivals', position);
    return arrival && this.find(runOf(arrival));
  }
}
