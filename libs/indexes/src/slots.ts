import type { Slots } from '@zombie/contracts';
import type { Streams } from '@zombie/messaging';
import { cancelOf } from '@zombie/zombies';
import { arrivalsOf, mapBatched, turnAt } from './arrivals';

/** A zombie's slots, from its line and the logs. Turns come in order, so all ahead of a running run have had theirs. */
export async function slotsFromLogs(streams: Streams, zombie: string): Promise<Slots> {
  const open: Slots['active'] = [];
  let position = 0;
  let isWaiting = false;
  for await (const places of arrivalsOf(streams, zombie)) {
    const turns = await mapBatched(places, async (place) => {
      const turn = await turnAt(streams, place);
      // A check needs no slot, and a run is claimed out of turn in order to be cancelled.
      const needsSlot = turn.kind === 'open' && turn.state.request.agent !== null;
      const isRunning = needsSlot && turn.state.startedAt !== null && !(await cancelOf(streams, place.run));
      return { ...place, needsSlot, isRunning, isOver: turn.kind === 'over' };
    });
    for (const turn of turns) {
      if (turn.needsSlot) open.push({ run: turn.run, position: turn.position, resumes: turn.resumes });
      isWaiting = !turn.isRunning && (isWaiting || !turn.isOver);
      if (!isWaiting) position = turn.position;
    }
  }
  return { active: open.filter((slot) => slot.position <= position), position };
}
