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

export type Entry = { mode: string; id: string };
/** A git tree's entries at every depth, parents first. */
export type Entries = ReadonlyMap<RawPath, Entry>;

export const sameEntry = (a?: Entry, b?: Entry): boolean => a?.id === b?.id && a?.mode === b?.mode;

export const withoutFolders = (entries: Entries): Entries =>
  new Map([...entries].filter(([, entry]) => entry.mode !== MODE.folder));

/** The paths that were added, changed or removed, sorted. */
export function differences(before: Entries, after: Entries): RawPath[] {
  const paths: RawPath[] = [];
  for (const [path, entry] of after) if (!sameEntry(entry, before.get(path))) paths.push(path);
  for (const path of before.keys()) if (!after.has(path)) paths.push(path);
  return paths.sort();
}
