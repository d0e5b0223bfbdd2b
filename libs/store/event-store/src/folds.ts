import type { RunEvent } from '@zombie/log';
import type { Streams } from '@zombie/messaging';
import { evolve, type RunState } from '@zombie/run';
import { commitsAfter, endsIn } from './commits';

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

/** Folds logs. For one that was folded lately, it reads only what is new. */
export class Folds {
  /** The least recently used comes first. */
  private readonly recent = new Map<string, Folded & { expiry: NodeJS.Timeout }>();

  constructor(private readonly streams: Streams) {}

  async of(run: string): Promise<Folded | undefined> {
    const known = await this.known(run);
    let [folded, commits] = [known, 0];
    for await (const { position, events } of commitsAfter(this.streams, run, known?.position ?? 0)) {
      for (const event of events) folded = { state: evolve(folded?.state, event), last: event, position };
      commits++;
    }
    this.forget(run);
    if (folded && (known || commits >= WORTH_KEEPING_COMMITS)) this.keep(run, folded);
    return folded;
  }

  /** The store may have been restored or mended since. */
  private async known(run: string): Promise<Folded | undefined> {
    const known = this.recent.get(run);
    return known && (await endsIn(this.streams, run, known.position, known.last)) ? known : undefined;
  }

  private keep(run: string, folded: Folded): void {
    const ms = keptMs(folded.state);
    if (ms > 0) this.recent.set(run, { ...folded, expiry: setTimeout(() => this.forget(run), ms).unref() });
    const [oldest = run] = this.recent.keys();
    if (this.recent.size > KEPT_RUNS) this.forget(oldest);
  }

  private forget(run: string): void {
    clearTimeout(this.recent.get(run)?.expiry);
    this.recent.delete(run);
  }
}
