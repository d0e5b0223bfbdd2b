import type { RunStep } from '@zombie/api';
import { commitsAfter } from '@zombie/event-store';
import type { Streams } from '@zombie/messaging';
import { isLive, Narrator, stepOf } from '@zombie/narrate';
import type { RunState } from '@zombie/run';

export interface StepReader extends Disposable {
  /** The run's state after the last step. */
  readonly state: RunState | undefined;
  /** The steps that have been stored since the last call. */
  next(): AsyncGenerator<RunStep>;
}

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
    const known = this.ended.get(run);
    let { state, position = 0 }: Partial<Ended> = known && known.at < time.getTime() ? known : {};
    const narrator = new Narrator(state);
    return {
      get state(): RunState | undefined {
        return state;
      },
      async *next(): AsyncGenerator<RunStep> {
        for await (const commit of commitsAfter(streams, run, position)) {
          const steps = commit.events.map((event) => narrator.tell(event));
          [state, position] = [steps.at(-1)?.after, commit.position];
          for (const told of steps) {
            if (Date.parse(told.event.at) >= time.getTime()) yield { run, ...stepOf(told, isLive(told.narration)) };
          }
        }
      },
      [Symbol.dispose]: () => this.keep(run, state, position),
    };
  }

  private keep(run: string, state: RunState | undefined, position: number): void {
    if (!state?.lifecycle.ending) return;
    this.ended.delete(run);
    this.ended.set(run, { state, position, at: Date.parse(state.lifecycle.ending.at) });
    for (const oldest of [...this.ended.keys()].slice(0, -KEPT_RUNS)) this.ended.delete(oldest);
  }
}
