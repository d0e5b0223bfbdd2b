import * as fs from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { paced, removeFolder, sameStamp, stampOf, type Folder, type Stamp } from './disk';
import { DamagedLayer, HOME, isTracked, REPO, sameItem, type Item, type Layout, type SetupOutput } from './layout';
import { unlessGone } from './live-folder';
import { bytesOf, childOf, parentOf, type RawPath } from './tree';

/** What the host last knew each path to hold, and its stamp then. */
export type Seals = Map<RawPath, { item: Item; stamp: Stamp }>;

const COPY_FLAGS = fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE;
const BLOCKING_COPY_BYTES = 2 ** 20;

export type FillOptions = {
  folder: Folder;
  layout: Layout;
  seals: Seals;
  /** Writes tracked files, given relative to the repo, into folders that exist. */
  checkOut: (paths: RawPath[]) => Promise<void>;
  /** Leaves alone whatever is not at a tracked path. */
  onlyTracked?: boolean;
  signal: AbortSignal;
};

/**
 * Makes a folder hold exactly a layout, whatever it held before. Files whose seal is unbroken stay, so a gate pays
 * for a walk of node_modules and not for a copy. Everything else is removed before anything is written, so no write
 * can pass through a symlink that sandboxed code left.
 */
export async function fill(filling: FillOptions): Promise<void> {
  const { folder, layout, seals, checkOut, onlyTracked, signal } = filling;
  fs.mkdirSync(folder.path, { recursive: true });
  const { kept, touched, rewritten } = await prune(filling);
  const isMissing = (path: RawPath): boolean => !kept.has(path) && (!onlyTracked || isTracked(layout.get(path)));
  for (const path of seals.keys()) if (isMissing(path)) seals.delete(path);

  const missing = [...layout].filter(([path]) => isMissing(path));
  await paced(missing, signal, ([path, item]) => {
    const parent = parentOf(path);
    if (parent && !touched.has(parent)) open(folder, parent, touched);
    if (item.kind !== 'folder') return;
    fs.mkdirSync(folder.at(path));
    touched.add(path);
  });
  const files = missing.filter(([, item]) => item.kind !== 'folder');
  const tracked = files.flatMap(([path, item]) => (isTracked(item) ? [path.slice(REPO.length + 1)] : []));
  if (tracked.length > 0) await checkOut(tracked);
  await paced(files, signal, ([path, item]) => (isTracked(item) ? undefined : copyOutput(item, folder.at(path))));

  // Children first: a folder may be about to become read-only.
  const folders = [...layout].filter(([path]) => touched.has(path)).reverse();
  await paced([...files, ...folders], signal, ([path, item]) => {
    const at = folder.at(path);
    if (item.kind === 'folder') fs.chmodSync(at, isTracked(item) ? 0o755 : item.mode);
    // What was built from a rewrite that is now undone must not look fresh.
    const laid = onlyTracked && rewritten.has(path) ? { ...item, mtimeMs: Date.now() } : item;
    fs.lutimesSync(at, laid.mtimeMs / 1000, laid.mtimeMs / 1000);
    seals.set(path, { item: laid, stamp: stampOf(fs.lstatSync(at)) });
  });
}

/** `touched` are the folders that are now writable, and need their mode and time set again. */
async function prune({
  folder,
  layout,
  seals,
  onlyTracked,
  signal,
}: FillOptions): Promise<Record<'kept' | 'touched' | 'rewritten', Set<RawPath>>> {
  const kept = new Set<RawPath>();
  const touched = new Set<RawPath>();
  const rewritten = new Set<RawPath>();
  const trash = `${folder.path}/trash`;
  await removeFolder(trash);
  let trashed = 0;
  const queue: RawPath[] = folder.names('').filter((name) => name === REPO || name === HOME);
  await paced(queue, signal, (path) => {
    const [wanted, seal] = [layout.get(path), seals.get(path)];
    if (onlyTracked && !isTracked(wanted)) return;
    const stats = folder.stat(path);
    const intact =
      wanted &&
      seal &&
      sameStamp(seal.stamp, stats) &&
      sameItem(seal.item, onlyTracked ? { ...wanted, mtimeMs: seal.item.mtimeMs } : wanted);
    if (stats.isDirectory() && wanted?.kind === 'folder') {
      if (!intact || (stats.mode & 0o500) !== 0o500) open(folder, path, touched);
      for (const name of folder.names(path)) queue.push(childOf(path, name));
    } else if (!intact) {
      if (wanted && Math.abs(wanted.mtimeMs - stats.mtimeMs) >= 1) rewritten.add(path);
      const parent = parentOf(path);
      if (parent && !touched.has(parent)) open(folder, parent, touched);
      if (!stats.isDirectory()) return fs.unlinkSync(folder.at(path));
      fs.chmodSync(folder.at(path), 0o700);
      // Every sandbox leaves an empty .git, which is not worth a process.
      if (folder.names(path).length === 0) return fs.rmdirSync(folder.at(path));
      fs.mkdirSync(trash, { recursive: true });
      return fs.renameSync(folder.at(path), `${trash}/${trashed++}`);
    }
    kept.add(path);
  });
  await removeFolder(trash);
  return { kept, touched, rewritten };
}

function open(folder: Folder, path: RawPath, touched: Set<RawPath>): void {
  fs.chmodSync(folder.at(path), 0o700);
  touched.add(path);
}

export function copyOutput(output: SetupOutput, to: fs.PathLike): Promise<void> | void {
  const from = bytesOf(output.source);
  if (output.origin) {
    const stats = unlessGone(() => fs.lstatSync(from));
    const isIntact = stats?.size === output.bytes && Math.abs(stats.mtimeMs - output.mtimeMs) < 1;
    if (!isIntact) throw new DamagedLayer(from.toString());
  }
  if (output.kind === 'link') return fs.symlinkSync(fs.readlinkSync(from, 'buffer'), to);
  const setMode = (): void => fs.chmodSync(to, output.mode);
  if (output.bytes > BLOCKING_COPY_BYTES) return copyFile(from, to, COPY_FLAGS).then(setMode);
  fs.copyFileSync(from, to, COPY_FLAGS);
  setMode();
}
