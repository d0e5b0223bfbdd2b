import { ruleFor, type Decision, type NetworkCall } from '@zombie/contracts';
import { resultRoom } from './context';
import { cutMark, excerpt } from './excerpt';
import type { RunState } from './state';
import { record, returnAllowance, type Step } from './steps';
import type { KnownCall } from './tools';

const DEFAULT_TIMEOUT_MS = 3 * 24 * 60 * 60_000;

const OUTCOME_UNKNOWN =
  'The outcome of this approved call is unknown: the runtime was interrupted, and it may have been carried out. ' +
  'Check before you ask for it again.';

/** It names no approval, so that an agent which keeps asking is seen to be stuck. */
function refusalOf({ status, decided_by, reason }: Decision): string {
  const what =
    status === 'expired'
      ? 'it needs approval, and the request timed out before anyone decided.'
      : `${decided_by} denied it. ${reason ? `Their reason: ${reason}` : 'They gave no reason.'}`;
  return `Not run: ${what}\nDo not reach the same end by other means. Go on without it, or say what you need.`;
}

const isRequest = (call: KnownCall): call is KnownCall & NetworkCall =>
  call.name === 'http_request' || call.name === 'web_fetch';

/** A request that the runtime would otherwise repeat after a crash was approved for one time only. */
export const isApprovedRequest = ({ decision }: RunState, call: KnownCall): boolean =>
  decision?.status === 'approved' && isRequest(call);

/** What has to happen in place of a call that a rule covers. Undefined if the call may run. */
export function approvalStep(state: RunState, call_id: string, call: KnownCall): Step | undefined {
  const { request, decision } = state;
  const rule = ruleFor(request.profile.approvals, call);
  if (!rule) return undefined;
  const fail = (text: string): Step =>
    record({ type: 'tool_finished', data: { call_id, name: call.name, is_error: true, text } });
  if (decision && decision.status !== 'approved') return fail(excerpt(refusalOf(decision), resultRoom(state), cutMark));
  if (decision)
    return state.started && state.maybeBegun && isApprovedRequest(state, call) ? fail(OUTCOME_UNKNOWN) : undefined;
  if (state.allowance.kind !== 'none') return returnAllowance;
  const id = `${request.run.replace('run', 'apr')}_${state.decided.length + 1}`;
  const timeout_ms = rule.timeout_ms ?? DEFAULT_TIMEOUT_MS;
  const asking = { id, call_id, tool: call.name, input: call.input, timeout_ms };
  return isRequest(call) ? { kind: 'vet_request', call, asking } : record({ type: 'approval_requested', data: asking });
}
