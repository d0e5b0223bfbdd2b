// What the routes of the GitHub stand-in are given, and what they share.
import type { Apps } from './github-apps';
import type { Caller } from './github-caller';
import type { HubRepo, Item, User } from './github-repo';

export interface Reply {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

export interface World {
  byName: Map<string, HubRepo>;
  apps: Apps;
  hasDrafts: boolean;
  isPublic: boolean;
  /** By login, in every repo. Anyone else does not exist. */
  permissions: Record<string, 'admin' | 'write' | 'read' | 'none'>;
  /** Inline comments, by the id of their review. */
  remarks: Record<string, object[]>;
  /** Where a job's log is to be had without a token. */
  logUrl(text: string): string;
}

export interface Call extends Caller {
  hub: World;
  url: URL;
  params: Record<string, string>;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- checked against the description
  body: any;
  mayWrite: boolean;
  /** Both exist where the path names them. */
  repo: HubRepo;
  item: Item;
}

/**
 * By the operation's name, with "~" for /repos/{owner}/{repo}. `needs` has the grants of which any one will do: to read
 * for a GET, and else to write.
 */
export type Routes = Record<string, [needs: string[], answer: (call: Call) => Reply]>;

export const ok = (body: unknown, status = 200): Reply => ({ status, body });
export const refusal = (status: number, message: string, more: object = {}) =>
  ok({ message, documentation_url: 'https://docs.github.com/rest', status: String(status), ...more }, status);
export const notFound = refusal(404, 'Not Found');
export const invalid = (resource: string, error: object) =>
  refusal(422, 'Validation Failed', { errors: [{ resource, code: 'custom', ...error }] });

export const tooLong = (resource: string, body?: string | null) =>
  (body?.length ?? 0) > 65_536
    ? invalid(resource, { message: 'body is too long (maximum is 65536 characters)' })
    : undefined;

/** One page of `items`, with the links to the others. */
export function page<T>({ url }: Call, items: T[], wrap: (shown: T[]) => unknown = (shown) => shown): Reply {
  const size = Math.min(100, Number(url.searchParams.get('per_page') ?? 30));
  const [at, last] = [Number(url.searchParams.get('page') ?? 1), Math.ceil(items.length / size)];
  const others = { ...(at > 1 && { prev: at - 1, first: 1 }), ...(at < last && { next: at + 1, last }) };
  const links = Object.entries(others).map(([rel, number]) => {
    const other = new URL(url);
    other.searchParams.set('page', String(number));
    return `<${other.href}>; rel="${rel}"`;
  });
  const body = wrap(items.slice(size * (at - 1), size * at));
  return { status: 200, body, headers: links.length > 0 ? { link: links.join(', ') } : {} };
}

/** Applies `since`, `sort` and `direction` to what is in the order of its making. */
export function ordered<T extends { updated_at: string }>({ url }: Call, items: T[], direction: 'asc' | 'desc') {
  const query = url.searchParams;
  const since = query.get('since');
  const kept = items.filter(({ updated_at }) => !since || Date.parse(updated_at) >= Date.parse(since));
  if (query.get('sort') === 'updated') kept.sort((a, b) => a.updated_at.localeCompare(b.updated_at));
  return (query.get('direction') ?? direction) === 'asc' ? kept : kept.reverse();
}

export const inState = ({ url }: Call, { state }: Item) =>
  [state, 'all'].includes(url.searchParams.get('state') ?? 'open');

export const associationOf = ({ permissions }: World, user?: User) =>
  ['none', undefined].includes(permissions[user?.login ?? '']) ? 'NONE' : 'COLLABORATOR';
