import { setTimeout as sleep } from 'node:timers/promises';
import { isOutage } from './outage';

const PAUSE_MS = 500;
const TRIES_WHEN_STOPPING = 8;

/**
 * For work that is safe to repeat, such as storing what is dear to lose. It is tried for as long as an outage lasts,
 * but only a few more times once `stopping` has fired.
 */
export async function outlast<Result>(work: () => Promise<Result>, stopping: AbortSignal): Promise<Result> {
  for (let left = TRIES_WHEN_STOPPING; ; await sleep(PAUSE_MS)) {
    try {
      return await work();
    } catch (error) {
      if (!isOutage(error) || (stopping.aborted && --left === 0)) throw error;
    }
  }
}
