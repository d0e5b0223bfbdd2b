import type { StageEnd } from '@zombie/contracts';
import { failureKindOf, type Ending, type EventBody, type EventData } from '@zombie/log';
import {
  checkpointOf,
  lostRequestsStep,
  MAX_FAULTS,
  mayHoldMoney,
  openStage,
  record,
  returnAllowance,
  type AgentDriver,
  type RunState,
  type Step,
} from '@zombie/run';
import { nextVerification } from '@zombie/verify';

function abandonedIn({ calls }: RunState): EventData<'stage_ended'>['abandoned'] {
  if (calls.open.length === 0) return undefined;
  return calls.open.map(({ id, name, progress }) => ({
    call_id: id,
    name,
    outcome: progress === 'waiting' ? 'not_sent' : 'unknown',
  }));
}

function closeStage(state: RunState, ended: StageEnd): Step {
  if (mayHoldMoney(state)) return returnAllowance;
  const checkpoint = checkpointOf(state, ended);
  const { checkpoint_id } = checkpoint;
  const closed = { stage: openStage(state).number, ended, exit_ok: ended === 'finished', checkpoint_id };
  // One commit, so that no message can reopen a stage that has its checkpoint.
  const events: EventBody[] = [
    { type: 'checkpoint_saved', data: checkpoint },
    { type: 'stage_ended', data: { ...closed, abandoned: abandonedIn(state) } },
  ];
  // The memory service may be what keeps failing, and the log has the checkpoint either way.
  const isFaulty = state.lifecycle.faults.length >= MAX_FAULTS;
  return isFaulty ? record(...events) : { kind: 'save_checkpoint', checkpoint, events };
}

const stageEndFor = ({ status, failure_label }: Ending): StageEnd =>
  status === 'CANCELLED' ? 'cancelled' : (failureKindOf(failure_label)?.stageEnd ?? 'error');

/** The next step of an open stage: the agent's until it is done, then verification's. `setback` ends the run. */
export function stageStep(state: RunState, agent: AgentDriver, setback: Ending | undefined): Step {
  const lost = lostRequestsStep(state);
  if (lost) return lost;
  // A program that an earlier holder left running is stopped, and its work saved.
  if (state.outside.turn && state.lifecycle.faults.length < MAX_FAULTS) return { kind: 'run_agent' };
  if (setback) return closeStage(state, stageEndFor(setback));
  const next = agent.next(state);
  if (next === 'context_full') return closeStage(state, next);
  if (next !== 'done') return next;
  // Gates can take minutes, in which other runs can use the money.
  if (mayHoldMoney(state)) return returnAllowance;
  return nextVerification(state) ?? closeStage(state, 'finished');
}
