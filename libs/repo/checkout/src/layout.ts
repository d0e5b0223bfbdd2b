import { gitlinksIn, isWithin, MODE, parentOf, sameFile, type RawPath, type TreeEntries, type TreeEntry } from './tree';

// Paths here start with one of a checkout's two folders.
export const REPO = 'repo';
export const HOME = 'home';
export const GO_CACHE = `${HOME}/.cache/go-build`;
/** Cargo writes this at the top of its build folder. */
export const CARGO_MARK = '.rustc_info.json';

/** Something that git holds. A submodule is a folder, whose files are outputs. */
export type Tracked = { kind: 'file' | 'folder'; entry: TreeEntry; mtimeMs: number };
/** Something that set-up left or that a submodule holds, and where its pristine copy is. */
export type SetupOutput = {
  kind: 'file' | 'folder' | 'link';
  source: RawPath;
  mode: number;
  bytes: number;
  mtimeMs: number;
  /** Names the capture that it came from, and so its content. */
  origin?: string;
};
export type Item = Tracked | SetupOutput;
/** Everything that a checkout holds, parents first. */
export type Layout = ReadonlyMap<RawPath, Item>;

/** What set-up left behind, and the tracked files that it saw. It opened those in `read`, named as in git. */
export type Layer = {
  sources: ReadonlyMap<RawPath, Tracked>;
  outputs: ReadonlyMap<RawPath, SetupOutput>;
  read: ReadonlySet<string>;
  /** The folders that it listed. Absent if the disk does not show what is read. */
  listed?: ReadonlySet<string>;
  /** The commits of the submodules whose files are among the outputs. */
  submodules?: ReadonlyMap<RawPath, string>;
  endedMs: number;
};

/** What set-up starts on. The base's files are all from long ago, so whatever is built from them looks fresh to make. */
export const NO_LAYER: Layer = {
  sources: new Map(),
  outputs: new Map(),
  read: new Set(),
  endedMs: Date.UTC(2001, 0, 1),
};

/** A pristine copy is not as it was made. */
export class DamagedLayer extends Error {
  constructor(path: string, options?: ErrorOptions) {
    super(`The cached file ${path} is damaged or gone.`, options);
  }
}

type SubmoduleFiles = { filesOf(path: RawPath, commit: string): ReadonlyMap<RawPath, SetupOutput> | undefined };

/** A tree on top of a layer. A file keeps the time that set-up saw, unless it has changed since: then it is newer than every output. */
export function layOut(tree: string, entries: TreeEntries, layer: Layer, submodules?: SubmoduleFiles): Layout {
  const layout = new Map<RawPath, Item>();
  const isRustStale = outdatesRust(layer, entries);
  const track = (path: RawPath, entry: TreeEntry): void => {
    const seen = layer.sources.get(path);
    // A new file may have been built from one that changed later, so it is the older of the two.
    const changedMs = seen || layer.sources.size === 0 ? layer.endedMs : layer.endedMs - 1;
    layout.set(path, {
      kind: entry.mode === MODE.folder || entry.mode === MODE.submodule ? 'folder' : 'file',
      entry,
      mtimeMs: seen && sameFile(seen.entry, entry) && !(isRustStale && path.endsWith('.rs')) ? seen.mtimeMs : changedMs,
    });
  };
  track(REPO, { mode: MODE.folder, id: tree });
  for (const [path, entry] of entries) track(`${REPO}/${path}`, entry);
  layout.set(HOME, { kind: 'folder', source: '', mode: 0o700, bytes: 0, mtimeMs: layer.endedMs });
  // An output goes with the folder that it was in: a deleted package must not live on as its __pycache__.
  const place = (path: RawPath, output: SetupOutput): void => {
    if (!layout.has(path) && layout.get(parentOf(path))?.kind === 'folder') layout.set(path, output);
  };
  const moved = [...(layer.submodules ?? [])]
    .filter(([path, commit]) => entries.get(path)?.id !== commit)
    .map(([path]) => `${REPO}/${path}`);
  const stale = outdatesGo(layer, entries) ? [...moved, GO_CACHE] : moved;
  for (const [path, output] of layer.outputs) if (!stale.some((folder) => isWithin(folder, path))) place(path, output);
  for (const [path, { id }] of gitlinksIn(entries)) {
    // Set-up may patch a submodule, so the layer has it as set-up left it, but for the links to git's folders.
    const isInLayer = layer.submodules?.get(path) === id;
    const isNewer = moved.includes(`${REPO}/${path}`);
    for (const [at, file] of submodules?.filesOf(path, id) ?? []) {
      if (!isInLayer || at.endsWith('/.git')) place(at, isNewer ? { ...file, mtimeMs: layer.endedMs } : file);
    }
  }
  return layout;
}

/** Go misses a change to a C file that a package includes from another folder. */
function outdatesGo({ sources, outputs }: Layer, entries: TreeEntries): boolean {
  if (!outputs.has(GO_CACHE)) return false;
  return [...sources].some(
    ([path, { entry }]) =>
      /\.(h|hh|hpp|inc|c|cc|cpp|a)$/.test(path) && !sameFile(entry, entries.get(path.slice(REPO.length + 1))),
  );
}

/**
 * Cargo misses a change to a file that a macro or a build script reads without saying so. So unless only Rust sources
 * were edited, they all count as changed, as they do in a fresh clone.
 */
function outdatesRust({ sources, outputs }: Layer, entries: TreeEntries): boolean {
  let hasCargo = false;
  for (const path of outputs.keys()) hasCargo ||= path.endsWith(CARGO_MARK);
  if (!hasCargo) return false;
  const isSame = (path: RawPath, seen: Item | undefined): boolean =>
    !!seen &&
    'entry' in seen &&
    (seen.kind === 'folder' || path.endsWith('.rs') || sameFile(seen.entry, entries.get(path)));
  // The top folder is among the sources too.
  return (
    sources.size !== entries.size + 1 || [...entries.keys()].some((path) => !isSame(path, sources.get(`repo/${path}`)))
  );
}

export const isTracked = (item: Item | undefined): item is Tracked => item !== undefined && 'entry' in item;

/** Whether set-up left something at a path of the repo. */
export const isOutputIn =
  (layout: Layout) =>
  (path: RawPath): boolean => {
    const item = layout.get(`${REPO}/${path}`);
    return item !== undefined && !isTracked(item);
  };

/** The topmost outputs in the repo, relative to it, but for those in submodules. */
export function outputRoots(layout: Layout): RawPath[] {
  const roots: RawPath[] = [];
  layout.forEach((item, path) => {
    const parent = isTracked(item) ? undefined : layout.get(parentOf(path));
    if (isTracked(parent) && parent.entry.mode === MODE.folder) roots.push(path.slice(REPO.length + 1));
  });
  return roots;
}

/** Whether a file made for `had` can stay for `wanted`. */
export function sameItem(had: Item, wanted: Item): boolean {
  if (!isTracked(had) && !isTracked(wanted)) return had.origin ? had.origin === wanted.origin : had === wanted;
  if (!isTracked(had) || !isTracked(wanted)) return false;
  return sameFile(had.entry, wanted.entry) && had.mtimeMs === wanted.mtimeMs;
}
