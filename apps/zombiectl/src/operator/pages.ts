import type { z } from 'zod';
import type { Api } from '../client/api';

type Query = Record<string, string | string[] | undefined>;

export function withQuery(path: string, query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, values = []]) =>
    [values].flat().map((value): [string, string] => [name, value]),
  );
  return `${path}?${new URLSearchParams(pairs).toString()}`;
}

/** Every item of a list, however many pages it has. */
export async function allItems<Item>(
  api: Api,
  schema: z.ZodType<{ items: Item[]; next_cursor: string | null }>,
  path: string,
  query: Query = {},
): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await api.json(schema, withQuery(path, { ...query, limit: '1000', cursor }));
    items.push(...page.items);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return items;
}
