import { Actor, Approval, ApprovalId, ApprovalStatus, EventId, RunId } from '@zombie/contracts';
import { z } from 'zod';
import type { RouteTable } from './route';
import { RunQuery } from './runs';

export const ApprovalQuery = RunQuery.extend({
  status: ApprovalStatus.optional().describe('Only those with this status.'),
  run: RunId.optional().describe("Only this run's."),
  cursor: z
    .string()
    .regex(/^[pd]\d{1,15}$/, 'must be a next_cursor from an earlier page')
    .optional()
    .describe('The `next_cursor` of the page before.'),
});
export type ApprovalQuery = z.infer<typeof ApprovalQuery>;

export const DecideApproval = z.strictObject({
  reason: z
    .string()
    .max(4000)
    .optional()
    .describe("Why. The agent is told a denial's reason, and an approval's is only logged."),
  actor: Actor.optional().describe("Who decides. It counts only with the server's own token, which has no name."),
  person: Actor.optional().describe(
    'For a bridge, such as a chat bot: the person who decided. The log has them and the token, as in `ana (via bridge)`.',
  ),
  event_id: EventId.optional().describe('Sending the same id again gives the same answer, and no conflict.'),
});
export type DecideApproval = z.infer<typeof DecideApproval>;

export const ApprovalPage = z.object({ items: z.array(Approval), next_cursor: z.string().nullable() });
export type ApprovalPage = z.infer<typeof ApprovalPage>;

const deciding = {
  method: 'POST',
  access: 'approver',
  body: DecideApproval,
  params: { id: ApprovalId },
  response: Approval,
} as const;

export const approvalRoutes = {
  listApprovals: {
    method: 'GET',
    path: '/v1/approvals',
    access: 'read',
    summary: 'List approvals: the pending ones, then the decided ones, each newest first',
    query: ApprovalQuery,
    response: ApprovalPage,
  },
  getApproval: {
    method: 'GET',
    path: '/v1/approvals/:id',
    access: 'read',
    summary: 'An approval, with the exact call',
    response: Approval,
    params: { id: ApprovalId },
  },
  approve: {
    ...deciding,
    path: '/v1/approvals/:id/approve',
    summary: 'Let the call run, once',
    details: 'It answers 409 if there is a decision already.',
  },
  deny: {
    ...deciding,
    path: '/v1/approvals/:id/deny',
    summary: 'Refuse the call, and tell the agent why',
    details: 'It answers 409 if there is a decision already.',
  },
} as const satisfies RouteTable;
