import type { ReportedFinding, RunRequest, Snapshot } from '@zombie/contracts';
import type { EventData } from '@zombie/log';
import type { Conversation } from '../conversation/state';
import type { Reviews } from '../review/state';
import type { Update } from '../update/state';
import type { WorkspaceState } from '../workspace/state';

/**
 * One outcome of a gate. If it was not run again, `reused` is the number of the loop in which it ran. One that
 * rewrote files keeps the code that it `ranOn`. One that `isOnOldBase` counts for nothing, since an update followed it.
 */
export type GateLoop = EventData<'gate_finished'> & { isOnOldBase?: boolean; reused?: number; ranOn?: Snapshot | null };

/** A loop with its place among the run's loops, from 1. That number names its output. */
export type NumberedLoop = GateLoop & { number: number };

export interface GateOutput {
  stdout: string;
  stderr: string;
}

/** What the steps of verification have found so far. */
export interface Verification {
  /** A gate's start is on record, and its end is not. */
  isGateRunning: boolean;
  loops: readonly GateLoop[];
  /** The gate's name for each repair. */
  repairs: readonly string[];
  /** The gate loop's last execution failed, and no repair has been asked for. */
  unrepaired: boolean;
  /** The gates whose rewrites are no longer taken, and how many loops came before that. */
  undone: readonly (EventData<'rewrites_undone'> & { loopsBefore: number })[];
  comparisons: readonly EventData<'base_compared'>[];
  /** The last look for judge files, its place among all such looks, and how many loops came before its pass. */
  guard: (EventData<'judges_found'> & { number: number; loopsBefore: number }) | null;
  /** What the agent was told when the guard pass failed, its answer until then, and its answer to that. */
  raised: { text: string; answer: string | null; reason?: string | null } | null;
  /** What the checks on the change found, for each tree that they ran on. */
  checked: readonly (EventData<'change_checked'> & { isOnOldBase?: boolean })[];
  /** The checks for which the agent has had its one turn. */
  raisedChecks: readonly string[];
  /** All that people have accepted, oldest first. */
  accepted: readonly ReportedFinding[];
  /** How many loops there were at the last acceptance. */
  acceptedLoops: number;
  /** No agent has worked since the last of those. */
  isJustAccepted: boolean;
}

/** All that a verdict on a tree is drawn from. A run's state is one, and each of its commits keeps its own. */
export interface Evidence {
  request: RunRequest;
  workspace: WorkspaceState;
  conversation: Conversation;
  verification: Verification;
  reviews: Reviews;
  update: Update;
}
