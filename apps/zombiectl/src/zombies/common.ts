import { BadInput, ThreadName, ZombieName } from '@zombie/contracts';
import type { Api } from '../client/api';

/** The parameters of a zombie's routes. */
export function zombieParams(name: string): { zombie: string } {
  const [issue] = ZombieName.safeParse(name).error?.issues ?? [];
  if (!issue) return { zombie: name };
  throw new BadInput(
    `${JSON.stringify(name)} is not a zombie's name: ${issue.message}. "zombiectl list" shows the names.`,
  );
}

export function checkThread(name: string): string {
  const [issue] = ThreadName.safeParse(name).error?.issues ?? [];
  if (issue) throw new BadInput(`A thread's name ${issue.message}.`);
  return name;
}

export interface PageOptions {
  limit?: string;
  cursor?: string;
  json?: boolean;
}

interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}

const SHOWN = 50;

function limitOf({ limit, json }: PageOptions): number {
  if (limit === undefined) return json ? Infinity : SHOWN;
  if (/^[1-9]\d*$/.test(limit)) return Number(limit);
  throw new BadInput(`--limit ${limit}: give a whole number from 1 up.`);
}

/** As much of a list as `--limit` and `--cursor` ask for, in pages of at most `aPage`. */
export async function readPages<Item>(
  options: PageOptions,
  aPage: number,
  read: (page: { limit: number; cursor?: string }) => Promise<Page<Item>>,
): Promise<Page<Item>> {
  const limit = limitOf(options);
  const items: Item[] = [];
  let cursor = options.cursor ?? null;
  do {
    const page = await read({ limit: Math.min(aPage, limit - items.length), cursor: cursor ?? undefined });
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor !== null && items.length < limit);
  return { items, next_cursor: cursor };
}

/** The address of the server, if one is running. */
export const serverOf = async ({ link }: Api): Promise<string | undefined> =>
  (await link.isServer()) ? (await link.get()).api_url : undefined;

export const NO_SERVER = 'No server is running, so no trigger can wake a zombie. Start one: zombiectl up';

export const timeOf = (iso: string): string => `${iso.slice(0, 19).replace('T', ' ')}Z`;
