import { readFileSync, type Stats } from 'node:fs';
import { paced } from './disk';
import { unlessGone, type LiveFolder } from './live-folder';
import type { LooseObjects } from './objects';
import { MODE, type RawPath, type TreeEntries, type TreeEntry } from './tree';

const BLOCKING_BYTES = 2 ** 19;

/** `stats` are from before it was read. */
export type Stored = { path: RawPath; entry: TreeEntry; stats: Stats };

/**
 * Writes files into the store exactly as they are on disk, but for those that `known` has. One that a process removes
 * or replaces meanwhile is left out.
 */
export async function storeFiles(
  { objects, repo, known }: { objects: LooseObjects; repo: LiveFolder; known: TreeEntries },
  files: [RawPath, Stats][],
  signal: AbortSignal,
  { dryRun = false } = {},
): Promise<Stored[]> {
  const stored: Stored[] = [];
  const add = (path: RawPath, stats: Stats, id: string | undefined): void =>
    void (id && stored.push({ path, stats, entry: { mode: modeOf(stats), id } }));
  const write = (path: RawPath, content: Buffer | undefined): string | undefined => {
    if (!content) return undefined;
    const id = objects.idOf('blob', content);
    return dryRun || id === known.get(path)?.id ? id : objects.write('blob', content, id);
  };
  // What it has grown by since it was `seen` is beyond the allowance, and waits for the next snapshot.
  const stream = async (path: RawPath, seen: Stats): Promise<void> => {
    using file = repo.pin(path);
    if (file?.stats.isFile()) add(path, seen, await objects.stream(file.at, seen.size, dryRun, signal));
  };
  await paced(files, signal, ([path, seen]) => {
    if (seen.isSymbolicLink()) return add(path, seen, write(path, repo.link(path)));
    if (seen.size > BLOCKING_BYTES) return stream(path, seen);
    using file = repo.pin(path);
    if (!file?.stats.isFile() || file.stats.size > 2 * BLOCKING_BYTES) return undefined;
    const content = unlessGone(() => readFileSync(file.at));
    return add(path, file.stats, write(path, content));
  });
  return stored;
}

export const modeOf = (stats: Stats): string =>
  stats.isSymbolicLink() ? MODE.link : stats.mode & 0o100 ? MODE.executable : MODE.file;
