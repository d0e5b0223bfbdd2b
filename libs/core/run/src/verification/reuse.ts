import type { GatePurpose } from '@zombie/contracts';
import { comparisonOf } from './baseline';
import { lastLoopOn } from './executions';
import { workspaceFor } from './gates';
import { isDeclaredRed, isExcused } from './red-base';
import { takesRewrites } from './rewrites';
import type { Evidence, NumberedLoop } from './state';

/**
 * The outcome that stands for running `gate` now, since a gate runs once on a tree. A failure that would cost a repair
 * may be a flake and does not stand, nor does a command that was stopped.
 */
export function reusableLoop(state: Evidence, gate: string, purpose: GatePurpose): NumberedLoop | undefined {
  const { snapshot, base } = workspaceFor(state, purpose);
  const loop = lastLoopOn(state, gate, (snapshot ?? base).tree);
  if (loop?.rewritten && takesRewrites(state, gate, purpose)) return undefined;
  if (!loop || loop.outcome === 'PASS') return loop;
  if (loop.exit_code === null || purpose === 'agent') return undefined;
  if (purpose !== 'gate') return loop;
  return isDeclaredRed(state, gate) && (!comparisonOf(state, loop) || isExcused(state, loop)) ? loop : undefined;
}
