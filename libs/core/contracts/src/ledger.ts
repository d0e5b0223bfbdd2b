import { z } from 'zod';
import { RunId, ZombieName } from './names';
import { Caps } from './profile';

/** Money, in billionths of a dollar. */
export const Nanos = z.int().nonnegative();

/** What the n-th of a run's model requests to end cost, dated when it was sent. */
export const Charge = z.object({ request: z.int().positive(), at: z.iso.datetime(), nanos: Nanos });
export type Charge = z.infer<typeof Charge>;

/** The worst case of the next request: `full` as the stage would like to send it, `minimum` to be of any use. */
export const HoldRequest = z.object({
  minimum: Nanos,
  full: Nanos,
  caps: Caps,
  run_spent: Nanos,
  /** The part of both that is for requests under way. It stays held, whatever else is refused. */
  in_flight: Nanos.optional(),
});
export type HoldRequest = z.infer<typeof HoldRequest>;

/** Closes a run's hold with the charges from its log and, with an `ask`, opens the next. */
export const Settlement = z.object({
  zombie: ZombieName,
  run: RunId,
  /** Where the run's log ended when this was sent. If it has moved on, the sender is stale. */
  position: z.int().positive(),
  /** How many of the run's model requests have ended. */
  requests: z.int().nonnegative(),
  charges: z.array(Charge),
  ask: HoldRequest.nullable(),
});
export type Settlement = z.infer<typeof Settlement>;

export const Breach = z.object({
  cap: z.enum(['run', 'daily', 'monthly']).describe('Which cap.'),
  cap_nanos: Nanos.describe('Its size.'),
  spent_nanos: Nanos.describe('What was spent of it.'),
  needed_nanos: Nanos.describe('What the request needed.'),
  frees_at: z.iso
    .datetime()
    .nullable()
    .describe('When the cap has room for the request again. Null when waiting does not help.'),
});
export type Breach = z.infer<typeof Breach>;

export const LedgerAnswer = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('held'), nanos: Nanos }),
  z.object({ kind: z.literal('returned') }),
  z.object({ kind: z.literal('wait') }),
  z.object({ kind: z.literal('breach'), breach: Breach }),
  z.object({ kind: z.literal('stale') }),
]);
export type LedgerAnswer = z.infer<typeof LedgerAnswer>;
