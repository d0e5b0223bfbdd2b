import { upstreamOf } from '@zombie/contracts';
import type { Ending } from '@zombie/log';
import {
  branchEvidence,
  deliveredBy,
  end,
  failure,
  isAnswerOnly,
  needsCommit,
  needsInput,
  outcomeOf,
  record,
  resumeCommand,
  type RunState,
  type Step,
} from '@zombie/run';
import { doubtsIn, heldEnding, holdsIn, verdictOf } from '@zombie/verify';

/** Ends a run short of a verdict. A branch that it delivered earlier is still there, and so is what speaks against it. */
export function endEarly(state: RunState, ending: Ending): Step {
  const doubts = deliveredBy(state) && doubtsIn(branchEvidence(state));
  return end(doubts ? { ...ending, message: `${ending.message}\nIts branch still needs review. ${doubts}` } : ending);
}

/** Held work gets no commit, so a secret that the agent then removes is in no history. */
function branchStep(state: RunState): Step | undefined {
  const { commit, delivered, push } = state.delivery;
  const findings = holdsIn(state).map(({ key }) => key);
  if (findings.length > 0)
    return record({ type: 'delivery_held', data: { findings } }, { type: 'run_ended', data: heldEnding(state) });
  if (!needsCommit(state)) {
    if (delivered) return undefined;
    return end(failure('no_changes', 'The agent finished without changing anything, so there is no branch.'));
  }
  if (!commit) return { kind: 'commit' };
  const upstream = upstreamOf(state.request.source);
  return upstream && !push ? { kind: 'push', url: upstream.url } : undefined;
}

/** Only what the remote answered counts here, never what the agent said. */
export function deliveryStep(state: RunState): Step {
  const { request } = state;
  const { delivered, head, push, pullRequest } = state.delivery;
  const outcome = outcomeOf(state);
  const isAnswer = delivered ? outcome !== 'done' : isAnswerOnly(state);
  const step = isAnswer ? undefined : branchStep(state);
  if (step) return step;
  // Whoever asked on the pull request gets the answer there, or the agent's question.
  const isProposed = upstreamOf(request.source) && request.profile.delivery?.pull_request && deliveredBy(state);
  if (isProposed && !pullRequest && !push?.problem) return { kind: 'pull_request' };
  if (outcome === 'blocked') return endEarly(state, needsInput(request));
  const problem = push?.problem ?? pullRequest?.problem;
  if (!problem) return end(verdictOf(isAnswer ? branchEvidence(state) : state));
  const how = push?.problem && head ? "has the agent go on from the branch's head" : 'tries again';
  const retry = `The work is kept: ${resumeCommand(request)} ${how}.`;
  return endEarly(state, failure('delivery_failed', `${problem.trimEnd()}\n${retry}`));
}
