import { upstreamOf } from '@zombie/contracts';
import { branchOf, commitMessage } from './branch';
import { completed, failure } from './endings';
import type { Ending } from './events';
import { howItFailed, isAnswerOnly } from './gate-loop';
import { explanationOf, guardFailure, nameJudges } from './guard';
import { present, treeOf, type Delivered, type RunState } from './state';
import { end, type Step } from './steps';

/** Whether the recorded commit is on the run's branch. A local one is made by whoever sees that the run has ended. */
export function hasLanded({ delivery, push, ending, request }: RunState): boolean {
  if (!delivery) return false;
  if (upstreamOf(request.source)) return push?.problem === null;
  return ending?.status === 'COMPLETED' || ending?.status === 'NEEDS_REVIEW';
}

/** The run's last commit that reached its branch. */
export const deliveredBy = (state: RunState): Delivered | null => (hasLanded(state) ? state.delivery : state.delivered);

/** How a run ends once its work is delivered. */
export function verdictOf(state: RunState): Ending {
  const loop = guardFailure(state);
  if (!loop) return completed;
  const message =
    `The change touches files that judge it: ${nameJudges(present(state.guard, 'guard pass'))}. With those as they ` +
    `were, gate "${loop.gate}" fails: ${howItFailed(loop)}. Review the branch.`;
  return { status: 'NEEDS_REVIEW', failure_label: null, message };
}

function commitStep(state: RunState): Step {
  const work = { request: state.request, answer: explanationOf(state), isFollowUp: state.delivered !== null };
  return { kind: 'commit', branch: state.delivered?.branch ?? branchOf(work), message: commitMessage(work) };
}

/** Only what the remote answered counts here, never what the agent said. */
export function deliveryStep(state: RunState): Step {
  const { request, delivered, push, pullRequest } = state;
  if (isAnswerOnly(state) && !delivered) return end(completed);
  const upstream = upstreamOf(request.source);
  if (treeOf(state) !== (state.head ?? present(state.repo, 'repo').base).tree) {
    if (!state.delivery) return commitStep(state);
    if (upstream && !push) return { kind: 'push', url: upstream.url };
  } else if (!delivered) {
    return end(failure('no_changes', 'The agent finished without changing anything, so there is no branch.'));
  }
  const problem = push?.problem ?? pullRequest?.problem;
  if (problem) {
    const how = push?.problem && state.head ? "has the agent go on from the branch's head" : 'tries again';
    const retry = `The work is kept: "zombiectl run resume ${request.run}" ${how}.`;
    return end(failure('delivery_failed', `${problem.trimEnd()}\n${retry}`));
  }
  if (upstream && request.profile.delivery?.pull_request && !pullRequest) return { kind: 'pull_request' };
  return end(verdictOf(state));
}
