import { formatDollars, raiseCommand, toDollars } from '@zombie/budget';
import type { Breach, RunRequest } from '@zombie/contracts';
import type { Ending } from '@zombie/log';
import {
  continuationsLeft,
  failure,
  MAX_CONTINUATIONS,
  MAX_FAULTS,
  resumeCommand,
  reviewReserve,
  type AgentDriver,
  type RunState,
} from '@zombie/run';
import { verificationFailure } from '@zombie/verify';

function describeBreach(state: RunState, breach: Breach): string {
  const { cap, installation, cap_nanos, spent_nanos, needed_nanos, frees_at } = breach;
  const [{ request }, reserve] = [state, reviewReserve(state)];
  const money = (nanos: number): string => formatDollars(toDollars(nanos));
  const raise =
    cap === 'run'
      ? `Add to it: ${resumeCommand(request, ' --budget DOLLARS')}`
      : installation
        ? `Raise it with "${raiseCommand(cap)}"`
        : `Raise budget.${cap}_dollars in the profile`;
  const kept = reserve > 0 ? `, with ${money(reserve)} kept for the review` : '';
  const how = spent_nanos > 0 ? `is used up: ${money(spent_nanos)} is spent, and` : 'is too small:';
  return (
    `The ${installation ? `installation's ${cap} cap` : `${cap} budget`} of ${money(cap_nanos)} ${how} the next request ` +
    `could cost ${money(needed_nanos - reserve)}${kept}. ${raise}${frees_at ? `, or wait until ${frees_at}` : ''}.`
  );
}

function describeTimeout(request: RunRequest): string {
  const key = `Raise "timeout" in TRIGGER.md${request.trigger ? ' and install it again' : ''}`;
  return `The run reached its time limit. ${request.timeout_ms ? 'Raise it with --timeout' : key}, or go on: ${resumeCommand(request)}.`;
}

function stopped({ request, lifecycle, delivery }: RunState): Ending | undefined {
  // Once the commit is recorded its push may be under way, and a branch that is out there has to be reported.
  const stop = delivery.commit ? null : lifecycle.stop;
  if (!stop) return undefined;
  return stop.reason === 'cancel'
    ? { status: 'CANCELLED', failure_label: null, message: `Cancelled by ${stop.actor}.` }
    : failure('timeout', describeTimeout(request));
}

function refused(state: RunState): Ending | undefined {
  const [{ request }, { refusal }, { breach }] = [state, state.lifecycle, state.money];
  if (refusal) return failure(refusal.label, refusal.message);
  const baseProblem = request.trigger?.base_problem;
  if (baseProblem) return failure('repo_invalid', `The event gives no base. ${baseProblem}`);
  return breach ? failure('budget_breach', describeBreach(state, breach)) : undefined;
}

function faulted({ lifecycle: { faults } }: RunState): Ending | undefined {
  if (faults.length < MAX_FAULTS) return undefined;
  return failure('internal_error', `A step failed ${MAX_FAULTS} times inside the runtime: ${faults.at(-1)}`);
}

function chainEnded(state: RunState): Ending | undefined {
  if (continuationsLeft(state) >= 0) return undefined;
  return failure(
    'chunk_chain_escalate_human',
    `The context filled again after ${MAX_CONTINUATIONS} continuations. Split the spec into smaller ones, ` +
      `or raise context.context_cap_tokens and context.tool_window in the profile. ${resumeCommand(state.request)} allows ${MAX_CONTINUATIONS} more.`,
  );
}

/** Why the run cannot go on, if it cannot. */
export const setback = (state: RunState, agent: AgentDriver): Ending | undefined =>
  stopped(state) ??
  refused(state) ??
  agent.failure(state) ??
  faulted(state) ??
  verificationFailure(state) ??
  chainEnded(state);
