import { randomUUID } from 'node:crypto';
import { chmodSync, linkSync, lutimesSync, mkdirSync, writeFileSync, type Stats } from 'node:fs';
import { inBuildCaches } from './build-caches';
import { Folder, paced, sameStamp, stampOf } from './disk';
import { copyOutput } from './fill';
import { layerAfter, outputOf, trackedIn } from './layer';
import { DamagedLayer, GO_CACHE, HOME, isTracked, REPO, type Layer, type SetupOutput } from './layout';
import type { Laying } from './leavings';
import { unlessGone } from './live-folder';
import { bytesOf, type RawPath } from './tree';

/** Go would take a test's result from here although a program that the test runs has changed. Older ones expire. */
const GO_EXPIRY = `${GO_CACHE}/testexpire.txt`;

/**
 * Copies to the folder `to` what gates have added to the build caches since `setup`. Nothing may run in the checkout,
 * and all that has run there must be trusted.
 */
export async function captureBuilds(
  { folder, layout, seals }: Laying,
  { setup, to }: { setup: Layer; to: string },
  signal: AbortSignal,
): Promise<Layer> {
  const found = new Map<RawPath, Stats>();
  const queue = [REPO, HOME];
  if (folder.find(GO_CACHE)?.isDirectory() && folder.find(GO_EXPIRY)?.isFile() !== false) {
    writeFileSync(folder.at(GO_EXPIRY), `${BigInt(Date.now() + 1) * 1_000_000n}\n`);
  }
  await paced(queue, signal, (path) => {
    const stats = unlessGone(() => folder.stat(path));
    if (!stats || path === `${REPO}/.git`) return;
    found.set(path, stats);
    if (stats.isDirectory())
      for (const name of unlessGone(() => folder.names(path)) ?? []) queue.push(`${path}/${name}`);
  });

  const kept = inBuildCaches(new Set(found.keys()), (parent) => layout.has(parent));
  const [pristine, outputs] = [new Folder(to), new Map<RawPath, SetupOutput>()];
  const [origin, nowMs] = [randomUUID().slice(0, 13), Date.now()];
  await paced(found, signal, async ([path, stats]) => {
    const [laid, seal] = [layout.get(path), seals.get(path)];
    const fresh = kept.has(path) ? outputOf(stats, { source: folder.raw(path), nowMs }) : undefined;
    if (fresh?.kind === 'folder') mkdirSync(pristine.at(path));
    if (!fresh || isTracked(laid) || path === HOME) return;
    const old =
      laid && (laid.kind === 'folder' ? fresh.kind === 'folder' : seal && sameStamp(seal.stamp, stats)) && laid;
    if (old && old.origin === setup.outputs.get(path)?.origin) return;
    const output = { ...(old || { ...fresh, origin }), source: pristine.raw(path) };
    outputs.set(path, output);
    if (output.kind === 'folder') return;
    if (old) return link(old, output);
    if (output.kind === 'file' && !(stats.mode & 0o400)) chmodSync(folder.at(path), stats.mode | 0o400);
    await copyOutput(fresh, pristine.at(path));
    lutimesSync(pristine.at(path), output.mtimeMs / 1000, output.mtimeMs / 1000);
    // The checkout has it already.
    seals.set(path, { item: output, stamp: stampOf(stats) });
  });
  return layerAfter(trackedIn(layout), outputs, nowMs);
}

/** No pristine copy is ever written again, so two layers can share one. */
function link(from: SetupOutput, to: SetupOutput): void {
  try {
    linkSync(bytesOf(from.source), bytesOf(to.source));
  } catch (cause) {
    throw (cause as NodeJS.ErrnoException).code === 'ENOENT' ? new DamagedLayer(from.source, { cause }) : cause;
  }
}

/** Set-up's layer, with build caches that were captured on top of it. */
export const withBuilds = (setup: Layer, { sources, outputs, endedMs }: Layer): Layer => ({
  ...setup,
  sources,
  outputs: new Map([...setup.outputs, ...outputs]),
  endedMs,
});
