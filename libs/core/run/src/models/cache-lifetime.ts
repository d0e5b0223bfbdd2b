import { hasHourCachePrice } from '@zombie/budget';
import type { EventBody } from '@zombie/log';
import { modelOf } from '../conversation/state';
import type { RunState } from '../state';
import type { Models } from './state';

// An hour's cache costs 0.75 of the input price more to write, and a lapse of five minutes' costs about 1.2. So the hour
// pays only where another long pause is more likely than not. The agent repeats a slow command, and runs a gate that
// was slow on the base. A gate that failed once often passes next, and then the model is not asked again.

const [SHORT_MS, LONG_MS] = [5 * 60_000, 60 * 60_000];

/** Some work ended at `at`. A lifetime counts from the start of the last request. With none yet, `ranMs` foretells one. */
export function afterPause({ asked, pauses }: Models, at: string, willRecur: boolean, ranMs = 0): Partial<Models> {
  const lastMs = asked ? Date.parse(at) - Date.parse(asked.at) : ranMs;
  if (lastMs < SHORT_MS || lastMs >= LONG_MS) return {};
  const count = pauses.count + (asked?.isCounted ? 0 : 1);
  return {
    asked: asked && { ...asked, isCounted: true },
    pauses: { count, lastMs, willRecur: pauses.willRecur || willRecur || count > 1 },
  };
}

/** It comes just after a lapse, when all of the prompt has to be written again anyway. */
export function cacheExtension(state: RunState): EventBody | undefined {
  const { willRecur, lastMs } = state.models.pauses;
  if (!willRecur) return undefined;
  const model = modelOf(state);
  return hasHourCachePrice(model) && !model.cache_ttl
    ? { type: 'cache_extended', data: { pause_ms: lastMs } }
    : undefined;
}
