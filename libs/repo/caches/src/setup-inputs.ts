import { posix } from 'node:path';
import { differences, MODE, toText, type Layer, type TreeEntries } from '@zombie/checkout';
import { kindOf } from '@zombie/judges';
import { isManifest } from '@zombie/plan';

/** Whether set-up, which left `layer`, would do the same on a tree with these entries. In doubt, the answer is no. */
export function isSetUpAlike({ sources, read, listed }: Layer, entries: TreeEntries): boolean {
  const seen = new Map(
    [...sources].flatMap(([path, { entry }]) => (path.includes('/') ? [[path.replace(/^\w+\//, ''), entry]] : [])),
  );
  const folderOf = (path: string): string => posix.dirname(path).replace(/^\.$/, '');
  const kindIn = (path: string): string => `${folderOf(path)}/*${posix.extname(path)}`;
  const [foldersRead, kindsRead] = [new Set([...read].map(folderOf)), new Set([...read].map(kindIn))];
  return differences(seen, entries).every((raw) => {
    const [path, before, now] = [toText(raw), seen.get(raw), entries.get(raw)];
    if (!listed || isManifest(path) || read.has(path)) return false;
    if (before && before.mode === now?.mode) return before.mode !== MODE.link;
    // A name has come or gone. Asking whether a file exists leaves no trace, so one that could be settings counts.
    const folder = folderOf(path);
    const couldBeAskedFor = posix.basename(path).startsWith('.') || (kindOf(path) ?? 'test') !== 'test';
    if (folder !== '') return !listed.has(folder) && !(couldBeAskedFor && foldersRead.has(folder));
    // Nearly every tool lists the top folder.
    return !couldBeAskedFor && (before ?? now)?.mode === MODE.file && !(listed.has('') && kindsRead.has(kindIn(path)));
  });
}
