import type { Gate, GatePurpose, Workspace } from '@zombie/contracts';
import { outcomeOf } from '../conversation/finish';
import { present } from '../present';
import { hasRepo, treeOf, workspaceOf } from '../workspace/state';
import { changeReportOf } from './checks';
import { isExcused } from './red-base';
import type { Evidence, NumberedLoop } from './state';

export const gatesOf = ({ workspace }: Evidence): readonly Gate[] => workspace.repo?.plan.gates ?? [];

export const gateNamed = (state: Evidence, name: string): Gate =>
  present(
    gatesOf(state).find((gate) => gate.name === name),
    `gate "${name}"`,
  );

export const repairsOf = ({ verification }: Evidence, gate: string): number =>
  verification.repairs.filter((each) => each === gate).length;

/** There is no change to verify or deliver. A spec asks for one, unless the agent says otherwise. A trigger may need none. */
export function isAnswerOnly(state: Evidence): boolean {
  if (!hasRepo(state) || outcomeOf(state) !== 'done') return true;
  const unchanged = treeOf(state) === state.workspace.repo?.base.tree;
  const wasGated = state.verification.loops.some(({ purpose }) => purpose === 'gate');
  return state.request.trigger !== undefined && unchanged && !wasGated;
}

/** The code that a gate runs on. */
export function workspaceFor(state: Evidence, purpose: GatePurpose): Workspace {
  const { snapshot } = state.workspace;
  const snapshots = {
    gate: snapshot,
    agent: snapshot,
    baseline: null,
    guard: state.verification.guard?.snapshot ?? null,
    without_change: changeReportOf(state)?.trial?.without_change ?? null,
  };
  return { ...workspaceOf(state), snapshot: snapshots[purpose] };
}

/** The gate loop's last execution, if that failed and is not excused. One that rewrote files may have mended them. */
export function openFailure(state: Evidence): NumberedLoop | undefined {
  const { loops } = state.verification;
  const index = loops.findLastIndex((loop) => loop.purpose === 'gate');
  const loop = loops[index];
  const failed =
    loop?.outcome === 'FAIL' && !loop.rewritten && !loop.isOnOldBase ? { ...loop, number: index + 1 } : undefined;
  return failed && !isExcused(state, failed) ? failed : undefined;
}

/** The failure of a gate that has no repair left. */
export function exhaustedGate(state: Evidence): NumberedLoop | undefined {
  const loop = state.verification.unrepaired ? openFailure(state) : undefined;
  return loop && repairsOf(state, loop.gate) >= gateNamed(state, loop.gate).max_repair_loops ? loop : undefined;
}
