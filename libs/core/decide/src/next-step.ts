import {
  baselineOf,
  completed,
  currentStages,
  end,
  failingSentence,
  failure,
  gatesOf,
  gateStep,
  hasRepo,
  howItFailed,
  isParked,
  record,
  type AgentDriver,
  type RunState,
  type Step,
} from '@zombie/run';
import { deliveryStep, endEarly } from './delivery-step';
import { setback } from './setback';
import { sideStep } from './side-step';
import { stageStep } from './stage-step';

function setupStep({ workspace: { repo, isSettingUp } }: RunState): Step {
  if (!repo) return { kind: 'inspect' };
  return isSettingUp ? { kind: 'setup' } : record({ type: 'setup_started', data: { command: repo.plan.setup } });
}

/** A check runs every gate once, so that one look shows all that is wrong. */
function checkStep(state: RunState): Step {
  const { loops } = state.verification;
  const gate = gatesOf(state)[loops.length];
  if (gate) return gateStep(state, gate, 'baseline');
  const failures = loops
    .filter((loop) => loop.outcome === 'FAIL')
    .map((loop) => `Gate "${loop.gate}" fails on the base: ${howItFailed(loop)}.${failingSentence(loop.tests)}`);
  return end(failures.length > 0 ? failure('gate_failed', failures.join(' ')) : completed);
}

/** What a compiler builds on the base is kept, so the agent, its gates and later runs do not each start from nothing. */
function warmUpStep(state: RunState): Step | undefined {
  if (!state.workspace.setup?.is_cold || state.conversation.closedStages.length > 0) return undefined;
  const gate = gatesOf(state).find(({ name }) => !baselineOf(state, name));
  return gate && gateStep(state, gate, 'baseline');
}

/** What happens next: a function of the log alone, so any worker takes a run up where another left it. */
export function nextStep(state: RunState, agent: AgentDriver): Step {
  const { lifecycle, conversation } = state;
  if (lifecycle.ending) return { kind: 'done' };
  if (isParked(state)) return { kind: 'park' };
  if (state.side.open) return sideStep(state, state.side.open, agent);
  const ending = setback(state, agent);
  if (conversation.stage) return stageStep(state, agent, ending);
  if (ending) return endEarly(state, ending);
  if (lifecycle.awaitsInheritance) return { kind: 'inherit' };
  if (state.delivery.rejoining) return { kind: 'rejoin' };
  if (state.update.isDue && state.workspace.repo) return { kind: 'update' };
  if (hasRepo(state) && !state.workspace.setup) return setupStep(state);
  if (!state.request.agent) return checkStep(state);
  if (currentStages(state).at(-1)?.ended === 'finished') return deliveryStep(state);
  const stage = conversation.closedStages.length + 1;
  if (lifecycle.claim.stage !== stage) return { kind: 'continue', stage };
  return warmUpStep(state) ?? { kind: 'open_stage' };
}
