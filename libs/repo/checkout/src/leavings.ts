import type { Stats } from 'node:fs';
import { posix } from 'node:path';
import { paced, sameStamp, type Folder } from './disk';
import type { Seals } from './fill';
import { HOME, isTracked, REPO, type Layout } from './layout';
import { unlessGone } from './live-folder';
import { childOf, MODE, parentOf, type RawPath } from './tree';

// What a command has done to a checkout in which nothing runs any more.

export type Laying = { folder: Folder; layout: Layout; seals: Seals };

/** What tools keep for themselves, and no later command needs. */
const INCIDENTAL = /(^|\/)(\.[\w.-]*cache(-mutate)?|__pycache__|_logs|_cacache|_update-notifier[\w-]*|telemetry)$/;

const kindOf = (path: RawPath): string => `${parentOf(path)}/*${posix.extname(path)}`;

/**
 * The tracked files that may have been rewritten, relative to the repo. A new or a missing file counts beside a
 * rewritten one of its kind, as a generator leaves them, and so does new code beside any of its kind. The rest are
 * reports, or the work of a clean-up. `others` are the new files and folders that do not count.
 */
export async function rewrittenIn(
  { folder, layout, seals }: Laying,
  isCode: (path: string) => boolean,
  signal: AbortSignal,
): Promise<{ paths: RawPath[]; others: RawPath[] }> {
  const [paths, missing, changedFolders]: [RawPath[], RawPath[], RawPath[]] = [[], [], []];
  const [folders, kinds, generated] = [new Set(['']), new Set<string>(), new Set<string>()];
  await paced(layout, signal, ([path, item]) => {
    if (!isTracked(item) || item.entry.mode === MODE.submodule || !folders.has(parentOf(path))) return;
    const stats = unlessGone(() => folder.stat(path));
    const stamp = seals.get(path)?.stamp;
    const isSame = stats && stamp && sameStamp(stamp, stats);
    if (item.kind === 'folder') {
      if (stats?.isDirectory()) folders.add(path);
      if (stats?.isDirectory() && !isSame) changedFolders.push(path);
      return;
    }
    kinds.add(kindOf(path));
    if (!stats) return void missing.push(path);
    if (stats.isDirectory() || isSame) return;
    paths.push(path);
    if (stats.mtimeMs !== stamp?.mtimeMs && parentOf(path) !== REPO) generated.add(kindOf(path));
  });
  const added = changedFolders
    .flatMap((parent) => (unlessGone(() => folder.names(parent)) ?? []).map((name) => childOf(parent, name)))
    .filter((path) => !layout.has(path) && !INCIDENTAL.test(path) && path !== `${REPO}/.git`);
  const isGenerated = (path: RawPath): boolean => generated.has(kindOf(path));
  const counts = (path: RawPath): boolean =>
    (isGenerated(path) || (isCode(path) && kinds.has(kindOf(path)))) && !!unlessGone(() => folder.stat(path))?.isFile();
  const inRepo = (path: RawPath): RawPath => path.slice(REPO.length + 1);
  return {
    paths: [...paths, ...missing.filter(isGenerated), ...added.filter(counts)].map(inRepo),
    others: added.filter((path) => !counts(path)).map(inRepo),
  };
}

/** Whether something that a later command could need was written at or after the change time `sinceMs`. */
export async function hasLeavings({ folder, layout }: Laying, sinceMs: number, signal: AbortSignal): Promise<boolean> {
  const queue = [REPO, HOME];
  const isLeft = (path: RawPath, stats: Stats | undefined): boolean => {
    const names = stats?.isDirectory() ? unlessGone(() => folder.names(path)) : [];
    if (!stats || !names) return true;
    for (const name of names) if (name !== '.git' && !INCIDENTAL.test(name)) queue.push(childOf(path, name));
    return names.length === 0 && stats.ctimeMs >= sinceMs && !(stats.isDirectory() && layout.has(path));
  };
  let isFound = false;
  await paced(queue, signal, (path) => {
    isFound ||= isLeft(
      path,
      unlessGone(() => folder.stat(path)),
    );
  });
  return isFound;
}
