import type { Approval, Decision, Payload, ToolCall } from '@zombie/contracts';
import type { EventData } from '@zombie/log';
import type { KnownCall } from '@zombie/tools';
import { present } from '../present';
import type { Effect } from './effects';
import type { Repeats } from './repeats';

/** A call that the model has made, and that has no result yet. */
export interface OpenCall extends ToolCall {
  /** Its place among the run's calls, from 1. It names the call's job and its output. */
  number: number;
  /** The call with its input checked, or else the `problem` with it. */
  known?: KnownCall;
  problem?: string;
  /** An outside agent makes it by itself, and the runtime only sees it go by. */
  isOwn?: true;
  /** Sub-agents that work side by side may well make the same calls. */
  isHelpers?: boolean;
  /** `interrupted`: the start was an earlier attempt's, which may have got as far as its effect. */
  progress: 'waiting' | 'started' | 'interrupted';
  /** The request for its approval, and the decision, which holds for no other call. */
  approvalId?: string;
  decision?: Decision;
}

/** The agent's tool calls. */
export interface Calls {
  /** In the order of the reply. Any number of them may be started, and they may finish in any order. */
  open: readonly OpenCall[];
  /** How many have had a result, or were abandoned. */
  closed: number;
  /** One line for each call of the open stage, for a checkpoint that the runtime has to write. */
  lines: readonly string[];
  /** Outputs that the agent saw an excerpt of, by the number of the call. */
  outputs: readonly { call: number; payload: Payload }[];
  repeats: Repeats;
  effects: readonly Effect[];
  /** For a fork: what the original did outside, and whether the agent knows all of it. */
  inherited: { effects: EventData<'run_forked'>['effects']; told: boolean } | null;
  /** The request that the run is parked with, and the earlier ones. */
  approval: Approval | null;
  decided: readonly Approval[];
}

/** Some servers give several calls one id. Those are taken in order. */
export const openCall = ({ calls }: { calls: Calls }, id: string): OpenCall =>
  present(
    calls.open.find((call) => call.id === id),
    `open call ${id}`,
  );

/** The decision that has woken the run, until its call is over. */
export const decisionOf = ({ calls }: { calls: Calls }): Decision | undefined =>
  calls.open.findLast(({ decision }) => decision)?.decision;
