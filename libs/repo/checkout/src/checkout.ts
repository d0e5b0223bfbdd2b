import { existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isGitState, limits, type Snapshot, type Space, type Unrecorded } from '@zombie/contracts';
import { BLOCK_BYTES } from './allowance';
import { diskTime, Folder, nextTick, paced, removeFolder } from './disk';
import { fill, type Seals } from './fill';
import { IgnoreRules, type KnownMatches } from './ignore';
import { indexFile } from './index-file';
import { captureLayer, markUnread } from './layer';
import { HOME, isOutputIn, isTracked, layOut, outputRoots, REPO, type Layer, type Layout } from './layout';
import { readSeals, writeSeals } from './layer-file';
import type { Laying } from './leavings';
import { LiveFolder } from './live-folder';
import { listed, stillLost, unrecordedOf } from './omissions';
import { PermissionOpener } from './opener';
import { asClone, copyGitFolder, unfinishedIn } from './own-git';
import { refusedNames } from './refused-names';
import { isManaged, scan } from './scan';
import { Scope, scopeOf, WHOLE } from './scope';
import { SnapshotProblem } from './snapshot-problem';
import type { GitStore } from './store';
import { differences, gitlinksIn, MODE, parentOf, sameEntry, toRaw, toText } from './tree';
import type { RawPath, TreeEntries, TreeEntry } from './tree';
import { Watcher } from './watcher';
import { WorkTree } from './work-tree';
import { workingFiles } from './working-files';

/** A pack of files that do not compress is a little larger than they are. */
const LISTED_LEFT_OUT = 20;
const MOST: Space = { bytes: limits.packBytes * 0.98, files: limits.snapshotFiles };

/** What the last reset laid out. `index` shows that to git, with the tree `head` checked out. */
type Laid = {
  tree: string;
  entries: TreeEntries;
  layer: Layer;
  layout: Layout;
  outputs: RawPath[];
  submodules: RawPath[];
  index?: { head: string; bytes: Buffer };
};
/** `omitted` is what the folder holds and `tree` lacks. `isWhole` is false when there is or may be any. */
type Content = { laid: Laid; work?: WorkTree; omitted: Unrecorded[]; isWhole: boolean };

export type SnapshotOptions = {
  /** A file tool wrote at this path. */
  written?: string;
  /** Look at every file, and not only at those that are known to have changed. */
  isThorough?: boolean;
  /** Look at these alone. */
  paths?: readonly RawPath[];
  /** New files and folders that are not the agent's. */
  skipped?: readonly string[];
  /** How much the store may grow. */
  room?: Space;
};

/** A repo folder and a home folder for sandboxed code to write. Such code may run during `snapshot`, and no other method. */
export class Checkout {
  readonly repo: string;
  readonly home: string;
  private readonly folder: Folder;
  private readonly seals: Seals = new Map();
  private readonly authored = new Set<RawPath>();
  private readonly matches: KnownMatches = new Map();
  private watcher: Watcher | undefined;
  private laid: Laid | undefined;
  private content: Content | undefined;
  private leftOut: RawPath[] = [];
  private space: Space = { bytes: 0, files: 0 };

  constructor(
    private readonly store: GitStore,
    path: string,
    /** May move a checkout that was sealed by `moveTo` to this path, which saves laying it all out. */
    private readonly takeSpare?: (path: string) => void,
  ) {
    this.folder = new Folder(path);
    this.repo = join(path, REPO);
    this.home = join(path, HOME);
  }

  /** Whether this is the tree that was last laid out or recorded here. */
  isAt(tree: string, layer: Layer): boolean {
    return this.content?.laid.layer === layer && this.tree === tree;
  }

  get tree(): string | undefined {
    return this.content?.work?.id ?? this.content?.laid.tree;
  }

  /** Whether the last snapshot has a regular file at this path. */
  holds(path: string): boolean {
    const mode = this.work.get(toRaw(path))?.mode;
    return mode === MODE.file || mode === MODE.executable;
  }

  /** The files that the last snapshot left out as a compiler's or set-up's output, although they are new or changed. */
  get leftOutFiles(): string[] {
    return this.leftOut.map(toText);
  }

  /** Whether something is known to have been written since the last snapshot. */
  get hasHeardOfChanges(): boolean {
    return this.watcher?.hasHeard ?? false;
  }

  /** About how much of the disk the files take that the last reset laid out. */
  get laidSpace(): Space {
    return this.space;
  }

  get exists(): boolean {
    return existsSync(this.folder.path);
  }

  /** For looking at what has happened here since the last reset. */
  get laying(): Laying {
    return { folder: this.folder, layout: this.current.laid.layout, seals: this.seals };
  }

  /** For when the folder may hold half of a command's work. */
  distrust(): void {
    this.content = undefined;
    this.unwatch();
  }

  /** Frees the kernel's watches. The next snapshot looks at every file, and sets them again. */
  unwatch(): void {
    this.watcher?.close();
  }

  /** Frees its room on the disk, until the next reset. */
  async remove(): Promise<void> {
    this.distrust();
    await removeFolder(this.folder.path);
  }

  async moveTo(path: string, { isSealed = false } = {}): Promise<void> {
    this.distrust();
    if (isSealed) await writeSeals(this.folder.path, this.seals);
    await rename(this.folder.path, path);
  }

  /** Leaves exactly `tree` on top of `layer`. */
  async reset(tree: string, layer: Layer, signal: AbortSignal): Promise<void> {
    this.distrust();
    this.watcher = undefined;
    if (this.laid?.tree !== tree || this.laid.layer !== layer) {
      const entries = await this.store.forms.of(await this.store.entries(tree, signal), signal);
      const layout = layOut(tree, entries, layer, this.store.submodules);
      const submodules = gitlinksIn(entries).map(([path]) => path);
      this.laid = { tree, entries, layer, layout, outputs: outputRoots(layout), submodules };
    }
    const { laid, seals } = this;
    if (this.takeSpare && !this.exists) {
      this.takeSpare(this.folder.path);
      await readSeals(this.folder.path, seals);
    }
    await this.fill(laid, signal);
    this.authored.clear();
    this.leftOut = [];
    let blocks = 0;
    for (const { stamp } of seals.values()) blocks += Math.ceil(stamp.size / BLOCK_BYTES);
    this.space = { bytes: blocks * BLOCK_BYTES, files: seals.size };
    this.content = { laid, omitted: [], isWhole: true };
  }

  /** Puts the tracked files back as they were laid out, and leaves all else. */
  async restoreTracked(signal: AbortSignal): Promise<void> {
    await this.fill(this.current.laid, signal, { onlyTracked: true });
  }

  /** A change time that is later than every write so far. */
  now(): Promise<number> {
    return nextTick(join(this.folder.path, 'clock'));
  }

  /** Readies the store's git folder for a sandbox on this checkout, with `head` checked out. */
  async present(head: { commit: string; tree: string }, signal: AbortSignal): Promise<void> {
    const { laid } = this.current;
    const patterns = laid.outputs
      .filter((path) => !/[\r\n]/.test(path))
      .map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&')}\n`);
    await this.store.show('info/exclude', patterns.join(''));
    if (laid.index?.head !== head.tree) {
      const bytes = indexFile(head.tree, await this.store.entries(head.tree, signal), (path, entry) => {
        const seal = this.seals.get(`${REPO}/${path}`);
        return isTracked(seal?.item) && sameEntry(seal.item.entry, entry) ? seal.stamp : undefined;
      });
      laid.index = { head: head.tree, bytes };
    }
    await this.store.show('HEAD', `${head.commit}\n`);
    await this.store.show('index', laid.index.bytes);
  }

  /** Gives a presented checkout a .git folder, which stays as it is whatever is presented later. */
  copyGit(): Promise<void> {
    return copyGitFolder(this.store, join(this.repo, '.git'));
  }

  /** Readies a presented checkout for set-up. It gets a .git folder to write, as for hooks, which the host never reads. */
  async openForSetup(signal: AbortSignal): Promise<void> {
    await copyGitFolder(this.store, join(this.repo, '.git'), { isForSetup: true });
    await markUnread(this.folder, this.current.laid.layout, signal);
  }

  /** Readies a checkout that has just been reset for an agent: it gets git of its own, and its changes are watched. */
  async openForAgent(signal: AbortSignal): Promise<void> {
    await this.present(this.store.base, signal);
    await this.copyGit();
    await asClone(this.store, join(this.repo, '.git'));
    const { entries, layout } = this.current.laid;
    await this.store.forms.keepObjects(entries, this.repo, signal);
    const watcher = (this.watcher = new Watcher(new Folder(this.repo)));
    const [watched, isOutput] = [new Set(['']), isOutputIn(layout)];
    await paced(layout, signal, ([at, { kind }]) => {
      if (kind !== 'folder' || !at.startsWith(REPO)) return;
      const path = at.slice(REPO.length + 1);
      if (!watched.has(parentOf(path)) || isManaged(path, isOutput)) return;
      watched.add(path);
      watcher.add(path);
    });
  }

  /** What was added since the reset, as a layer. This checkout then holds its pristine copy, and must stay unused. */
  async freeze(signal: AbortSignal): Promise<Layer> {
    try {
      return await captureLayer(this.laying, this.current.laid.layer, signal);
    } catch (error) {
      throw this.explained(error);
    }
  }

  /** Records all the working files that it can, and names the rest. Null when both are still as in `previous`. */
  async snapshot(
    previous: Snapshot | null,
    signal: AbortSignal,
    options: SnapshotOptions = {},
  ): Promise<Snapshot | null> {
    const { store, seals, authored, work, current: before } = this;
    const { room = MOST, skipped = [] } = options;
    const repo = new LiveFolder(this.repo);
    this.content = { ...before, isWhole: false };
    const scope = await this.scopeFor(before, options, repo);
    using opener = new PermissionOpener(repo);
    const rules = new IgnoreRules(store, repo, this.matches);
    const had = work.filesIn(scope.roots);
    const found = await workingFiles(
      {
        ...{ store, repo, rules, opener, scope, seals, authored, before: had, layout: before.laid.layout },
        allowance: { bytes: Math.min(room.bytes, MOST.bytes), files: Math.min(room.files, MOST.files) },
        attributeFiles: work.attributeFiles,
        skipped: new Set(skipped.map(toRaw)),
        onFolder: (path) => this.watcher?.add(path),
        diskTime: () => diskTime(join(this.folder.path, 'clock')),
      },
      signal,
    );
    this.leftOut = [...this.leftOut.filter((path) => !scope.has(path)), ...found.leftOut];

    const changes = new Map(differences(had, found.files).map((path) => [path, found.files.get(path)]));
    const added = [...changes].filter(
      (change): change is [RawPath, TreeEntry] => !!change[1] && change[1].mode !== had.get(change[0])?.mode,
    );
    // Git refuses ".gitmodules" as a link, and keeps the file that had the name.
    for (const path of await refusedNames(store, added, signal)) {
      changes.delete(path);
      found.omitted.push({ path, reason: 'bad_name' });
    }
    const next = work.with(changes, store.objects);
    const omitted = listed(found.omitted.map(unrecordedOf));
    const isOwn = (item: Unrecorded): boolean => before.omitted.some((own) => isDeepStrictEqual(own, item));
    const earlier = previous?.unrecorded?.filter((item) => !isOwn(item) && !isGitState(item)) ?? [];
    const lost = await stillLost(earlier, { changed: [...changes.keys()], unrecorded: omitted, rules }, signal);
    const unrecorded = listed([...omitted, ...lost, ...unfinishedIn(repo)]);

    const leftOut = this.leftOutFiles
      .filter((path) => !path.endsWith('.pyc'))
      .sort()
      .slice(0, LISTED_LEFT_OUT);

    const isNew =
      next.id !== work.id ||
      !isDeepStrictEqual([unrecorded, leftOut], [previous?.unrecorded ?? [], previous?.left_out ?? []]);
    const saved = isNew ? await store.saveTree(next, previous, signal) : null;
    next.adopt();
    if (this.content) this.content = { ...before, omitted, isWhole: omitted.length === 0 };
    return (
      saved && {
        ...saved,
        ...(unrecorded.length > 0 && { unrecorded }),
        ...(leftOut.length > 0 && { left_out: leftOut }),
      }
    );
  }

  /** The files at or below these new paths that `git add` would take, and that were written since `sinceMs`. */
  async unignoredIn(paths: readonly RawPath[], sinceMs: number, signal: AbortSignal): Promise<string[]> {
    if (paths.length === 0) return [];
    const repo = new LiveFolder(this.repo);
    using opener = new PermissionOpener(repo);
    const { entries, layout } = this.current.laid;
    const { files } = await scan(
      {
        ...{ repo, opener, rules: new IgnoreRules(this.store, repo, this.matches), scope: new Scope(new Set(paths)) },
        ...{ base: entries, isOutput: isOutputIn(layout), isPristine: () => true, skipped: new Set(), onFolder() {} },
      },
      signal,
    );
    return [...files].flatMap(([path, { ctimeMs }]) => (ctimeMs >= sinceMs ? toText(path) : [])).sort();
  }

  private async scopeFor({ isWhole, laid }: Content, options: SnapshotOptions, repo: LiveFolder): Promise<Scope> {
    const { written, isThorough, paths } = options;
    if (paths) return new Scope(new Set(paths));
    const path = written === undefined || /^\.\.(\/|$)/.test(written) ? undefined : toRaw(written);
    if (path !== undefined) this.authored.add(path);
    // Unwatched, a file tool's path is all that is known to have changed, unless a link led elsewhere.
    const own = path !== undefined && repo.find(path)?.isFile() ? [path] : undefined;
    if (own && isWhole && !this.watcher?.isWatching) return scopeOf(own, laid.submodules);
    const heard = await this.watcher?.take();
    return heard && isWhole && !isThorough ? scopeOf([...heard, ...(own ?? [])], laid.submodules) : WHOLE;
  }

  private async fill(
    { tree, entries, layout }: Laid,
    signal: AbortSignal,
    { onlyTracked = false } = {},
  ): Promise<void> {
    const checkOut = async (paths: RawPath[]): Promise<void> => {
      await this.store.draft.checkOut(tree, { folder: this.repo, paths }, signal);
      await this.store.forms.smudge(entries, this.repo, paths, signal);
    };
    await fill({ folder: this.folder, layout, seals: this.seals, signal, checkOut, onlyTracked });
    await this.now();
  }

  private get current(): Content {
    if (!this.content) throw new Error('The checkout was used before it was reset.');
    return this.content;
  }

  private get work(): WorkTree {
    const { current } = this;
    return (current.work ??= new WorkTree(current.laid.tree, current.laid.entries, this.store.baseEntries));
  }

  /** Turns a failure that set-up's files caused into advice. */
  private explained(error: unknown): unknown {
    const { code, path = '' } = error as NodeJS.ErrnoException;
    const shown = path.slice(this.repo.length + 1, this.repo.length + 200) || '.';
    if (code === 'ENAMETOOLONG') return new SnapshotProblem(`a path is too long: ${shown}... Shorten or remove it.`);
    if (code === 'EACCES' && path.startsWith(this.repo)) {
      return new SnapshotProblem(`${shown} cannot be read. Make it readable with chmod, or remove it.`);
    }
    return error;
  }
}
