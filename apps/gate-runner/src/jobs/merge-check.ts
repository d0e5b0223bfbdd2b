import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  differences,
  dropsSide,
  favouring,
  hasConflict,
  hasStrayMarker,
  hunksOf,
  LABELLED_MARKER,
  MODE,
  otherSide,
  sameEntry,
  surplus,
  toRaw,
  toText,
  type Differ,
  type GitStore,
  type TreeEntries,
  type TreeEntry,
} from '@zombie/checkout';
import { LOCK_FILE } from '@zombie/checks';
import { MERGE_LABELS, MergeSide, type JobInput, type MergeCheck, type WatchedMerge } from '@zombie/contracts';
import { filesOf } from './guard-base';
import { readerOf } from './guard-blobs';

const LISTED_FILES = 100;
/** Git moves a file that stands in a folder's way to a name with its side's label. */
const SET_ASIDE = new RegExp(`~(${MERGE_LABELS.run}|${MERGE_LABELS.base})(_\\d+)?$`);
const TREES = ['ancestor', 'run', 'base', 'merged', 'work'] as const;

/** With no `text`, it is binary, very large, a link or a submodule. */
type Version = TreeEntry & { text?: string };
type File = Partial<Record<(typeof TREES)[number], Version>> & { path: string; conflict?: string };

function differIn(store: GitStore, signal: AbortSignal): Differ {
  return (from, to) =>
    store.withScratch(async (cwd) => {
      await mkdir(cwd);
      await Promise.all([writeFile(join(cwd, 'a'), from, 'latin1'), writeFile(join(cwd, 'b'), to, 'latin1')]);
      const { stdout } = await store.git(signal).attempt(['diff', '--no-index', '--text', '-U0', 'a', 'b'], { cwd });
      return hunksOf(stdout.toString('latin1'));
    });
}

/** The files that conflicted or have been changed since the merge, in each version. */
async function filesIn(store: GitStore, merge: WatchedMerge, work: TreeEntries, signal: AbortSignal): Promise<File[]> {
  const trees = {} as Record<(typeof TREES)[number], TreeEntries>;
  for (const name of TREES) trees[name] = name === 'work' ? work : await filesOf(store, merge[name], signal);
  const kinds = new Map(merge.conflicts.map(({ path, kind }) => [toRaw(path), kind]));
  const read = readerOf(store, signal);
  const versionOf = async (entry: TreeEntry | undefined): Promise<Version | undefined> => {
    const text = entry?.mode === MODE.file || entry?.mode === MODE.executable ? await read(entry.id) : undefined;
    return entry && { ...entry, text: text?.slice(0, 8000).includes('\0') ? undefined : text };
  };
  return Promise.all(
    [...new Set([...kinds.keys(), ...differences(trees.merged, work)])].map(async (path) => {
      const [ancestor, run, base, merged, now] = await Promise.all(
        TREES.map((name) => versionOf(trees[name].get(path))),
      );
      const aside = MergeSide.options.find((side) => SET_ASIDE.exec(path)?.[1] === MERGE_LABELS[side]);
      const file = { path: toText(path), conflict: kinds.get(path), ancestor, run, base, merged, work: now };
      return aside ? { ...file, [aside]: merged } : file;
    }),
  );
}

async function drops(side: MergeSide, file: File, ported: ReadonlySet<string>, differ: Differ): Promise<boolean> {
  const { conflict, ancestor, merged, work } = file;
  const marked = conflict && merged?.text !== undefined && hasConflict(merged.text) ? merged.text : undefined;
  // After a rename, one side has nothing at this path.
  const other =
    file[otherSide(side)] ?? (merged && marked ? { ...merged, text: favouring(otherSide(side), marked) } : undefined);
  if (conflict && !marked && !file[side] && !ancestor) {
    return /^rename\/(delete|rename)/.test(conflict) && work !== undefined && sameEntry(work, merged);
  }
  const isEitherOr = conflict !== undefined && marked === undefined;
  const wanted = isEitherOr ? file[side] : merged;
  if ((!marked && sameEntry(wanted, other)) || (isEitherOr && sameEntry(wanted, ancestor))) return false;
  if (!wanted || !work) {
    if (!wanted) return work !== undefined;
    if (ported.has(wanted.id)) return false;
    const added = surplus(favouring(side, wanted.text ?? ''), (other ?? ancestor)?.text ?? '');
    return added.length === 0 || added.some((line) => !ported.has(line));
  }
  if (!other) return isEitherOr && sameEntry(work, ancestor);
  if (wanted.text === undefined || other.text === undefined || work.text === undefined)
    return sameEntry(work, other) || sameEntry(work, ancestor);
  // One that was generated afresh need not have either side's lines.
  if (LOCK_FILE.test(file.path) && work.id !== other.id && work.id !== ancestor?.id) return false;
  if (wanted.mode !== other.mode && work.mode === other.mode) return true;
  if (ancestor && work.id === ancestor.id && file[side] && file[side].id !== ancestor.id) return true;
  return dropsSide(side, { other: other.text, merged: wanted.text, work: work.text, ported }, differ);
}

/** Wherever they are: a file with markers may have been moved, or merged again. */
async function labelledIn(store: GitStore, tree: string, signal: AbortSignal): Promise<string[]> {
  const grep = async (at: string): Promise<string[]> => {
    const { code, stdout, stderr } = await store.git(signal).attempt(['grep', '-lzE', '-e', LABELLED_MARKER, at]);
    if (code !== 0 && code !== 1) throw new Error(`git grep failed: ${stderr}`);
    const found = stdout.toString().split('\0').filter(Boolean);
    return found.map((name) => name.slice(at.length + 1));
  };
  const found = await grep(tree);
  const known = found.length > 0 ? await grep(store.base.tree) : [];
  return found.filter((path) => !known.includes(path));
}

/** Looks for conflict markers, and for changes of either side that the work has thrown away. */
export async function checkMerges(
  store: GitStore,
  { workspace, merges }: JobInput<'resolution'>,
  signal: AbortSignal,
): Promise<MergeCheck> {
  const tree = await store.load(workspace.snapshot, signal);
  const work = await filesOf(store, tree, signal);
  const markers = new Set(await labelledIn(store, tree, signal));
  const dropped = new Map<string, MergeCheck['dropped'][number]>();
  for (const merge of merges) {
    const files = await filesIn(store, merge, work, signal);
    // What the agent has added anywhere: lines, and the ids of whole files.
    const ported = new Set(
      files.flatMap(({ work, merged }) =>
        work && !sameEntry(work, merged) ? [work.id, ...surplus(work.text ?? '', merged?.text ?? '')] : [],
      ),
    );
    for (const file of files.filter(({ path }) => merge.only?.includes(path) ?? true)) {
      const { path, conflict, run, base } = file;
      if (conflict && file.work && SET_ASIDE.test(path)) markers.add(path);
      if (conflict && !merge.only && hasStrayMarker(file.work?.text ?? '', [run?.text ?? '', base?.text ?? '']))
        markers.add(path);
      for (const side of MergeSide.options) {
        const counts = dropped.size < LISTED_FILES && (side === 'base' || conflict || !merge.is_unfinished);
        if (counts && (await drops(side, file, ported, differIn(store, signal))))
          dropped.set(`${side}:${path}`, { path, side, merged: merge.merged });
      }
    }
  }
  return { markers: [...markers].slice(0, LISTED_FILES), dropped: [...dropped.values()] };
}
