import type { Stats } from 'node:fs';
import { paced, type Folder } from './disk';
import type { IgnoreRules } from './ignore';
import { SnapshotProblem } from './snapshot-problem';
import { childOf, MODE, type Entries, type RawPath } from './tree';

const NEW_PATHS = 200_000;

export type Scan = { repo: Folder; base: Entries; outputs: ReadonlySet<RawPath>; rules: IgnoreRules };

/**
 * Finds the files and symlinks that belong in a snapshot. This walk stands in for git's, which runs a nested repo's
 * filters and blocks on FIFOs. It enters no symlink and opens no file.
 */
export async function scan({ repo, base, outputs, rules }: Scan, signal: AbortSignal): Promise<Map<RawPath, Stats>> {
  const files = new Map<RawPath, Stats>();
  let queue = repo.names('');
  let newPaths = 0;
  const take = (path: RawPath, stats: Stats): void => {
    if (!stats.isDirectory()) files.set(path, stats);
    else for (const name of repo.names(path)) queue.push(childOf(path, name));
  };

  // One round for each depth of new folders, so that an ignored folder is never entered.
  while (queue.length > 0) {
    const untracked: { path: RawPath; stats: Stats; isFolder: boolean }[] = [];
    await paced(queue, signal, (path) => {
      if (outputs.has(path) || /(^|\/)\.git$/.test(path)) return;
      const stats = repo.stat(path);
      const isFolder = stats.isDirectory();
      const mode = base.get(path)?.mode;
      if (isFolder ? mode === MODE.submodule : !stats.isFile() && !stats.isSymbolicLink()) return;
      if (mode && isFolder === (mode === MODE.folder)) take(path, stats);
      else untracked.push({ path, stats, isFolder });
    });
    queue = [];
    if (untracked.length === 0) break;
    const ignored = await rules.ignored(untracked, signal);
    newPaths += untracked.length - ignored.size;
    if (newPaths > NEW_PATHS) {
      throw new SnapshotProblem(`there are over ${NEW_PATHS} new files. Remove them, or add them to .gitignore.`);
    }
    await paced(untracked, signal, ({ path, stats }) => (ignored.has(path) ? undefined : take(path, stats)));
  }
  return files;
}
