import { z } from 'zod';
import type { Times } from './times';

/** Counting stops here, so that a long gap costs no more than a short one. */
export const MOST_COUNTED = 100;

/** The latest instant that has come, and those before it that will never fire. */
export const Due = z.object({
  at: z.number(),
  /** `count` is null past `MOST_COUNTED`. */
  missed: z.object({ first: z.number(), last: z.number(), count: z.int().nullable() }).nullable(),
});
export type Due = z.infer<typeof Due>;

/** What a schedule owes for the time after `cursor`, up to and including `now`. */
export function dueOf(times: Times, cursor: number, now: number): Due | undefined {
  const first = times.after(cursor);
  if (first === undefined || first > now) return undefined;
  let [last, at] = [first, first];
  for (let count = 0; count <= MOST_COUNTED; count++) {
    const next = times.after(at);
    if (next === undefined || next > now) return { at, missed: count ? { first, last, count } : null };
    [last, at] = [at, next];
  }
  at = times.upTo(now) ?? at;
  return { at, missed: { first, last: times.upTo(at - 1) ?? last, count: null } };
}
