import { InboxMessage, type Signal } from '@zombie/contracts';
import type { Streams } from '@zombie/messaging';

/** Has someone read the inbox of a run with no holder. It takes a run out of its line, so use it only after a cancel or the run's end. */
export const ringInbox = (streams: Streams, run: string): Promise<void> =>
  streams.add('signals', run, { kind: 'inbox', run } satisfies Signal);

const cancelKey = (run: string): string => `${run}.cancel`;

export const postCancel = (streams: Streams, run: string, actor: string): Promise<boolean> =>
  streams.addOnce('inbox', cancelKey(run), { kind: 'cancel', actor } satisfies InboxMessage);

/** For a run that is about to be resumed. */
export const dropCancel = (streams: Streams, run: string): Promise<void> => streams.purge('inbox', cancelKey(run));

export async function cancelOf(
  streams: Streams,
  run: string,
): Promise<{ reason: 'cancel'; actor: string } | undefined> {
  const message = await (await streams.last('inbox', cancelKey(run)))?.read(InboxMessage);
  return message?.kind === 'cancel' ? { reason: 'cancel', actor: message.actor } : undefined;
}
