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

/** A run's state, and where its log ended then. */
export interface Start {
  state: RunState;
  position: number;
}

/** Puts a run's events since `time` into words. With a `start` from before then, a long past costs nothing. */
export function stepsSince(streams: Streams, run: string, time: Date, start: Start | undefined): StepReader {
  const narrator = new Narrator(start?.state);
  let position = start?.position ?? 0;
  return async function* (): AsyncGenerator<InLeg> {
    for await (const commit of commitsAfter(streams, run, position)) {
      position = commit.position;
      for (const told of commit.events.map((event) => narrator.tell(event))) {
        if (Date.parse(told.event.at) < time.getTime()) continue;
        yield { step: { run, ...stepOf(told, isLive(told.narration)) }, leg: told.after.lifecycle.leg.number };
      }
    }
  };
}
