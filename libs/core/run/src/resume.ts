import { formatDollars, toDollars, toNanos } from '@zombie/budget';
import { upstreamOf, type BaseCommit, type Caps, type RunRequest } from '@zombie/contracts';
import { failureKindOf, type EventData } from '@zombie/log';
import { deliveredBy, hasLanded } from './delivery/landed';
import { isVerdict } from './lifecycle/endings';
import type { RunState } from './state';

interface Order {
  message?: string;
  budget_dollars?: number;
  head?: BaseCommit;
  update?: boolean;
  base?: BaseCommit;
}

/** The work is done and gated, and only has to get there. A branch that has moved may need more than that. */
export function needsOnlyDelivery(
  state: RunState,
  { message, update }: { message?: string | null; update?: unknown },
): boolean {
  const { commit, head } = state.delivery;
  if (message || update) return false;
  // Its commit could not be signed.
  if (state.lifecycle.refusal?.label === 'delivery_failed') return true;
  return state.lifecycle.ending?.status === 'FAILED' && commit !== null && (hasLanded(state) || !head);
}

/** Why an ended run can never be resumed, if it cannot. */
export function refusalToResume({ request, lifecycle: { ending, refusal }, transcript }: RunState): string | undefined {
  // A server that was down may be back, and the trigger will not come again.
  const isRefused = refusal && refusal.label !== 'mcp_unavailable';
  if ((!isRefused || transcript.prompt) && !request.trigger?.base_problem) return undefined;
  return `${request.run} was refused before its agent began (${ending?.failure_label}). Mend the cause and start a new run.`;
}

/** Why the run cannot be resumed like this, if it cannot. */
export function resumeProblem(
  state: RunState,
  { message, budget_dollars, head, update, base }: Order,
): string | undefined {
  const { request } = state;
  const { ending } = state.lifecycle;
  const { breach } = state.money;
  const { run, source } = request;
  if (!ending) return `${run} has not ended. "zombiectl run wait ${run}" follows it.`;
  if (!request.agent) return `${run} is a check, which has no work to go on with. Run it again.`;
  const refusal = refusalToResume(state);
  if (refusal) return refusal;
  const isSettled =
    isVerdict(ending) && !(ending.status === 'NEEDS_REVIEW' && state.reviews.done.at(-1)?.verdict === 'failed');
  if (update && source.kind === 'scratch') return `${run} has no repo, so it has no base to merge.`;
  if (!message && (failureKindOf(ending.failure_label)?.needsMessage || (isSettled && !update))) {
    return `The agent of ${run} has finished. Say what it is to do next, with --message.`;
  }
  if (breach?.cap === 'run' && !budget_dollars) {
    return `${run} needs more than its budget of ${formatDollars(toDollars(breach.cap_nanos))}. Add to it with --budget.`;
  }
  if (deliveredBy(state) && !upstreamOf(source) && !head) {
    return `The branch of ${run} is in a local repo. Resume it from there, with "zombiectl run resume".`;
  }
  if (update && !upstreamOf(source) && !base) {
    return `The base of ${run} is in a local repo. Update it from there, with "zombiectl run resume --update".`;
  }
  return undefined;
}

/** A run's cap that leaves `dollars` above `nanos`, within what a cap may be. */
export const capAbove = (nanos: number, dollars: number): number =>
  Math.min(1_000_000, toDollars(nanos + toNanos(dollars)));

/** `current` are the profile's caps today. Where the run had no cap of its own, `added` is what it may still spend. */
export function capsAfterResume(state: RunState, current: Caps, added: number | undefined): Caps {
  const { run_dollars } = state.request.profile.budget;
  const before = run_dollars === undefined ? state.money.costNanos : toNanos(run_dollars);
  return { ...current, run_dollars: added ? capAbove(before, added) : run_dollars };
}

export function requestAfterResume(request: RunRequest, order: EventData<'run_resumed'>): RunRequest {
  const { key_id, budget, timeout_ms, allow_hosts = [], install, thread } = order;
  const { profile } = install ?? request;
  const allow = [...new Set([...profile.allow, ...allow_hosts])];
  const trigger = request.trigger && {
    ...request.trigger,
    ...(install && { zombie_version: install.zombie_version }),
    ...(thread && { thread }),
  };
  return { ...request, ...(trigger && { trigger }), key_id, profile: { ...profile, allow, budget, timeout_ms } };
}
