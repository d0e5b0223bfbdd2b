import { posix } from 'node:path';
import { REPO_FILE } from '@zombie/bundle';
import { differences, MODE, toRaw, toText, type Layer, type TreeEntries } from '@zombie/checkout';
import { kindOf } from '@zombie/judges';
import { isManifest } from '@zombie/plan';

const folderOf = (path: string): string => posix.dirname(path).replace(/^\.$/, '');
const kindIn = (path: string): string => `${folderOf(path)}/*${posix.extname(path)}`;

/** The paths that differ between two trees and could change what set-up left in `layer`, each with its new id. In doubt, they count. */
export function changedInputs(
  { read, listed }: Layer,
  before: TreeEntries,
  after: TreeEntries,
): { path: string; id?: string }[] {
  const [foldersRead, kindsRead] = [new Set([...read].map(folderOf)), new Set([...read].map(kindIn))];
  const isInput = (path: string): boolean => {
    const [was, now] = [before.get(toRaw(path)), after.get(toRaw(path))];
    const mode = (was ?? now)?.mode;
    if (was?.mode === MODE.folder && now?.mode === MODE.folder) return false;
    // What that says is in the plan.
    if (posix.basename(path) === REPO_FILE && !read.has(path)) return false;
    if (!listed || isManifest(path) || read.has(path)) return true;
    if (was && was.mode === now?.mode) return mode === MODE.link;
    // A name has come or gone. Asking whether a file exists leaves no trace, so one that could be settings counts.
    const folder = folderOf(path);
    const couldBeAskedFor = posix.basename(path).startsWith('.') || (kindOf(path) ?? 'test') !== 'test';
    if (folder !== '') return listed.has(folder) || (couldBeAskedFor && foldersRead.has(folder));
    // Nearly every tool lists the top folder.
    return couldBeAskedFor || mode !== MODE.file || (listed.has('') && kindsRead.has(kindIn(path)));
  };
  return differences(before, after).flatMap((raw) => {
    const [path, entry] = [toText(raw), after.get(raw)];
    return isInput(path) ? { path, id: entry?.mode === MODE.folder ? entry.mode : entry?.id } : [];
  });
}

/** The paths for which set-up, which left `layer`, may not do the same on a tree with these entries. */
export function changedSince(layer: Layer, entries: TreeEntries): string[] {
  const seen = [...layer.sources].filter(([path]) => path.includes('/'));
  return changedInputs(
    layer,
    new Map(seen.map(([path, { entry }]) => [path.replace(/^\w+\//, ''), entry])),
    entries,
  ).map(({ path }) => path);
}
