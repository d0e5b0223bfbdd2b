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

/** The caps on all runs together. */
export const InstallationCaps = Caps.pick({ daily_dollars: true, monthly_dollars: true }).partial();
export type InstallationCaps = z.infer<typeof InstallationCaps>;

export const hasCap = (caps: InstallationCaps): boolean => (caps.daily_dollars ?? caps.monthly_dollars) !== undefined;

/** The one entry of the bucket `caps`. Each change has a higher `version`. */
export const StoredCaps = InstallationCaps.extend({ version: z.int().positive() });
export type StoredCaps = z.infer<typeof StoredCaps>;
export const CAPS_KEY = 'installation';

const CapChange = Caps.shape.daily_dollars.nullish();

export const CapsChange = z.strictObject({
  daily_dollars: CapChange.describe('For a rolling 24 hours. Null removes the cap. If left out, it stays as it is.'),
  monthly_dollars: CapChange.describe('The same, for the UTC month.'),
});
export type CapsChange = z.infer<typeof CapsChange>;

export const Breach = z.object({
  cap: z.enum(['run', 'daily', 'monthly']).describe('Which cap.'),
  installation: z.literal(true).optional().describe("Set if it is the whole installation's, and not the profile's."),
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
