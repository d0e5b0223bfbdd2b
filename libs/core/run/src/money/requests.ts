import { affordableTokens, costOf, worstCase } from '@zombie/budget';
import type { ModelOutcome, ModelSpec } from '@zombie/contracts';
import type { EventBody } from '@zombie/log';
import { modelOf } from '../conversation/state';
import type { RunState } from '../state';
import { record, type Step } from '../steps';
import { reviewReserve } from './reserve';
import { openRequest } from './state';

/** In tokens: an upper bound on the prompt, the reply that is wanted, and the shortest that is worth asking for. */
export interface RequestSize {
  inputBound: number;
  wanted: number;
  least: number;
}

/** Money is held before it is spent: the request itself if the allowance covers it, or else a request for more. */
export function fundedRequest(
  state: RunState,
  { inputBound, wanted, least }: RequestSize,
  model: ModelSpec = modelOf(state),
): Extract<Step, { kind: 'call_model' | 'settle' }> {
  const { allowance, open, costNanos } = state.money;
  const in_flight = open.reduce((sum, each) => sum + each.worst_case_nanos, 0);
  const taken = in_flight + reviewReserve(state);
  if (allowance.kind === 'held') {
    const maxTokens = affordableTokens(model, inputBound, wanted, allowance.nanos - taken);
    // A shorter reply is the last resort, once the ledger has given all that it can and no other reply may free more.
    if (maxTokens >= (allowance.fresh && open.length === 0 ? least : wanted)) {
      return { kind: 'call_model', maxTokens, worstCaseNanos: worstCase(model, inputBound, maxTokens) };
    }
  }
  const [minimum, full] = [worstCase(model, inputBound, least) + taken, worstCase(model, inputBound, wanted) + taken];
  const ask = { minimum, full, caps: state.request.profile.budget, run_spent: costNanos };
  return { kind: 'settle', ask: in_flight > 0 ? { ...ask, in_flight } : ask };
}

/** A request that is open when a step is chosen has lost its worker, and may have been answered in full. */
export function lostRequestsStep({ money }: RunState): Step | undefined {
  if (money.open.length === 0) return undefined;
  const message = 'The worker stopped before the reply was recorded.';
  const lost = { cause: 'transient', message, maybe_billed: true, retry_after_ms: 0, estimated: true } as const;
  return record(
    ...money.open.map(({ request, worst_case_nanos }): EventBody => ({
      type: 'model_failed',
      data: { ...lost, request, cost_nanos: worst_case_nanos },
    })),
  );
}

/** The event for how an open request turned out, with its cost. */
export function modelEvent(
  state: RunState,
  request: number,
  outcome: ModelOutcome,
  model: ModelSpec = modelOf(state),
): EventBody {
  const { worst_case_nanos, input_bound } = openRequest(state, request);
  if ('failure' in outcome) {
    const { usage, maybe_billed } = outcome.failure;
    const estimated = maybe_billed && !usage;
    const cost_nanos = estimated ? worst_case_nanos : usage ? costOf(model, usage) : 0;
    return { type: 'model_failed', data: { ...outcome.failure, request, cost_nanos, estimated } };
  }
  if (outcome.reply.estimated) {
    const usage = { ...outcome.reply.usage, input_tokens: input_bound };
    const data = { ...outcome.reply, usage, request, cost_nanos: worst_case_nanos, overrun_nanos: 0 };
    return { type: 'model_replied', data };
  }
  const cost_nanos = costOf(model, outcome.reply.usage);
  const overrun_nanos = Math.max(0, cost_nanos - worst_case_nanos);
  return { type: 'model_replied', data: { ...outcome.reply, request, cost_nanos, overrun_nanos } };
}
