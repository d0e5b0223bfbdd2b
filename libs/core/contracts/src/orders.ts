import { z } from 'zod';
import { limits } from './limits';
import { BaseCommit } from './repo';

export const Actor = z
  .string()
  .regex(/^[^\p{C}]{1,100}$/u, 'must be 1 to 100 printable characters')
  .describe("Who is asking. A named token's own name wins.");

export const EventId = z
  .union(
    [z.string().min(1).max(200), z.int().transform(String)],
    'must be text of 1 to 200 characters, or a whole number',
  )
  .describe('Makes the request safe to repeat: the same id counts once.');

export const Dollars = z.number().positive().max(1_000_000);

/** Added to the profile's `network.allow`. */
export const AllowHosts = z
  .array(z.string().max(300))
  .max(1000)
  .describe("Hosts to add to the profile's `network.allow`.");

/** An order to go on with a run that has ended, from the API or from a review. */
export const ResumeRun = z.strictObject({
  message: z
    .string()
    .max(limits.specBytes)
    .regex(/\S/, 'must not be empty')
    .optional()
    .describe('What to tell the agent.'),
  budget_dollars: Dollars.optional().describe("Added to the run's cap."),
  allow_hosts: AllowHosts.optional(),
  head: BaseCommit.optional().describe(
    'For a branch that was delivered to a local repo: its head, uploaded like a base.',
  ),
  update: z.boolean().optional().describe('Merge the base as it is now, as `--update`.'),
  base_ref: z
    .string()
    .min(1)
    .max(4096)
    .optional()
    .describe('With `update`: the branch to merge, if not the one that the run began from.'),
  base: BaseCommit.optional().describe(
    'With `update`, for a local repo whose branch is not pushed: the new base, uploaded like the first.',
  ),
  key_id: z.string().max(256).optional().describe('Set by `zombiectl`. A server ignores it.'),
  attended: z
    .boolean()
    .optional()
    .describe('Someone is watching: an account error before the first reply fails the run, which otherwise waits.'),
  actor: Actor.default('api'),
  /** Sending the same id again resumes the run once. */
  event_id: EventId.optional(),
});
export type ResumeRun = z.infer<typeof ResumeRun>;

/** A person's word on what a run was flagged for. */
export const AcceptRun = z.strictObject({
  findings: z
    .array(z.string())
    .describe("The `key` of each finding that the person saw, from the record's `evidence`."),
  tree: z.string().max(64).optional().describe('The `evidence.tree` that they saw, or its start.'),
  message: z.string().max(2000).regex(/\S/, 'must not be empty').optional().describe('Why they are accepted.'),
  actor: Actor.default('api'),
  event_id: EventId.optional(),
});
export type AcceptRun = z.infer<typeof AcceptRun>;
