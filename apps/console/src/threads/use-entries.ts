import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import type { EntryView } from '@zombie/api';
import { poller } from '../api/client';
import { POLL_MS, type Paged } from '../api/queries';

const A_PAGE = 40;

export interface ThreadParams {
  zombie: string;
  thread: string;
}

interface Known {
  /** Oldest first. */
  entries: EntryView[];
  /** The cursor of the page before them. */
  earlier: string | null;
}

/** A thread's entries, oldest first. They never change, so each is read once: new ones as they come, earlier on demand. */
export function useEntries(params: ThreadParams): Paged<EntryView> & { earlierError: Error | null } {
  const client = useQueryClient();
  const queryKey = ['listThreadEntries', params];
  const known = (): Known | undefined => client.getQueryData<Known>(queryKey);
  const { data, error, refetch } = useQuery({
    queryKey,
    refetchInterval: POLL_MS.quick,
    structuralSharing: false,
    async queryFn(): Promise<Known> {
      const after = known()?.entries.at(-1)?.position;
      if (after === undefined) {
        const { items, next_cursor } = await poller.page('listThreadEntries', { params, query: { limit: A_PAGE } });
        return { entries: items.toReversed(), earlier: next_cursor };
      }
      const later = await poller.all('listThreadEntries', { params, query: { after, limit: 200 } });
      // An earlier page may have come meanwhile.
      const now = known() ?? { entries: [], earlier: null };
      if (later.length === 0) return now;
      return { ...now, entries: [...now.entries.filter(({ position }) => position <= after), ...later.toReversed()] };
    },
  });
  const earlier = useMutation({
    mutationFn: (cursor: string) => poller.page('listThreadEntries', { params, query: { limit: A_PAGE } }, cursor),
    onSuccess: ({ items, next_cursor }, cursor) =>
      void client.setQueryData<Known>(queryKey, (now) =>
        now?.earlier === cursor ? { entries: [...items.toReversed(), ...now.entries], earlier: next_cursor } : now,
      ),
  });
  const cursor = data?.earlier;
  return {
    data: data?.entries,
    error,
    refetch,
    more: cursor ? () => earlier.mutate(cursor) : undefined,
    isFetchingMore: earlier.isPending,
    earlierError: earlier.error,
  };
}
