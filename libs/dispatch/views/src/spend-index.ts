import { RunSpend } from '@zombie/contracts';
import { commitsAfter, EventStore, openIndex } from '@zombie/event-store';
import { isOutage, type Bucket, type Bus } from '@zombie/messaging';
import { arrivalsOf, mapBatched } from '@zombie/slots';
import { lastMinuteOf, SpendTally } from '@zombie/spend';
import AsyncLock from 'async-lock';
import { z } from 'zod';

const ROWS = 128;
/** Larger summaries have a key of their own, so that a segment always fits in a message. */
const INLINE_BYTES = 3500;
const KEPT_MS = { segment: 60 * 60_000, tally: 60_000 };

/** The runs of `ROWS` arrivals in a row. Once it has them all and none is open, it is final. */
const Segment = z.object({
  arrivals: z.int(),
  /** The legs that have not ended. */
  open: z.array(z.object({ run: z.string(), resumes: z.int() })),
  /** Each run as it stood when its leg had ended, or later. A run that goes on is in a later segment too. */
  runs: z.array(RunSpend),
  /** The ids of those that are too large for `runs`. */
  large: z.array(z.string()),
  last_minute: z.int(),
});
type Segment = z.infer<typeof Segment>;
type Leg = Segment['open'][number];

/** By its number, the `last_minute` of each segment that is final. So a report reads only those that it needs. */
const Finals = z.record(z.string(), z.int());
const FINALS = 'finals';

const emptySegment: Segment = { arrivals: 0, open: [], runs: [], large: [], last_minute: 0 };
const isFinal = ({ arrivals, open }: Segment): boolean => arrivals === ROWS && open.length === 0;

interface Buckets {
  segments: Bucket<Segment>;
  large: Bucket<RunSpend>;
  finals: Bucket<z.infer<typeof Finals>>;
}

/** What each run has spent. It derives from the arrivals and the logs when it is read, so no run waits for a write here. */
export class SpendIndex {
  private readonly events: EventStore;
  private readonly lock = new AsyncLock({ maxPending: Infinity });
  private readonly finalRuns = new Map<number, { runs: RunSpend[]; usedAt: number }>();
  private readonly tallies = new Map<string, { tally: SpendTally; position: number; usedAt: number }>();
  private readonly unreadable = new Set<string>();
  private opened: Buckets | undefined;

  constructor(private readonly bus: Bus) {
    this.events = new EventStore(bus.streams);
  }

  /** Each run that may have spent or ended since that minute, once, as its log is now. One bad log stops no report. */
  async since(minute: number): Promise<{ runs: Iterable<RunSpend>; unreadable: string[] }> {
    const { finals, open } = await this.catchUp();
    const numbers = [
      ...Object.keys(finals)
        .filter((key) => (finals[key] ?? 0) >= minute)
        .map(Number),
      ...open.keys(),
    ];
    const stored = await mapBatched(
      numbers.sort((a, b) => a - b),
      (number) => this.runsOf(number, open.get(number)),
    );
    const going = new Set([...open.values()].flatMap((segment) => segment.open.map(({ run }) => run)));
    const runs = new Map<string, RunSpend>();
    for (const segment of [...stored, await mapBatched([...going], async (run) => (await this.soFar(run))?.spend)]) {
      for (const spend of segment) if (spend) runs.set(spend.run, spend);
    }
    return { runs: runs.values(), unreadable: [...going].filter((run) => this.unreadable.has(run)) };
  }

  /** Takes in the runs that have ended. */
  async catchUp(signal?: AbortSignal): Promise<{ finals: Record<string, number>; open: Map<number, Segment> }> {
    this.forgetUnused();
    const buckets = await this.buckets();
    const [known = {}, last] = await Promise.all([
      buckets.finals.get(FINALS),
      this.bus.streams.last('arrivals', '*.*'),
    ]);
    const [found, open] = [{} as Record<string, number>, new Map<number, Segment>()];
    for (let number = 0; number * ROWS < (last?.position ?? 0) && !signal?.aborted; number++) {
      if (number in known) continue;
      const segment = await this.segment(number, last?.position ?? 0);
      if (isFinal(segment)) found[number] = segment.last_minute;
      else open.set(number, segment);
    }
    if (Object.keys(found).length > 0) {
      await buckets.finals.update(FINALS, (before) =>
        Promise.resolve({ value: { ...before, ...found }, result: undefined }),
      );
    }
    return { finals: { ...known, ...found }, open };
  }

  private async runsOf(number: number, open: Segment | undefined): Promise<(RunSpend | undefined)[]> {
    const kept = this.finalRuns.get(number);
    if (kept) return Object.assign(kept, { usedAt: Date.now() }).runs;
    const { segments, large } = await this.buckets();
    const stored = open ?? (await segments.get(String(number)));
    // A `reindex` may have dropped it a moment ago.
    const segment = open ?? (stored && isFinal(stored) ? stored : await this.segment(number, Infinity));
    const read = async (run: string): Promise<RunSpend | undefined> =>
      (await large.get(`${number}.${run}`)) ?? (await this.soFar(run))?.spend;
    const runs = [...segment.runs, ...(await mapBatched(segment.large, read)).filter((each) => each !== undefined)];
    if (isFinal(segment)) this.finalRuns.set(number, { runs, usedAt: Date.now() });
    return runs;
  }

  private async segment(number: number, newest: number): Promise<Segment> {
    const { segments, large } = await this.buckets();
    return segments.update(String(number), async (before = emptySegment) => {
      const arrivals = Math.max(before.arrivals, Math.min(ROWS, newest - number * ROWS));
      const legs = [...before.open];
      const span = { after: number * ROWS + before.arrivals, before: number * ROWS + arrivals + 1 };
      if (arrivals > before.arrivals) {
        for await (const places of arrivalsOf(this.bus.streams, '*', span)) {
          legs.push(...places.map(({ run, resumes }) => ({ run, resumes })));
        }
      }
      const ends = await mapBatched(legs, (leg) => this.ended(leg));
      const ended = new Map(ends.flatMap((spend) => (spend ? [[spend.run, spend]] : [])));
      if (ended.size === 0 && arrivals === before.arrivals) return { result: before };

      const segment = {
        arrivals,
        open: legs.filter((_leg, at) => !ends[at]),
        runs: before.runs.filter(({ run }) => !ended.has(run)),
        large: before.large.filter((run) => !ended.has(run)),
        last_minute: Math.max(before.last_minute, ...[...ended.values()].map(lastMinuteOf)),
      };
      for (const [run, spend] of ended) {
        const isLarge = Buffer.byteLength(JSON.stringify(spend)) > INLINE_BYTES;
        if (isLarge) await large.put(`${number}.${run}`, spend);
        if (isLarge) segment.large.push(run);
        else segment.runs.push(spend);
      }
      return { value: segment, result: segment };
    });
  }

  /** The run's spend, if that leg has begun and the run has ended since. */
  private async ended({ run, resumes }: Leg): Promise<RunSpend | undefined> {
    if (!(await this.events.head(run))?.ended) return undefined;
    const found = await this.soFar(run);
    // An earlier leg's end is the one which this leg is to follow.
    return found?.spend.outcome && found.leg >= resumes && !this.unreadable.has(run) ? found.spend : undefined;
  }

  /** A console asks about each running run again and again, so its tally goes on from the last. */
  private soFar(run: string): Promise<{ spend: RunSpend; leg: number } | undefined> {
    return this.lock.acquire(run, async () => {
      const known = this.tallies.get(run) ?? { tally: new SpendTally(), position: 0 };
      this.tallies.delete(run);
      try {
        for await (const { position, events } of commitsAfter(this.bus.streams, run, known.position)) {
          for (const event of events) known.tally.add(event);
          known.position = position;
        }
        this.unreadable.delete(run);
      } catch (error) {
        if (isOutage(error)) throw error;
        this.unreadable.add(run);
      }
      if (known.position === 0) return undefined;
      const { spend, leg } = known.tally;
      const isGoing = !spend.outcome && !this.unreadable.has(run);
      if (isGoing && spend.charges.length > 0) this.tallies.set(run, { ...known, usedAt: Date.now() });
      return { spend, leg };
    });
  }

  private forgetUnused(): void {
    const forget = <Key>(kept: Map<Key, { usedAt: number }>, ms: number): void => {
      for (const [key, { usedAt }] of kept) if (Date.now() - usedAt > ms) kept.delete(key);
    };
    forget(this.finalRuns, KEPT_MS.segment);
    forget(this.tallies, KEPT_MS.tally);
  }

  private async buckets(): Promise<Buckets> {
    return (this.opened ??= {
      segments: await openIndex(this.bus, 'spend', Segment),
      large: await openIndex(this.bus, 'spend', RunSpend),
      finals: await openIndex(this.bus, 'spend', Finals),
    });
  }
}
