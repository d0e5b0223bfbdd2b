import type { CachedMatch, GatePurpose } from '@zombie/contracts';
import { comparisonOf, standInOf } from './baseline';
import { lastLoopOn } from './executions';
import { openFailure, workspaceFor } from './gates';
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

/** What may be taken from an earlier run. Before the agent starts, the point of a gate on the base is that it runs. */
export function cachedMatch(state: Evidence, gate: string, purpose: GatePurpose): CachedMatch | undefined {
  if (purpose !== 'baseline' || !state.conversation.stage) return undefined;
  return openFailure(state) || standInOf(state, gate) ? 'same_files' : 'same_tests';
}
