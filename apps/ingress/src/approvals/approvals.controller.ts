import { Body, Controller, Param, Query } from '@nestjs/common';
import { Approval, ApprovalId, ApprovalPage, ApprovalQuery, DecideApproval } from '@zombie/contracts';
import { Who } from '../http/authentication';
import { checked, valid } from '../http/problems';
import { Route } from '../http/route';
import type { Caller } from '../http/tokens';
import { Approvals } from './approvals';
import { Decisions } from './decisions';

const approvalId = valid(ApprovalId);
const deciding = { method: 'POST', access: 'admin', body: DecideApproval, response: Approval } as const;

@Controller()
export class ApprovalsController {
  constructor(
    private readonly approvals: Approvals,
    private readonly decisions: Decisions,
  ) {}

  @Route({
    method: 'GET',
    path: '/v1/approvals',
    access: 'read',
    summary: 'List approvals: the pending ones, then the decided ones, each newest first',
    query: ApprovalQuery,
    response: ApprovalPage,
  })
  list(@Query() query: unknown): Promise<ApprovalPage> {
    return this.approvals.list(checked(ApprovalQuery, query));
  }

  @Route({
    method: 'GET',
    path: '/v1/approvals/:id',
    access: 'read',
    summary: 'An approval, with the exact call',
    response: Approval,
  })
  async get(@Param('id', approvalId) id: string): Promise<Approval> {
    return (await this.approvals.find(id)).approval;
  }

  @Route({ ...deciding, path: '/v1/approvals/:id/approve', summary: 'Let the call run, once' })
  approve(@Param('id', approvalId) id: string, @Body() body: unknown, @Who() caller: Caller): Promise<Approval> {
    return this.decisions.make(id, 'approved', checked(DecideApproval, body ?? {}), caller);
  }

  @Route({ ...deciding, path: '/v1/approvals/:id/deny', summary: 'Refuse the call, and tell the agent why' })
  deny(@Param('id', approvalId) id: string, @Body() body: unknown, @Who() caller: Caller): Promise<Approval> {
    return this.decisions.make(id, 'denied', checked(DecideApproval, body ?? {}), caller);
  }
}
