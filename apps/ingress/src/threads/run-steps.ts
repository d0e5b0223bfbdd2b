import type { RunStep } from '@zombie/api';
import { commitsAfter } from '@zombie/event-store';
import type { Streams } from '@zombie/messaging';
import { isLive, Narrator, stepOf } from '@zombie/narrate';
import type { RunState } from '@zombie/run';

interface InLeg {
  step: RunStep;
  leg: number;
}

/** Gives the steps that have been stored since it was last called. */
export type StepReader = () => AsyncIterable<InLeg> | InLeg[];

interface Ended {
  state: RunState;
  position: number;
  at: number;
}

const KEPT_RUNS = 20;

/** Puts a run's latest events into words. It goes on from where the run last ended, so a long past costs nothing. */
export class RunSteps {
  /** Least recently followed first. */
  private readonly ended = new Map<string, Ended>();

  constructor(private readonly streams: Streams) {}

  since(run: string, time: Date): StepReader {
    const { streams } = this;
    const keep = this.keep.bind(this, run);
    const known = this.ended.get(run);
    const start = known && known.at < time.getTime() ? known : undefined;
    const narrator = new Narrator(start?.state);
    let position = start?.position ?? 0;
    return async function* (): AsyncGenerator<InLeg> {
      for await (const commit of commitsAfter(streams, run, position)) {
        position = commit.position;
        for (const event of commit.events) {
          const told = narrator.tell(event);
          const [state, at] = [told.after, Date.parse(event.at)];
          if (event.type === 'run_ended') keep({ state, position, at });
          if (at >= time.getTime())
            yield { step: { run, ...stepOf(told, isLive(told.narration)) }, leg: state.lifecycle.leg.number };
        }
      }
    };
  }

  private keep(run: string, ended: Ended): void {
    if (ended.position < (this.ended.get(run)?.position ?? 0)) return;
    this.ended.delete(run);
    this.ended.set(run, ended);
    for (const oldest of [...this.ended.keys()].slice(0, -KEPT_RUNS)) this.ended.delete(oldest);
  }
}
