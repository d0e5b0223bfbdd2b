import type { Git } from './git';

/**
 * A path as its bytes, one Latin-1 character each, since file names need not be UTF-8.
 * Every path in a tree, a layer or a checkout is one of these.
 */
export type RawPath = string;

export const toRaw = (text: string): RawPath => Buffer.from(text).toString('latin1');
export const toText = (path: RawPath): string => bytesOf(path).toString();
export const bytesOf = (path: RawPath): Buffer => Buffer.from(path, 'latin1');
export const parentOf = (path: RawPath): RawPath => path.slice(0, Math.max(0, path.lastIndexOf('/')));
export const childOf = (folder: RawPath, name: RawPath): RawPath => (folder ? `${folder}/${name}` : name);

export const nulList = (items: RawPath[]): Buffer => bytesOf(items.map((item) => `${item}\0`).join(''));
export const fromNulList = (bytes: Buffer): RawPath[] => bytes.toString('latin1').split('\0').slice(0, -1);

export const MODE = {
  file: '100644',
  executable: '100755',
  link: '120000',
  folder: '040000',
  submodule: '160000',
} as const;

/** With a `form`, the file on disk is not the blob as it is. See forms.ts. */
export type TreeEntry = { mode: string; id: string; form?: string };
/** A git tree's entries at every depth, parents first. */
export type TreeEntries = ReadonlyMap<RawPath, TreeEntry>;

export const sameEntry = (a?: TreeEntry, b?: TreeEntry): boolean => a?.id === b?.id && a?.mode === b?.mode;

/** Whether the two are the same on a disk. */
export const sameFile = (a?: TreeEntry, b?: TreeEntry): boolean => sameEntry(a, b) && a?.form === b?.form;

export function withoutFolders(entries: TreeEntries): TreeEntries {
  const files = new Map<RawPath, TreeEntry>();
  entries.forEach((entry, path) => entry.mode === MODE.folder || files.set(path, entry));
  return files;
}

export function gitlinksIn(entries: TreeEntries): [RawPath, TreeEntry][] {
  const links: [RawPath, TreeEntry][] = [];
  entries.forEach((entry, path) => entry.mode === MODE.submodule && links.push([path, entry]));
  return links;
}

export const isWithin = (folder: RawPath, path: RawPath): boolean => `${path}/`.startsWith(`${folder}/`);

export async function listTree(git: Git, tree: string): Promise<TreeEntries> {
  const entries = new Map<RawPath, TreeEntry>();
  for (const record of fromNulList(await git.bytes(['ls-tree', '-r', '-t', '-z', '--full-tree', tree]))) {
    const tab = record.indexOf('\t');
    entries.set(record.slice(tab + 1), { mode: record.slice(0, 6), id: record.slice(tab - tree.length, tab) });
  }
  return entries;
}

/** The paths that were added, changed or removed, sorted. */
export function differences(before: TreeEntries, after: TreeEntries): RawPath[] {
  const paths: RawPath[] = [];
  for (const [path, entry] of after) if (!sameEntry(entry, before.get(path))) paths.push(path);
  for (const path of before.keys()) if (!after.has(path)) paths.push(path);
  return paths.sort();
}
