import type { Stats } from 'node:fs';
import { isCompiled } from './compiled';
import { paced, type Folder } from './disk';
import type { IgnoreRules } from './ignore';
import { SnapshotProblem } from './snapshot-problem';
import { childOf, MODE, type Entries, type RawPath } from './tree';

const NEW_PATHS = 200_000;

/** When set-up made a folder of such a name, tools fill it, and nobody keeps sources there. */
const MANAGED =
  /(^|\/)(node_modules|bower_components|vendor|deps|Pods|\.?v?env|__pycache__|[^/]*\.egg-info|_?build|dist|target|\.(bundle|cache|eggs|gradle|nox|terraform|tox|yarn))$/;

export type Scan = {
  repo: Folder;
  base: Entries;
  /** Whether set-up left something at this path. */
  isOutput: (path: RawPath) => boolean;
  /** Whether such a file is as set-up left it. */
  isPristine: (path: RawPath, stats: Stats) => boolean;
  rules: IgnoreRules;
  /** A file to look at alone. Its parents are folders. */
  only?: RawPath;
};
/** `leftOut` are files that nothing ignores: a compiler's new output, and set-up's output that has changed. */
export type Found = { files: Map<RawPath, Stats>; leftOut: RawPath[] };

/**
 * Finds the files and symlinks that belong in a snapshot. This walk stands in for git's, which runs a nested repo's
 * filters and blocks on FIFOs. It enters no symlink and opens only regular files.
 */
export async function scan(
  { repo, base, isOutput, isPristine, rules, only }: Scan,
  signal: AbortSignal,
): Promise<Found> {
  const namesIn = (folder: RawPath): RawPath[] =>
    only === undefined ? repo.names(folder) : only.slice(folder ? folder.length + 1 : 0).split('/', 1);
  const files = new Map<RawPath, Stats>();
  const leftOut: RawPath[] = [];
  let queue = namesIn('');
  let newPaths = 0;
  const take = (path: RawPath, stats: Stats): void => {
    if (!stats.isDirectory()) files.set(path, stats);
    else for (const name of namesIn(path)) queue.push(childOf(path, name));
  };

  // One round for each depth of new folders, so that an ignored folder is never entered.
  while (queue.length > 0) {
    const untracked: { path: RawPath; stats: Stats; isFolder: boolean }[] = [];
    await paced(queue, signal, (path) => {
      if (path === '.git' || path.endsWith('/.git')) return;
      const stats = repo.stat(path);
      const isFolder = stats.isDirectory();
      const isManaged = (): boolean => MANAGED.test(path) || isOutput(`${path}/pyvenv.cfg`);
      if (isOutput(path) && (isFolder ? isManaged() : isPristine(path, stats))) return;
      const mode = base.get(path)?.mode;
      if (isFolder ? mode === MODE.submodule : !stats.isFile() && !stats.isSymbolicLink()) return;
      if (mode && isFolder === (mode === MODE.folder)) take(path, stats);
      else untracked.push({ path, stats, isFolder });
    });
    queue = [];
    if (untracked.length === 0) break;
    const matches = await rules.match(untracked, signal);
    const added = untracked.filter(({ path }) => matches.get(path) !== 'ignored');
    newPaths += added.length;
    if (newPaths > NEW_PATHS) {
      throw new SnapshotProblem(`there are over ${NEW_PATHS} new files. Remove them, or add them to .gitignore.`);
    }
    await paced(added, signal, ({ path, stats }) => {
      // Where a repo does not ignore them, stale binaries would reach the branch, and make would skip the build.
      const isBuilt = (): boolean => isOutput(path) || (stats.isFile() && isCompiled(repo, path));
      if (!stats.isDirectory() && !matches.has(path) && isBuilt()) leftOut.push(path);
      else take(path, stats);
    });
  }
  return { files, leftOut };
}
