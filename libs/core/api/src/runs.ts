import {
  AcceptRun,
  Actor,
  AllowHosts,
  BlobRef,
  CommitSettings,
  limits,
  Dollars,
  Effort,
  EventId,
  RepoFlags,
  ResumeRun,
  RunId,
  RunRecord,
  RunStatus,
  Source,
  ZombieName,
} from '@zombie/contracts';
import { EventPage, RunEvent } from '@zombie/log';
import { z } from 'zod';
import { BYTES, type RouteTable } from './route';

export const NewRun = z
  .strictObject({
    spec: z.string().optional().describe('The task. Give this or `check`.'),
    attachments: z
      .array(BlobRef.extend({ name: z.string().min(1).max(500).describe('What the agent is told that it is called.') }))
      .max(limits.attachments)
      .optional()
      .describe('Pictures that come with the task, uploaded to `/v1/blobs`.'),
    check: z.boolean().default(false).describe('Set-up and gates on the base, with no model.'),
    source: Source.refine(({ kind }) => kind !== 'scratch', 'a run needs a repo').describe('The repo.'),
    after: RunId.optional().describe(
      "As `--after`. If that run's branch is only in a local repo, `source.base` must be its head.",
    ),
    profile: z
      .strictObject({
        skill: z.string().describe('The text of `SKILL.md`.'),
        trigger: z.string().describe('The text of `TRIGGER.md`.'),
      })
      .optional()
      .describe('The text of SKILL.md and TRIGGER.md. Without it, the built-in `coder` applies.'),
    flags: RepoFlags.prefault({}).describe('What wins over the profile and `.zombie.yaml`.'),
    model: z.string().min(1).optional().describe('As `--model`.'),
    agent: z.string().min(1).max(100).optional().describe('As `--agent`.'),
    effort: Effort.optional().describe('As `--effort`.'),
    default_model: z
      .string()
      .min(1)
      .optional()
      .describe("The sender's ZOMBIE_MODEL: it yields to the profile's model."),
    key_id: ResumeRun.shape.key_id.describe('Set by `zombiectl`. A server ignores it.'),
    attended: ResumeRun.shape.attended,
    budget_dollars: Dollars.optional().describe("Replaces the profile's `run_dollars`."),
    allow_hosts: AllowHosts.optional(),
    review: z.literal(false).optional().describe('As `--no-review`.'),
    pull_request: z.boolean().optional().describe('Push the branch and open a pull request.'),
    commit: CommitSettings.optional().describe("Replaces those keys of the profile's `repo.commit` that it has."),
    timeout_ms: z.int().positive().optional().describe('As `--timeout`.'),
    actor: Actor.default('api'),
    event_id: EventId.optional().describe('Sending the same id again, at any time, gives the same run.'),
  })
  .refine((run) => run.check !== (run.spec !== undefined), 'give either "spec" or "check": true');
export type NewRun = z.infer<typeof NewRun>;
export type NewRunInput = z.input<typeof NewRun>;

/** What it leaves out is as in the original. */
export const ForkRun = ResumeRun.omit({
  head: true,
  allow_hosts: true,
  update: true,
  base: true,
  base_ref: true,
}).extend({
  at: z.int().positive().describe('The `seq` of the last event that the new run has of the original.'),
  model: NewRun.shape.model,
  profile: NewRun.shape.profile,
  budget_dollars: Dollars.optional().describe("The new run's cap."),
});
export type ForkRun = z.infer<typeof ForkRun>;

/** `at` is the `seq` of an event. */
export const DiffQuery = z.strictObject({
  at: z.coerce
    .number()
    .int()
    .positive()
    .optional()
    .describe('The `seq` of an event, for the changes as they were then.'),
});

export const CancelRun = z.strictObject({ actor: Actor.default('api') });

const UP_TO_200 = 'must be a whole number from 1 to 200';

export const RunQuery = z.strictObject({
  zombie: ZombieName.optional().describe("Only this profile's."),
  status: RunStatus.optional().describe('Only those with this status.'),
  limit: z.coerce
    .number(UP_TO_200)
    .int(UP_TO_200)
    .min(1, UP_TO_200)
    .max(200, UP_TO_200)
    .default(20)
    .describe('The most that a page holds.'),
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, 'must be a next_cursor from an earlier page')
    .optional()
    .describe('The `next_cursor` of the page before.'),
});
export type RunQuery = z.infer<typeof RunQuery>;

/** `cursor` is the `seq` of the last event that the client has. */
export const EventQuery = z.strictObject({
  cursor: z.coerce.number().int().min(0).default(0).describe('The `seq` of the last event that the client has.'),
  limit: z.coerce.number().int().min(1).max(100_000).default(1000).describe('The most that a page holds.'),
});

export const RunPage = z.object({ items: z.array(RunRecord), next_cursor: z.string().nullable() });
export type RunPage = z.infer<typeof RunPage>;

const Outcome = RunRecord.pick({
  id: true,
  status: true,
  failure_label: true,
  failure_message: true,
  result: true,
  ended_at: true,
});
export type Outcome = z.infer<typeof Outcome>;

const SECONDS = 'must be a number of seconds from 0 to 300';
export const OutcomeQuery = z.strictObject({
  wait: z.coerce
    .number(SECONDS)
    .min(0, SECONDS)
    .max(300, SECONDS)
    .default(0)
    .describe('Seconds to wait. It answers when the run ends or that time is over.'),
});

export const runRoutes = {
  startRun: {
    method: 'POST',
    path: '/v1/runs',
    access: 'admin',
    summary: 'Start a run on a repo',
    details:
      "It answers once the request is on disk. A `traceparent` header's trace is carried on every event of the run.",
    status: 202,
    body: NewRun,
    response: RunRecord,
  },
  listRuns: {
    method: 'GET',
    path: '/v1/runs',
    access: 'read',
    summary: 'List runs, newest first',
    query: RunQuery,
    response: RunPage,
  },
  getRun: { method: 'GET', path: '/v1/runs/:run', access: 'read', summary: "A run's record", response: RunRecord },
  getOutcome: {
    method: 'GET',
    path: '/v1/runs/:run/outcome',
    access: 'read',
    summary: 'How a run ended, after waiting for that if asked to',
    query: OutcomeQuery,
    response: Outcome,
  },
  cancelRun: {
    method: 'POST',
    path: '/v1/runs/:run/cancel',
    access: 'admin',
    summary: 'Cancel a run',
    details: 'The run ends a moment later.',
    status: 202,
    body: CancelRun,
    response: RunRecord,
  },
  resumeRun: {
    method: 'POST',
    path: '/v1/runs/:run/resume',
    access: 'admin',
    summary: 'Go on with a run that has ended',
    details: 'A used `event_id` with other content gets 409.',
    status: 202,
    body: ResumeRun,
    response: RunRecord,
  },
  acceptRun: {
    method: 'POST',
    path: '/v1/runs/:run/accept',
    access: 'admin',
    summary: 'Accept what a run was flagged for, and deliver it',
    details:
      'It gets 409 unless the run is `NEEDS_REVIEW`, `findings` names each of its open findings, and any `tree` is still its work. So does a used `event_id` with other content.',
    status: 202,
    body: AcceptRun,
    response: RunRecord,
  },
  forkRun: {
    method: 'POST',
    path: '/v1/runs/:run/fork',
    access: 'admin',
    summary: 'Start a new run from a step of this one',
    details: 'What the body leaves out is as in the original. A used `event_id` with other content gets 409.',
    status: 202,
    body: ForkRun,
    response: RunRecord,
  },
  getDiff: {
    method: 'GET',
    path: '/v1/runs/:run/diff',
    access: 'read',
    summary: "A run's changes as a patch, now or after one of its events",
    query: DiffQuery,
    response: 'text/x-diff',
  },
  listRunEvents: {
    method: 'GET',
    path: '/v1/runs/:run/events',
    access: 'read',
    summary: "A run's log, or with Accept: text/event-stream its events as they come",
    details: 'A stream follows the run to its end.',
    query: EventQuery,
    response: EventPage,
    events: RunEvent,
    resumeFrom: 'cursor',
  },
  uploadBlob: {
    method: 'POST',
    path: '/v1/blobs',
    access: 'admin',
    summary: 'Store a packed repo or a picture',
    status: 201,
    body: BYTES,
    response: BlobRef,
  },
  hasBlob: { method: 'HEAD', path: '/v1/blobs/:hash', access: 'read', summary: 'Whether a blob is stored' },
  getBlob: {
    method: 'GET',
    path: '/v1/blobs/:hash',
    access: 'read',
    summary: 'A pack, a picture or a large output',
    response: BYTES,
  },
} as const satisfies RouteTable;
