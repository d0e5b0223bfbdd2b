import type { Arrival, Slots, Zombie } from '@zombie/contracts';
import { isReturn } from '@zombie/zombies';

/** `pass`: it needs no slot. `wait` holds up everyone behind it too. */
export type Turn = 'start' | 'wait' | 'cancel' | 'pass';

/** What becomes of the run that is next in its zombie's line, at `position`. */
export function turnOf({ run, origin }: Arrival, position: number, zombie: Zombie | undefined, slots: Slots): Turn {
  if (position <= (zombie?.cancel_through ?? 0)) return 'cancel';
  const within = (concurrency: number): Turn => (slots.active.length < concurrency ? 'start' : 'wait');
  if ('request' in origin) return origin.request.agent ? within(origin.request.profile.concurrency) : 'pass';
  // A returning run's last holder has to be done with it first.
  if (slots.active.some((slot) => slot.run === run)) return 'wait';
  if (isReturn(origin) && origin.concurrency) return within(origin.concurrency);
  if (zombie?.state === 'active') return within(zombie.profile.concurrency);
  return zombie?.state === 'stopped' ? 'wait' : 'cancel';
}

/** Nobody in line can start or is to be cancelled, so a storm's arrivals need not read the line. */
export const isFull = (zombie: Zombie | undefined, { active, position }: Slots): boolean =>
  zombie?.state === 'active' && zombie.cancel_through <= position && active.length >= zombie.profile.concurrency;
