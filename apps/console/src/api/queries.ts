import { useInfiniteQuery, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { ApprovalPage, BudgetPage, type Approval, type ZombieBudget } from '@zombie/contracts';
import type { z } from 'zod';
import { read } from './client';

/** How often a visible page looks again. A hidden one does not. */
export const POLL_MS = { quick: 2000, slow: 5000 };

type Query = Parameters<typeof read>[2];
type PageOf<Item> = z.ZodType<{ items: Item[]; next_cursor: string | null }>;

export const useLive = <Value>(
  schema: z.ZodType<Value>,
  path: string,
  query?: Query,
  everyMs = POLL_MS.slow,
): UseQueryResult<Value> =>
  useQuery({ queryKey: [path, query], queryFn: () => read(schema, path, query), refetchInterval: everyMs });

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

export function usePaged<Item>(schema: PageOf<Item>, path: string, query: Query, everyMs = POLL_MS.slow): Paged<Item> {
  const result = useInfiniteQuery({
    queryKey: [path, query, 'pages'],
    queryFn: ({ pageParam }) => read(schema, path, { ...query, cursor: pageParam }),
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

function useWhole<Item>(schema: PageOf<Item>, path: string, query: Query, everyMs: number): UseQueryResult<Item[]> {
  return useQuery({
    queryKey: [path, query, 'whole'],
    refetchInterval: everyMs,
    async queryFn() {
      const items: Item[] = [];
      for (let cursor: string | null = ''; cursor !== null;) {
        const page: z.infer<typeof schema> = await read(schema, path, { ...query, cursor });
        items.push(...page.items);
        cursor = page.next_cursor;
      }
      return items;
    },
  });
}

export const usePendingApprovals = (): UseQueryResult<Approval[]> =>
  useWhole(ApprovalPage, '/v1/approvals', { status: 'pending', limit: 200 }, POLL_MS.quick);

/** One for each profile that is installed or has spent. */
export const useBudgets = (): UseQueryResult<ZombieBudget[]> =>
  useWhole(BudgetPage, '/v1/budgets', { limit: 1000 }, 2 * POLL_MS.slow);
