import { randomUUID } from 'node:crypto';
import { chmodSync, lutimesSync, unlinkSync, type Stats } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import type { Space } from '@zombie/contracts';
import { BLOCK_BYTES } from './allowance';
import { paced, sameStamp, type Folder } from './disk';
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
import type { Laying } from './leavings';
import { unlessGone } from './live-folder';
import type { GitStore } from './store';
import { MODE, parentOf, toText, type RawPath } from './tree';

const SECOND_MS = 1000;
/** Sources that changed are later than every output by up to this much. */
const MARGIN_MS = 3;

/** Clears the access times, so that `captureLayer` can tell which files were read, and which folders listed. */
export const markUnread = (folder: Folder, layout: Layout, signal: AbortSignal): Promise<void> =>
  paced(trackedIn(layout), signal, ([path, { mtimeMs }]) => lutimesSync(folder.at(path), 0, mtimeMs / 1000));

/** Undefined for a pipe or a socket. A time in the future would make it look fresh for good. */
export function outputOf(stats: Stats, { source, nowMs }: { source: RawPath; nowMs: number }): SetupOutput | undefined {
  const kind = stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'link' : stats.isFile() ? 'file' : undefined;
  const mtimeMs = Math.max(0, Math.min(stats.mtimeMs, nowMs));
  return kind && { kind, source, mode: stats.mode & 0o777, bytes: stats.size, mtimeMs };
}

/** About what a layer's outputs take of the disk. */
export function spaceOf({ outputs }: Layer): Space {
  let bytes = 0;
  for (const output of outputs.values()) bytes += Math.ceil(output.bytes / BLOCK_BYTES) * BLOCK_BYTES;
  return { bytes, files: outputs.size };
}

/**
 * Lists what set-up added to `folder`, which held `layout` on `start`. Nothing may write there afterwards. With warm
 * caches a tool reads less than it depends on, so what was read for `start` counts too.
 */
export async function captureLayer(
  { folder, layout, seals }: Laying,
  start: Layer,
  signal: AbortSignal,
): Promise<Layer> {
  const sources = trackedIn(layout);
  const outputs = new Map<RawPath, SetupOutput>();
  const [read, listed] = [new Set(start.read), new Set(start.listed)];
  const submodules = new Map<RawPath, string>();
  const [origin, nowMs] = [randomUUID().slice(0, 13), Date.now()];
  const queue = [REPO, HOME];
  await paced(queue, signal, (path) => {
    const stats = folder.stat(path);
    const output = outputOf(stats, { source: folder.raw(path), nowMs });
    const kind = output?.kind;
    const source = sources.get(path);
    const name = path.slice(REPO.length + 1);
    const pinned = source?.entry.mode === MODE.submodule ? source.entry.id : undefined;
    // To link to a file reads nothing, and gives its content all the same.
    if (pinned || (source?.kind === 'file' && (stats.atimeMs > 0 || stats.nlink > 1))) read.add(toText(name));
    if (source?.kind === 'folder' && stats.atimeMs > 0) listed.add(toText(name));
    if (pinned && kind === 'folder') submodules.set(name, pinned);
    // The folder may be kept for days, and only its outputs are needed.
    if (source?.kind === 'file' && kind !== 'folder') unlessGone(() => unlinkSync(folder.at(path)));
    // A submodule's .git points into the repo's, which is not kept.
    const isGit = path.endsWith('/.git') && layout.has(parentOf(path));
    if (!output || isGit || (source && (source.kind !== 'folder' || kind !== 'folder'))) return;
    const readable = kind === 'folder' ? 0o500 : 0o400;
    if (kind !== 'link' && (stats.mode & readable) !== readable) chmodSync(folder.at(path), stats.mode | readable);
    if (!source) {
      if (output.mtimeMs !== stats.mtimeMs) lutimesSync(folder.at(path), 0, output.mtimeMs / 1000);
      // What is as `start` had it need not be copied again to a checkout that has that.
      const [seal, had] = [seals.get(path), start.outputs.get(path)];
      const isKept = had && kind !== 'folder' && seal && sameStamp(seal.stamp, stats);
      outputs.set(path, { ...output, origin: isKept ? had.origin : origin });
    }
    if (kind === 'folder') for (const name of folder.names(path)) queue.push(`${path}/${name}`);
  });
  return { ...(await layerAfter(sources, outputs, nowMs)), read, listed, submodules };
}

export async function layerAfter(sources: Layer['sources'], outputs: Layer['outputs'], nowMs: number): Promise<Layer> {
  let newestMs = 0;
  for (const { mtimeMs } of sources.values()) newestMs = Math.max(newestMs, mtimeMs);
  // Python's bytecode cache tells a source's versions apart by whole seconds.
  const endedMs = Math.max(nowMs + MARGIN_MS, newestMs + SECOND_MS);
  await setTimeout(Math.min(SECOND_MS, Math.max(0, endedMs - Date.now())));
  return { sources, outputs, read: new Set(), endedMs };
}

export function trackedIn(layout: Layout): Layer['sources'] {
  const tracked = new Map<RawPath, Tracked>();
  layout.forEach((item, path) => isTracked(item) && tracked.set(path, item));
  return tracked;
}

/** The layer of a repo that has no set-up. */
export const emptyLayer = async ({ base, baseEntries, forms }: GitStore, signal: AbortSignal): Promise<Layer> =>
  layerAfter(trackedIn(layOut(base.tree, await forms.of(baseEntries, signal), NO_LAYER)), new Map(), Date.now());
