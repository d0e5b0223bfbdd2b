import { InboxMessage, type Signal } from '@zombie/contracts';
import { isOutage, type Streams } from '@zombie/messaging';

export type InboxEntry = (InboxMessage | { kind: 'unreadable' }) & { position: number };

/** A damaged entry must not hold up those behind it, such as a cancel. */
function unreadable(error: unknown): { kind: 'unreadable' } {
  if (isOutage(error)) throw error;
  return { kind: 'unreadable' };
}

export async function* inboxAfter(streams: Streams, run: string, start: number): AsyncGenerator<InboxEntry> {
  let stored = await streams.after('inbox', `${run}.*`, start);
  while (stored) {
    yield { ...(await stored.read(InboxMessage).catch(unreadable)), position: stored.position };
    stored = await streams.after('inbox', `${run}.*`, stored.position);
  }
}

/** Has someone read the inbox of a run with no holder, if it was cancelled or has ended. */
export const wakeInboxReader = (streams: Streams, run: string): Promise<void> =>
  streams.add('signals', run, { kind: 'inbox', run } satisfies Signal);

const cancelKey = (run: string): string => `${run}.cancel`;

export const postCancel = (streams: Streams, run: string, actor: string): Promise<boolean> =>
  streams.addOnce('inbox', cancelKey(run), { kind: 'cancel', actor } satisfies InboxMessage);

/** For a run that is about to be resumed. A cancel after `through` stays. */
export const dropCancel = (streams: Streams, run: string, through: number): Promise<void> =>
  streams.purge('inbox', cancelKey(run), through);

/** Its place in the inbox, or 0 if there is none. */
export const cancelPosition = async (streams: Streams, run: string): Promise<number> =>
  (await streams.last('inbox', cancelKey(run)))?.position ?? 0;

export async function cancelOf(
  streams: Streams,
  run: string,
): Promise<{ reason: 'cancel'; actor: string } | undefined> {
  const message = await (await streams.last('inbox', cancelKey(run)))?.read(InboxMessage);
  return message?.kind === 'cancel' ? { reason: 'cancel', actor: message.actor } : undefined;
}
