import type { Approval, Decision } from '@zombie/contracts';
import { titleOf } from './branch';
import { textOf } from './conversation';
import type { EventData } from './events';
import { openStage, present, type RunState } from './state';

/** The run is parked: it has no holder and no slot, and its clock stands still. */
export function approvalRequested(state: RunState, asked: EventData<'approval_requested'>, at: string): RunState {
  const { request, startedAt, ranMs } = state;
  const reply = openStage(state).messages.findLast((message) => message.role === 'assistant');
  const approval: Approval = {
    id: asked.id,
    run_id: request.run,
    zombie: request.profile.name,
    title: titleOf(request),
    tool: asked.tool,
    input: asked.input,
    explanation: textOf(reply?.blocks ?? []),
    status: 'pending',
    requested_at: at,
    expires_at: new Date(Date.parse(at) + asked.timeout_ms).toISOString(),
    decided_by: null,
    decided_at: null,
    reason: null,
  };
  return { ...state, approval, startedAt: null, ranMs: ranMs + Date.parse(at) - Date.parse(startedAt ?? at) };
}

export const withDecision = (approval: Approval, { status, decided_by, decided_at, reason }: Decision): Approval => ({
  ...approval,
  ...{ status, decided_by, decided_at, reason },
});

/** The run is back in its zombie's line. */
export function approvalDecided(state: RunState, decision: Decision): RunState {
  const approval = present(state.approval?.id === decision.id ? state.approval : null, `open request ${decision.id}`);
  return {
    ...state,
    approval: null,
    decided: [...state.decided, withDecision(approval, decision)],
    decision,
    leg: { number: state.leg.number + 1, stage: openStage(state).number },
    stop: decision.status === 'withdrawn' ? { reason: 'cancel', actor: decision.decided_by ?? 'runtime' } : state.stop,
  };
}

/** Oldest first. */
export const approvalsOf = ({ decided, approval }: RunState): readonly Approval[] =>
  approval ? [...decided, approval] : decided;
