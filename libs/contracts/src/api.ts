import { z } from 'zod';
import { ApprovalStatus } from './approvals';
import { limits } from './limits';
import { RunId, ZombieName } from './names';
import { RunStatus } from './record';
import { Base, RepoFlags, Source } from './repo';

export const Actor = z.string().regex(/^[^\p{C}]{1,100}$/u, 'must be 1 to 100 printable characters');

export const EventId = z.union(
  [z.string().min(1).max(200), z.int().transform(String)],
  'must be text of 1 to 200 characters, or a whole number',
);

const Dollars = z.number().positive().max(1_000_000);

/** The body of `POST /v1/runs`. */
export const NewRun = z
  .strictObject({
    spec: z.string().optional(),
    /** Set-up and gates on the base, with no model. */
    check: z.boolean().default(false),
    source: Source.refine(({ kind }) => kind !== 'scratch', 'a run needs a repo'),
    /** The text of SKILL.md and TRIGGER.md. Without it, the built-in `coder` applies. */
    profile: z.strictObject({ skill: z.string(), trigger: z.string() }).optional(),
    flags: RepoFlags.prefault({}),
    model: z.string().min(1).optional(),
    /** The sender's ZOMBIE_MODEL: it yields to the profile's model. */
    default_model: z.string().min(1).optional(),
    /** Set by `zombiectl`. A server ignores it. */
    key_id: z.string().max(64).optional(),
    budget_dollars: Dollars.optional(),
    /** Added to the profile's `network.allow`. */
    allow_hosts: z.array(z.string().max(300)).max(1000).optional(),
    pull_request: z.boolean().optional(),
    timeout_ms: z.int().positive().optional(),
    actor: Actor.default('api'),
    /** Sending the same id again gives the same run. */
    event_id: EventId.optional(),
  })
  .refine((run) => run.check !== (run.spec !== undefined), 'give either "spec" or "check": true');
export type NewRun = z.infer<typeof NewRun>;
export type NewRunInput = z.input<typeof NewRun>;

/** The body of `POST /v1/runs/{run}/resume`. */
export const ResumeRun = z.strictObject({
  message: z.string().max(limits.specBytes).regex(/\S/, 'must not be empty').optional(),
  /** Added to the run's cap. */
  budget_dollars: Dollars.optional(),
  allow_hosts: NewRun.shape.allow_hosts,
  /** For a branch that was delivered to a local repo: its head, uploaded like a base. */
  head: Base.optional(),
  /** Set by `zombiectl`. A server ignores it. */
  key_id: z.string().max(64).optional(),
  actor: Actor.default('api'),
  /** Sending the same id again resumes the run once. */
  event_id: EventId.optional(),
});
export type ResumeRun = z.infer<typeof ResumeRun>;

/** The body of `POST /v1/runs/{run}/fork`. What it leaves out is as in the original. */
export const ForkRun = ResumeRun.omit({ head: true, allow_hosts: true }).extend({
  /** The `seq` of the last event that the new run has of the original. */
  at: z.int().positive(),
  model: NewRun.shape.model,
  profile: NewRun.shape.profile,
  /** The new run's cap. */
  budget_dollars: Dollars.optional(),
});
export type ForkRun = z.infer<typeof ForkRun>;

/** `at` is the `seq` of an event. */
export const DiffQuery = z.strictObject({ at: z.coerce.number().int().positive().optional() });

export const CancelRun = z.strictObject({ actor: Actor.default('api') });

const UP_TO_200 = 'must be a whole number from 1 to 200';

export const RunQuery = z.strictObject({
  zombie: ZombieName.optional(),
  status: RunStatus.optional(),
  limit: z.coerce.number(UP_TO_200).int(UP_TO_200).min(1, UP_TO_200).max(200, UP_TO_200).default(20),
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, 'must be a next_cursor from an earlier page')
    .optional(),
});
export type RunQuery = z.infer<typeof RunQuery>;

export const ApprovalQuery = RunQuery.extend({
  status: ApprovalStatus.optional(),
  run: RunId.optional(),
  cursor: z
    .string()
    .regex(/^[pd]\d{1,15}$/, 'must be a next_cursor from an earlier page')
    .optional(),
});
export type ApprovalQuery = z.infer<typeof ApprovalQuery>;

/** The body of `POST /v1/approvals/{id}/approve` and `/deny`. */
export const DecideApproval = z.strictObject({
  reason: z.string().max(4000).optional(),
  /** Counts only with the server's own token, which has no name. */
  actor: Actor.optional(),
  /** Sending the same id again gives the same answer, and no conflict. */
  event_id: EventId.optional(),
});
export type DecideApproval = z.infer<typeof DecideApproval>;

/** An error, as application/problem+json. */
export const Problem = z.object({ status: z.int(), title: z.string(), detail: z.string() });
export type Problem = z.infer<typeof Problem>;

/** `cursor` is the `seq` of the last event that the client has. */
export const EventQuery = z.strictObject({
  cursor: z.coerce.number().int().min(0).default(0),
  limit: z.coerce.number().int().min(1).max(100_000).default(1000),
});
