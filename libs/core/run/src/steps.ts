import type { Gate, GatePurpose, HoldRequest } from '@zombie/contracts';
import type { Ending, EventBody, EventData } from '@zombie/log';
import type { CallIn, NetworkCall, ToolLocation } from '@zombie/tools';
import type { OpenCall } from './calls/state';
import { passedBefore } from './verification/gate-report';
import { reusableLoop } from './verification/reuse';
import type { Evidence, NumberedLoop } from './verification/state';

/** What a run needs done next. Doing it yields events. */
export type Step =
  | { kind: 'record'; events: EventBody[] }
  | { kind: 'inherit' }
  | { kind: 'inspect' }
  | { kind: 'setup' }
  | { kind: 'open_stage' }
  /** With no `ask`, the allowance goes back. */
  | { kind: 'settle'; ask: HoldRequest | null }
  | { kind: 'call_model'; maxTokens: number; worstCaseNanos: number }
  | { kind: 'prepare_agent' }
  /** Starts an outside agent's program, or follows the one that is running, until its turn is over. */
  | { kind: 'run_agent' }
  | { kind: 'await_retry'; until: number; attempt: number }
  /** `asking` is recorded unless the request would be refused anyway. */
  | { kind: 'vet_request'; open: OpenCall; call: NetworkCall; asking: EventData<'approval_requested'> }
  | ToolStep
  /** Calls that only read, made at once. Their results are recorded together, in this order. */
  | { kind: 'run_tools'; steps: readonly ToolStep[] }
  | { kind: 'record_files' }
  | { kind: 'run_gate'; gate: Gate; purpose: GatePurpose; open?: OpenCall }
  | { kind: 'compare_with_base'; loop: NumberedLoop }
  | { kind: 'request_repair'; loop: NumberedLoop }
  | { kind: 'find_judges' }
  | { kind: 'check_change' }
  | { kind: 'raise_guard'; loop: NumberedLoop }
  | { kind: 'open_review' }
  | { kind: 'rejoin' }
  | { kind: 'update' }
  | { kind: 'check_merge' }
  /** `events` are recorded once the memory service has the checkpoint. */
  | { kind: 'save_checkpoint'; checkpoint: EventData<'checkpoint_saved'>; events: EventBody[] }
  | { kind: 'commit' }
  | { kind: 'push'; url: string }
  | { kind: 'pull_request' }
  | HandOver;

/** `once`: nobody could take it up again, so a drain sees it through. */
export type ToolStep = {
  kind: 'run_tool';
  open: OpenCall;
  call: CallIn<Exclude<ToolLocation, 'gates'>>;
  once: boolean;
};

/** The holder of the work message has nothing more to write. */
export type HandOver = { kind: 'continue'; stage: number } | { kind: 'park' } | { kind: 'done' };

export const isHandOver = (step: Step): step is HandOver => ['continue', 'park', 'done'].includes(step.kind);

export const returnAllowance: Step = { kind: 'settle', ask: null };

export const record = (...events: EventBody[]): Step => ({ kind: 'record', events });

export const end = (ending: Ending): Step => record({ type: 'run_ended', data: ending });

/** A gate's start is on record before it runs, if it has to run. `open` is the agent's call, if it asked for the gate. */
export function gateStep(state: Evidence, gate: Gate, purpose: GatePurpose, open?: OpenCall): Step {
  if (state.verification.isGateRunning) return { kind: 'run_gate', gate, purpose, open };
  const loop = reusableLoop(state, gate.name, purpose);
  if (!loop) return record({ type: 'gate_started', data: { gate: gate.name, command: gate.command, purpose } });
  if (!open)
    return record({ type: 'gate_reused', data: { gate: gate.name, purpose, loop: loop.reused ?? loop.number } });
  const text = passedBefore(loop);
  return record({ type: 'tool_finished', data: { call_id: open.id, name: open.name, is_error: false, text } });
}
