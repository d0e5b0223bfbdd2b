import { Injectable } from '@nestjs/common';
import type { MemoryEntry, MemoryOwner } from '@zombie/contracts';
import { Bucket } from '@zombie/messaging';

type Category = MemoryEntry['category'];

/** Where one key is in several categories, the first of these wins. */
const NARROWEST_FIRST: readonly Category[] = ['checkpoint', 'conversation', 'daily', 'core', 'workspace'];
const DAILY_MS = 72 * 60 * 60_000;

/** Who can see an entry is settled by where it is stored. */
function scopeOf({ zombie, run }: MemoryOwner, category: Category): string {
  if (category === 'workspace') return category;
  return category === 'core' || category === 'daily' ? `${category}.${zombie}` : `${category}.${zombie}.${run}`;
}

const pathOf = (owner: MemoryOwner, category: Category, key: string): string =>
  `${scopeOf(owner, category)}.${Buffer.from(key).toString('base64url')}`;

@Injectable()
export class Memories {
  constructor(private readonly entries: Bucket<MemoryEntry>) {}

  async store(owner: MemoryOwner, given: Omit<MemoryEntry, 'stored_at'>): Promise<MemoryEntry> {
    const entry = { ...given, stored_at: new Date().toISOString() };
    await this.entries.put(pathOf(owner, entry.category, entry.key), entry);
    return entry;
  }

  async recall(owner: MemoryOwner, key: string): Promise<MemoryEntry | undefined> {
    const [narrowest] = await this.read(NARROWEST_FIRST.map((category) => pathOf(owner, category, key)));
    return narrowest;
  }

  /** Newest first. */
  async list(owner: MemoryOwner, only?: Category): Promise<MemoryEntry[]> {
    const categories = only ? [only] : NARROWEST_FIRST;
    const paths = await Promise.all(categories.map((category) => this.entries.keys(`${scopeOf(owner, category)}.*`)));
    return (await this.read(paths.flat())).sort((a, b) => b.stored_at.localeCompare(a.stored_at));
  }

  /** Forgets the narrowest entry with this key, and gives it. */
  async forget(owner: MemoryOwner, key: string): Promise<MemoryEntry | undefined> {
    const paths = NARROWEST_FIRST.filter((each) => each !== 'checkpoint').map((each) => pathOf(owner, each, key));
    const [entry] = await this.read(paths);
    if (entry) await this.entries.delete(pathOf(owner, entry.category, key));
    return entry;
  }

  private async read(paths: readonly string[]): Promise<MemoryEntry[]> {
    const found: MemoryEntry[] = [];
    for (const path of paths) {
      const entry = await this.entries.get(path);
      if (!entry) continue;
      if (entry.category !== 'daily' || Date.now() - Date.parse(entry.stored_at) < DAILY_MS) found.push(entry);
    }
    return found;
  }
}
