import type { RunEvent } from '@zombie/log';
import type { Streams } from '@zombie/messaging';
import { evolve, present, type RunState } from '@zombie/run';
import { commitsAfter, commitsInBulk, endsIn, type StoredCommit } from './commits';

/** A log, folded up to its `last` event, which is in the commit at `position`. */
export interface Folded {
  state: RunState;
  last: RunEvent;
  position: number;
}

/** A shorter log costs less to read again than to keep. */
const WORTH_KEEPING_COMMITS = 20;
const KEPT_RUNS = 64;

/** A console asks for a running run again and again. A thread's run is needed at each message, hours apart. */
function keptMs({ request, lifecycle }: RunState): number {
  if (request.trigger?.thread) return 24 * 60 * 60_000;
  return lifecycle.ending ? 0 : 15_000;
}

function withCommit(folded: Folded | undefined, { position, events }: StoredCommit): Folded {
  const state = events.reduce<RunState | undefined>(evolve, folded?.state);
  return { state: present(state, 'beginning'), last: present(events.at(-1), 'event'), position };
}

/** Folds logs. For one that was folded lately, it reads only what is new. */
export class Folds {
  /** The least recently used comes first. */
  private readonly recent = new Map<string, Folded & { expiry: NodeJS.Timeout }>();

  /** The long reads that are under way. */
  private readonly reading = new Map<string, Promise<unknown>>();
  private static readonly shared = new WeakMap<object, Folds>();

  private constructor(private readonly streams: Streams) {}

  /** The services of one process share one, so that they read a long log once between them. */
  static over(streams: Streams): Folds {
    const folds = Folds.shared.get(streams.origin) ?? new Folds(streams);
    Folds.shared.set(streams.origin, folds);
    return folds;
  }

  async of(run: string): Promise<Folded | undefined> {
    const known = await this.known(run);
    let [folded, commits] = [known, 0];
    for await (const commit of commitsAfter(this.streams, run, known?.position ?? 0)) {
      folded = withCommit(folded, commit);
      if (++commits === WORTH_KEEPING_COMMITS) return this.rest(run, folded);
    }
    if (folded && known) this.keep(run, folded);
    else this.forget(run);
    return folded;
  }

  /** Whoever comes while a long log is being read waits, and then has only what is newer to read. */
  private async rest(run: string, start: Folded): Promise<Folded | undefined> {
    const other = this.reading.get(run);
    if (other && (await other) && this.recent.has(run)) return this.of(run);
    const read = async (folded: Folded): Promise<Folded> => {
      for await (const commit of commitsInBulk(this.streams, run, folded.position)) folded = withCommit(folded, commit);
      this.keep(run, folded);
      return folded;
    };
    const own = read(start).finally(() => this.reading.delete(run));
    this.reading.set(
      run,
      own.catch(() => undefined),
    );
    return own;
  }

  /** The store may have been restored or mended since. */
  private async known(run: string): Promise<Folded | undefined> {
    const known = this.recent.get(run);
    return known && (await endsIn(this.streams, run, known.position, known.last)) ? known : undefined;
  }

  private keep(run: string, folded: Folded): void {
    const ms = keptMs(folded.state);
    this.forget(run);
    if (ms > 0) this.recent.set(run, { ...folded, expiry: setTimeout(() => this.forget(run), ms).unref() });
    const [oldest = run] = this.recent.keys();
    if (this.recent.size > KEPT_RUNS) this.forget(oldest);
  }

  private forget(run: string): void {
    clearTimeout(this.recent.get(run)?.expiry);
    this.recent.delete(run);
  }
}
