import type { MemoryEntry, MemoryOwner } from '@zombie/contracts';

export type Category = MemoryEntry['category'];

/** Where one key is in several categories, the first of these wins. */
export const NARROWEST_FIRST = ['checkpoint', 'conversation', 'daily', 'core', 'workspace'] as const;

export const ANY = '*';

export const lastsOneRun = (category: Category): boolean => category === 'conversation' || category === 'checkpoint';

/** Who can see an entry is settled by where it is stored. */
function scopeOf({ zombie, run }: MemoryOwner, category: Category): string {
  if (category === 'workspace') return category;
  return lastsOneRun(category) ? `${category}.${zombie}.${run}` : `${category}.${zombie}`;
}

export const pathOf = (owner: MemoryOwner, category: Category, key: string): string =>
  `${scopeOf(owner, category)}.${Buffer.from(key).toString('base64url')}`;

/** The filter for all that an owner has in a category. Its zombie or run may be `ANY`. */
export const allOf = (owner: MemoryOwner, category: Category): string => `${scopeOf(owner, category)}.*`;
