import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statfsSync, statSync } from 'node:fs';
import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeFolder } from '@zombie/checkout';
import { GitId, spaceOn } from '@zombie/contracts';
import { z } from 'zod';
import { dueForRemoval, isAlive, type Held } from './eviction';

const ENTRY = 'entry.json';

const Description = z.object({
  /** A release that changes what is in an entry changes this, and the old ones go. */
  format: z.literal(1),
  kind: z.enum(['setup', 'builds', 'result', 'checkout']),
  /** What it depends on, apart from the repo's files. */
  key: z.string(),
  /** The set-up's entry that it stands on. */
  parent: z.string().optional(),
  /** The base that it was made on. */
  commit: GitId,
  bytes: z.number(),
  files: z.number(),
  /** For one that started from another's files, that one's. */
  madeMs: z.number(),
});
export type Description = z.infer<typeof Description>;
export type Entry = Description & Held & { folder: string };
/** A base's commit and its ancestors, each with its distance. */
export type History = ReadonlyMap<string, number>;
export type Lookup = Pick<Description, 'kind' | 'key'> & { history: History };
type Made = Pick<Description, 'bytes' | 'files'>;

/**
 * One gate-runner's folders that outlast runs. An entry never changes once it is described, and is found only from a
 * base that has its commit among its ancestors: code that a base does not have cannot have written to it.
 */
export class Cache {
  private readonly entries = new Map<string, Entry>();
  private readonly underWay = new Set<{ key: string; commit: string; ended: Promise<void> }>();
  private readonly removals = new Set<Promise<unknown>>();

  /** No other process may use `folder`. With `maxBytes` at 0, nothing is shared or kept. */
  constructor(
    private readonly folder: string,
    private readonly maxBytes: number,
  ) {
    for (const id of existsSync(folder) ? readdirSync(folder) : []) {
      const at = join(folder, id);
      try {
        const description = Description.parse(JSON.parse(readFileSync(join(at, ENTRY), 'utf8')));
        this.entries.set(id, { ...description, id, folder: at, users: 0, usedMs: statSync(join(at, ENTRY)).mtimeMs });
      } catch {
        this.remove(at);
      }
    }
    this.trim();
  }

  get isOn(): boolean {
    return this.maxBytes > 0;
  }

  /** The nearest first, and of those the newest. */
  find({ kind, key, history }: Lookup): Entry[] {
    const distance = ({ commit }: Entry): number => history.get(commit) ?? Infinity;
    return [...(this.isOn ? this.entries.values() : [])]
      .filter((entry) => entry.kind === kind && entry.key === key && history.has(entry.commit))
      .filter((entry) => isAlive(entry, Date.now()))
      .sort((a, b) => distance(a) - distance(b) || b.usedMs - a.usedMs);
  }

  /** Its files stay until the result is disposed of. */
  hold(entry: Entry): Disposable {
    entry.users++;
    entry.usedMs = Date.now();
    try {
      utimesSync(join(entry.folder, ENTRY), new Date(), new Date());
    } catch {
      // Whoever reads its files finds out that it is gone.
    }
    return { [Symbol.dispose]: () => void entry.users-- };
  }

  /** `make` gets a path that nothing has yet. The entry comes back held. */
  async add(
    description: Omit<Description, 'format' | keyof Made | 'madeMs'> & { madeMs?: number },
    make: (folder: string) => Promise<Made>,
  ): Promise<[Entry, Disposable]> {
    const id = randomUUID();
    const folder = join(this.folder, id);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    try {
      const { bytes, files } = await make(folder);
      const whole: Description = { format: 1, ...description, madeMs: description.madeMs ?? Date.now(), bytes, files };
      writeFileSync(join(folder, ENTRY), JSON.stringify(whole));
      const entry = { ...whole, id, folder, users: 0, usedMs: 0 };
      this.entries.set(id, entry);
      return [entry, this.hold(entry)];
    } catch (error) {
      await removeFolder(folder);
      throw error;
    }
  }

  /** Moves it out of the cache, for one user alone. */
  take(entry: Entry, to: string): void {
    this.entries.delete(entry.id);
    rmSync(join(entry.folder, ENTRY), { force: true });
    if (existsSync(entry.folder)) renameSync(entry.folder, to);
  }

  /** It is found no more, and goes when its last user has left. */
  discard(entry: Entry): void {
    entry.isDiscarded = true;
    rmSync(join(entry.folder, ENTRY), { force: true });
  }

  /** Says that entries for `key` are about to be added, until the result is disposed of. */
  announce(key: string, commit: string): Disposable {
    let end = (): void => {};
    const work = { key, commit, ended: new Promise<void>((resolve) => (end = resolve)) };
    this.underWay.add(work);
    return { [Symbol.dispose]: () => (this.underWay.delete(work), end()) };
  }

  /** The ends of announced work that this history could use. */
  awaited(key: string, history: History): Promise<void>[] {
    const useful = [...this.underWay].filter((work) => work.key === key && history.has(work.commit));
    return this.isOn ? useful.map(({ ended }) => ended) : [];
  }

  /** Removes what is too old or too much. */
  trim(maxBytes = this.maxBytes): void {
    if (this.entries.size === 0) return;
    const { free } = spaceOn(statfsSync(existsSync(this.folder) ? this.folder : '/'));
    for (const entry of dueForRemoval([...this.entries.values()], { maxBytes, free, nowMs: Date.now() })) {
      this.entries.delete(entry.id);
      this.discard(entry);
      this.remove(entry.folder);
    }
  }

  /** The same, and it waits until the room is free. */
  async sweep(maxBytes = this.maxBytes): Promise<void> {
    this.trim(maxBytes);
    await Promise.all(this.removals);
  }

  private remove(folder: string): void {
    // What stays has no description, and is removed at the next start.
    const removal: Promise<unknown> = removeFolder(folder)
      .catch(() => undefined)
      .finally(() => this.removals.delete(removal));
    this.removals.add(removal);
  }
}
