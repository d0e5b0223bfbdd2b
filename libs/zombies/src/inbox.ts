import type { InboxMessage, Signal } from '@zombie/contracts';
import type { Streams } from '@zombie/messaging';

/** Has someone read the inbox of a run with no holder. It takes a run out of its line, so use it only after a cancel or the run's end. */
export const ringInbox = (streams: Streams, run: string): Promise<void> =>
  streams.add('signals', run, { kind: 'inbox', run } satisfies Signal);

export const postCancel = (streams: Streams, run: string, actor: string): Promise<boolean> =>
  streams.addOnce('inbox', `${run}.cancel`, { kind: 'cancel', actor } satisfies InboxMessage);
