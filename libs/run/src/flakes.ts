import type { RunRecord } from '@zombie/contracts';
import type { RunState } from './state';

/** The gates that failed and then passed on the same tree, whoever ran them. */
export function flakesOf({ gateLoops }: Pick<RunState, 'gateLoops'>): RunRecord['flakes'] {
  const failed = new Set<string>();
  const flakes = new Map<string, RunRecord['flakes'][number]>();
  for (const { gate, tree, outcome } of gateLoops) {
    const key = `${gate} ${tree}`;
    if (outcome === 'FAIL') failed.add(key);
    else if (failed.has(key)) flakes.set(key, { gate, tree });
  }
  return [...flakes.values()];
}
