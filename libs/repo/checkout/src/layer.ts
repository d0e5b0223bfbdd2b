import { chmodSync, lutimesSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { paced, type Folder } from './disk';
import {
  HOME,
  isTracked,
  layOut,
  NO_LAYER,
  REPO,
  type Layer,
  type Layout,
  type SetupOutput,
  type Tracked,
} from './layout';
import type { GitStore } from './store';
import { MODE, parentOf, toText, type RawPath } from './tree';

const SECOND_MS = 1000;
/** Sources that changed are later than every output by up to this much. */
const MARGIN_MS = 3;

/** Clears the files' access times, so that `captureLayer` can tell which ones were read. */
export const markUnread = (folder: Folder, layout: Layout, signal: AbortSignal): Promise<void> =>
  paced(trackedIn(layout), signal, ([path, { kind, mtimeMs }]) => {
    if (kind === 'file') lutimesSync(folder.at(path), 0, mtimeMs / 1000);
  });

/** Lists what set-up added to `folder`, which held `layout`. Nothing may write there afterwards. */
export async function captureLayer(folder: Folder, layout: Layout, signal: AbortSignal): Promise<Layer> {
  const sources = trackedIn(layout);
  const outputs = new Map<RawPath, SetupOutput>();
  const read = new Set<string>();
  const submodules = new Map<RawPath, string>();
  const nowMs = Date.now();
  const queue = [REPO, HOME];
  await paced(queue, signal, (path) => {
    const stats = folder.stat(path);
    const kind = stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'link' : stats.isFile() ? 'file' : undefined;
    const source = sources.get(path);
    const name = path.slice(REPO.length + 1);
    const pinned = source?.entry.mode === MODE.submodule ? source.entry.id : undefined;
    if (pinned || (source?.kind === 'file' && stats.atimeMs > 0)) read.add(toText(name));
    if (pinned && kind === 'folder') submodules.set(name, pinned);
    // A submodule's .git points into the repo's, which is not kept.
    const isGit = path.endsWith('/.git') && layout.has(parentOf(path));
    if (!kind || isGit || (source && (source.kind !== 'folder' || kind !== 'folder'))) return;
    const readable = kind === 'folder' ? 0o500 : 0o400;
    if (kind !== 'link' && (stats.mode & readable) !== readable) chmodSync(folder.at(path), stats.mode | readable);
    if (!source) {
      const mtimeMs = Math.max(0, Math.min(stats.mtimeMs, nowMs));
      outputs.set(path, { kind, source: folder.raw(path), mode: stats.mode & 0o777, bytes: stats.size, mtimeMs });
    }
    if (kind === 'folder') for (const name of folder.names(path)) queue.push(`${path}/${name}`);
  });
  return { ...(await layerAfter(sources, outputs, nowMs)), read, submodules };
}

async function layerAfter(sources: Layer['sources'], outputs: Layer['outputs'], nowMs: number): Promise<Layer> {
  let newestMs = 0;
  for (const { mtimeMs } of sources.values()) newestMs = Math.max(newestMs, mtimeMs);
  // Python's bytecode cache tells a source's versions apart by whole seconds.
  const endedMs = Math.max(nowMs + MARGIN_MS, newestMs + SECOND_MS);
  await setTimeout(Math.min(SECOND_MS, Math.max(0, endedMs - Date.now())));
  return { sources, outputs, read: new Set(), endedMs };
}

function trackedIn(layout: Layout): Layer['sources'] {
  const tracked = new Map<RawPath, Tracked>();
  layout.forEach((item, path) => isTracked(item) && tracked.set(path, item));
  return tracked;
}

/** The layer of a repo that has no set-up. */
export const emptyLayer = async ({ base, baseEntries, forms }: GitStore, signal: AbortSignal): Promise<Layer> =>
  layerAfter(trackedIn(layOut(base.tree, await forms.of(baseEntries, signal), NO_LAYER)), new Map(), Date.now());
