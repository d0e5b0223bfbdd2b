import { z } from 'zod';
import { Actor } from './api';
import { ApprovalId, RunId, ZombieName } from './names';

/** `withdrawn`: its run ended before anyone decided. */
export const ApprovalStatus = z.enum(['pending', 'approved', 'denied', 'expired', 'withdrawn']);
export type ApprovalStatus = z.infer<typeof ApprovalStatus>;

/** A tool call that needs a person's consent. */
export const Approval = z.object({
  id: ApprovalId,
  run_id: RunId,
  zombie: ZombieName,
  /** The run's title. */
  title: z.string(),
  tool: z.string(),
  /** Exactly what will run, with its placeholders for secrets. */
  input: z.unknown(),
  /** What the agent wrote beside the call. */
  explanation: z.string(),
  status: ApprovalStatus,
  requested_at: z.iso.datetime(),
  expires_at: z.iso.datetime(),
  decided_by: z.string().nullable(),
  decided_at: z.iso.datetime().nullable(),
  reason: z.string().nullable(),
});
export type Approval = z.infer<typeof Approval>;

export const ApprovalPage = z.object({ items: z.array(Approval), next_cursor: z.string().nullable() });
export type ApprovalPage = z.infer<typeof ApprovalPage>;

/** The body of `POST /v1/approvals/{id}/approve` and `/deny`. */
export const DecideApproval = z.strictObject({ reason: z.string().max(4000).optional(), actor: Actor.optional() });
export type DecideApproval = z.infer<typeof DecideApproval>;
