import { oneLine, someOf, type GatePurpose, type Rewrite } from '@zombie/contracts';
import { treeOf } from '../workspace/state';
import type { Evidence, GateLoop } from './state';

const NAMED_FILES = 8;

export const nameRewritten = ({ files, file_count }: Omit<Rewrite, 'snapshot'>): string =>
  someOf(
    files.map((path) => oneLine(path, 120)),
    NAMED_FILES,
    file_count,
  );

/** Whether what a gate does to tracked files goes into the agent's work. With no work yet, it would pass for some. */
export const takesRewrites = (state: Evidence, gate: string, purpose: GatePurpose): boolean =>
  (purpose === 'gate' || purpose === 'agent') &&
  treeOf(state) !== state.workspace.repo?.base.tree &&
  !state.verification.undone.some((undone) => undone.gate === gate);

/** The executions whose rewrites led from the agent's own last change to the present tree, oldest first. */
export function rewritesBehind(state: Evidence): GateLoop[] {
  const found: GateLoop[] = [];
  for (const loop of state.verification.loops.slice(state.verification.undone.at(-1)?.loopsBefore).toReversed()) {
    if (loop.isOnOldBase) break;
    if (loop.rewritten?.snapshot.tree === (found[0]?.tree ?? treeOf(state))) found.unshift(loop);
  }
  return found;
}
