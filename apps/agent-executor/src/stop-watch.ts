import { InboxMessage } from '@zombie/contracts';
import type { Streams } from '@zombie/messaging';
import type { EventData, RunState } from '@zombie/run';

export type Stop = EventData<'stop_requested'>;

/** A cancel in the run's inbox, or its time limit. */
export async function pendingStop(streams: Streams, { request, startedAt }: RunState): Promise<Stop | undefined> {
  const message = await (await streams.last('inbox', request.run))?.read(InboxMessage);
  if (message) return { reason: 'cancel', actor: message.actor };
  const overdue = request.timeout_ms && startedAt && Date.now() >= Date.parse(startedAt) + request.timeout_ms;
  return overdue ? { reason: 'timeout', actor: 'runtime' } : undefined;
}

/** Resolves when the run is to stop, and with nothing once `signal` fires. */
export async function awaitStop(streams: Streams, state: RunState, signal: AbortSignal): Promise<Stop | undefined> {
  using watch = streams.watch('inbox', state.request.run);
  while (!signal.aborted) {
    // A look that fails is made again at the next turn.
    const stop = await pendingStop(streams, state).catch(() => undefined);
    if (stop) return stop;
    await watch.changed(signal).catch(() => undefined);
  }
  return undefined;
}
