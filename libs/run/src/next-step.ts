import { branchOf, commitMessage } from './branch';
import { completed, failure, setback } from './endings';
import type { Ending } from './events';
import { gatesOf, howItFailed, isAnswerOnly } from './gate-loop';
import { stageStep } from './stage-step';
import { hasRepo, present, treeOf, type RunState } from './state';
import { gateStep, record, type Step } from './steps';

const end = (ending: Ending): Step => record({ type: 'run_ended', data: ending });

/** A check runs every gate once, so that one look shows all that is wrong. */
function checkStep(state: RunState): Step {
  const gate = gatesOf(state)[state.gateLoops.length];
  if (gate) return gateStep(state.started, gate, 'baseline');
  const failures = state.gateLoops
    .filter((loop) => loop.outcome === 'FAIL')
    .map((loop) => `Gate "${loop.gate}" fails on the base: ${howItFailed(loop)}.`);
  return end(failures.length > 0 ? failure('gate_failed', failures.join(' ')) : completed);
}

function deliveryStep(state: RunState): Step {
  const { request } = state;
  if (isAnswerOnly(state)) return end(completed);
  if (treeOf(state) === present(state.repo, 'repo').base.tree) {
    return end(failure('no_changes', 'The agent finished without changing anything, so there is no branch.'));
  }
  if (!state.delivery) return { kind: 'commit', branch: branchOf(state), message: commitMessage(state) };
  return request.source.kind === 'remote' ? { kind: 'push', url: request.source.url } : end(completed);
}

/** What happens next: a function of the log alone, so any worker takes a run up where another left it. */
export function nextStep(state: RunState): Step {
  if (state.ending) return { kind: 'done' };
  if (state.push) return end(state.push.problem === null ? completed : failure('delivery_failed', state.push.problem));
  const ending = setback(state);
  if (state.stage) return stageStep(state, ending);
  if (ending) return end(ending);
  if (hasRepo(state) && !state.setup) {
    if (!state.repo) return { kind: 'inspect' };
    const command = state.repo.plan.setup;
    return state.started ? { kind: 'setup' } : record({ type: 'setup_started', data: { command } });
  }
  if (!state.request.agent) return checkStep(state);
  if (state.closedStages.at(-1)?.ended === 'finished') return deliveryStep(state);
  const stage = state.closedStages.length + 1;
  return state.claim.stage === stage ? { kind: 'open_stage' } : { kind: 'continue', stage };
}
