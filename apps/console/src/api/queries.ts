import { keepPreviousData, useInfiniteQuery, useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { InputOf, ItemOf, ListName, ResponseOf, RouteName, ZombieBudget } from '@zombie/api';
import type { Approval } from '@zombie/contracts';
import { poller } from './client';

/** How often a visible page looks again. A hidden one does not. */
export const POLL_MS = { quick: 2000, slow: 5000 };

/** With `keepsLast`, the answer to the last input stays until that to a new one is there. */
export const useLive = <Name extends RouteName>(
  name: Name,
  input: InputOf<Name>,
  everyMs = POLL_MS.slow,
  keepsLast = false,
): UseQueryResult<ResponseOf<Name>> =>
  useQuery({
    queryKey: [name, input],
    queryFn: () => poller.call(name, input),
    refetchInterval: everyMs,
    ...(keepsLast && { placeholderData: keepPreviousData }),
  });

/** What `Loaded` needs of a query. */
export interface Loading<Value> {
  data: Value | undefined;
  error: Error | null;
  refetch: () => unknown;
}

export interface Paged<Item> extends Loading<Item[]> {
  /** Fetches the next page, if there is one. */
  more: (() => void) | undefined;
  isFetchingMore: boolean;
}

export function usePaged<Name extends ListName>(
  name: Name,
  input: InputOf<Name>,
  everyMs = POLL_MS.slow,
): Paged<ItemOf<Name>> {
  const result = useInfiniteQuery({
    queryKey: [name, input, 'pages'],
    queryFn: ({ pageParam }) => poller.page(name, input, pageParam || undefined),
    initialPageParam: '',
    getNextPageParam: (page) => page.next_cursor,
    // Every page is read again, so the server's load stays that of one.
    refetchInterval: ({ state }) => everyMs * (state.data?.pages.length ?? 1),
  });
  return {
    data: result.data?.pages.flatMap(({ items }) => items),
    error: result.error,
    refetch: result.refetch,
    more: result.hasNextPage ? () => void result.fetchNextPage() : undefined,
    isFetchingMore: result.isFetchingNextPage,
  };
}

const useWhole = <Name extends ListName>(
  name: Name,
  input: InputOf<Name>,
  everyMs: number,
): UseQueryResult<ItemOf<Name>[]> =>
  useQuery({ queryKey: [name, input, 'whole'], queryFn: () => poller.all(name, input), refetchInterval: everyMs });

export const usePendingApprovals = (): UseQueryResult<Approval[]> =>
  useWhole('listApprovals', { query: { status: 'pending', limit: 200 } }, POLL_MS.quick);

/** One for each profile that is installed or has spent. */
export const useBudgets = (): UseQueryResult<ZombieBudget[]> =>
  useWhole('listBudgets', { query: { limit: 1000 } }, 2 * POLL_MS.slow);
