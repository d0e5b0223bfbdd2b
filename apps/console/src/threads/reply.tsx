import { useMutation, useQueryClient } from '@tanstack/react-query';
import type { ThreadView } from '@zombie/api';
import { useRef, useState, type ReactNode } from 'react';
import { actor, api, ApiError, newEventId } from '../api/client';
import { Notice } from '../ui/states';

/** A message of this page's. It has an `id` once the server has taken it. */
export interface Outgoing {
  event_id: string;
  text: string;
  /** The position of the thread's last entry when it was sent. */
  after: number;
  id?: string;
}

const ELSEWHERE = {
  forge: 'Your reply is answered here. If it leads to a commit, the pull request gets the answer too.',
  slack:
    'Your reply is answered here, and not in Slack. If it leads to a commit, the pull request gets the answer too.',
  steer: '',
};

interface ReplyProps {
  thread: ThreadView;
  after: number;
  setOutgoing: (change: (all: Outgoing[]) => Outgoing[]) => void;
}

export function Reply({ thread: { zombie, id: thread, place }, after, setOutgoing }: ReplyProps): ReactNode {
  const client = useQueryClient();
  const [text, setText] = useState('');
  /** The event ids of unanswered tries, by their text. */
  const tried = useRef(new Map<string, string>());
  const others = (all: Outgoing[], { event_id }: Outgoing): Outgoing[] =>
    all.filter((each) => each.event_id !== event_id);
  const reply = useMutation({
    mutationFn: ({ text: message, event_id }: Outgoing) =>
      api.call('messageZombie', { params: { zombie }, body: { message, event_id, thread, actor: actor() } }),
    onMutate: (sent) => setOutgoing((all) => [...all, sent]),
    onError: (_error, sent) => setOutgoing((all) => others(all, sent)),
    onSuccess({ message_id }, sent) {
      tried.current.clear();
      setText('');
      setOutgoing((all) => [...others(all, sent), { ...sent, id: message_id }]);
      void client.invalidateQueries();
    },
  });
  const mayBeTaken = !(reply.error instanceof ApiError && reply.error.status < 500);
  return (
    <form
      className="reply"
      onSubmit={(event) => {
        event.preventDefault();
        if (reply.isPending || !text.trim()) return;
        const event_id = tried.current.get(text) ?? newEventId();
        tried.current.set(text, event_id);
        reply.mutate({ text, event_id, after });
      }}
      onKeyDown={(event) => {
        if (event.key === 'Enter' && (event.metaKey || event.ctrlKey)) event.currentTarget.requestSubmit();
      }}
    >
      {reply.error && (
        <Notice tone="bad" role="alert">
          {reply.error.message}
          {mayBeTaken && ' This may have been taken all the same. Sent again unchanged, it counts once.'}
        </Notice>
      )}
      <div className="reply-box">
        <textarea
          aria-label="Your reply"
          placeholder={`Reply to ${zombie}`}
          rows={2}
          value={text}
          readOnly={reply.isPending}
          onChange={({ target }) => setText(target.value)}
        />
        <button className="button primary" aria-disabled={reply.isPending || !text.trim()}>
          Send
        </button>
      </div>
      {ELSEWHERE[place.kind] && <p className="quiet">{ELSEWHERE[place.kind]}</p>}
    </form>
  );
}
