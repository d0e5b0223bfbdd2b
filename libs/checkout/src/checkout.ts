import type { Stats } from 'node:fs';
import { cp, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Snapshot } from '@zombie/contracts';
import { Folder, nextTick, sameStamp, stampOf } from './disk';
import { fill, type Seals } from './fill';
import { IgnoreRules } from './ignore';
import { captureLayer, markUnread } from './layer';
import { HOME, isTracked, layOut, outputRoots, REPO, type Layer, type Layout } from './layout';
import { PackTooLarge } from './pack-file';
import { storeFiles } from './record';
import { scan } from './scan';
import { SnapshotProblem } from './snapshot-problem';
import type { Store } from './store';
import { bytesOf, differences, MODE, nulList, parentOf, toRaw, toText, withoutFolders } from './tree';
import type { Entries, Entry, RawPath } from './tree';

type Content = { tree: string; files: Entries; layer: Layer; layout: Layout; outputs: ReadonlySet<RawPath> };

/** A repo folder and a home folder for sandboxed code to write. No such code may run during a method. */
export class Checkout {
  readonly repo: string;
  readonly home: string;
  private readonly folder: Folder;
  private readonly seals: Seals = new Map();
  private content: Content | undefined;
  private leftOut: RawPath[] = [];

  constructor(
    private readonly store: Store,
    path: string,
  ) {
    this.folder = new Folder(path);
    this.repo = join(path, REPO);
    this.home = join(path, HOME);
  }

  /** Whether this is the tree that was last laid out or recorded here. */
  isAt(tree: string, layer: Layer): boolean {
    return this.content?.tree === tree && this.content.layer === layer;
  }

  /** Whether the last snapshot has a regular file at this path. */
  holds(path: string): boolean {
    const mode = this.current.files.get(toRaw(path))?.mode;
    return mode === MODE.file || mode === MODE.executable;
  }

  /** The files that the last snapshot left out as a compiler's or set-up's output, although they are new or changed. */
  get leftOutFiles(): string[] {
    return this.leftOut.map(toText);
  }

  /** For when the folder may hold half of a command's work. */
  distrust(): void {
    this.content = undefined;
  }

  /** Leaves exactly `tree` on top of `layer`. */
  async reset(tree: string, layer: Layer, signal: AbortSignal): Promise<void> {
    this.content = undefined;
    const entries = await this.store.entries(tree, signal);
    const layout = layOut(tree, entries, layer);
    const git = this.store.git(signal).with({ cwd: this.repo });
    await this.store.index.hold(tree, signal);
    await fill({
      folder: this.folder,
      layout,
      seals: this.seals,
      signal,
      checkOut: async (paths) => void (await git.bytes(['checkout-index', '-z', '--stdin'], { input: nulList(paths) })),
    });
    // Without file times in the index, "git diff-index" in the sandbox takes every file for changed.
    // The folder holds only what the host just put there, so git may look at it.
    await git.bytes(['update-index', '-q', '--ignore-submodules', '--refresh']);
    await nextTick(join(this.folder.path, 'clock'));
    this.content = { tree, files: withoutFolders(entries), layer, layout, outputs: new Set(outputRoots(layout)) };
  }

  /** Readies the store's git folder for a sandbox on this checkout, with `head` checked out. */
  async present(head: { commit: string; tree: string }, signal: AbortSignal): Promise<void> {
    const patterns = [...this.current.outputs]
      .filter((path) => !/[\r\n]/.test(path))
      .map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&')}\n`);
    await writeFile(join(this.store.gitDir, 'info/exclude'), bytesOf(patterns.join('')));
    await writeFile(join(this.store.gitDir, 'HEAD'), `${head.commit}\n`);
    await this.store.index.hold(head.tree, signal);
  }

  /** Readies a presented checkout for set-up. It gets a .git folder to write, as for hooks, which the host never reads. */
  async openForSetup(signal: AbortSignal): Promise<void> {
    await markUnread(this.folder, this.current.layout, signal);
    const [objects, copy] = [join(this.store.gitDir, 'objects'), join(this.repo, '.git')];
    await cp(this.store.gitDir, copy, { recursive: true, filter: (path) => path !== objects });
    for (const folder of ['hooks', 'objects/info']) await mkdir(join(copy, folder), { recursive: true });
    await writeFile(join(copy, 'objects/info/alternates'), `${objects}\n`);
  }

  /** What was added since the reset, as a layer. This checkout then holds its pristine copy, and must stay unused. */
  async freeze(signal: AbortSignal): Promise<Layer> {
    try {
      return await captureLayer(this.folder, this.current.layout, signal);
    } catch (error) {
      throw this.explained(error);
    }
  }

  /** Records the working files, or gives null when they are still `previous`. SnapshotProblem when they cannot be. */
  async snapshot(previous: Snapshot | null, signal: AbortSignal): Promise<Snapshot | null> {
    const before = this.current;
    try {
      const files = await this.workingFiles(signal);
      const changed = differences(before.files, files);
      if (changed.length === 0) return null;
      const tree = await this.store.draft.derive(before.tree, files, changed, signal);
      const snapshot = await this.store.save(tree, files, previous, signal);
      this.content = { ...before, tree, files };
      return snapshot;
    } catch (error) {
      throw this.explained(error);
    }
  }

  private get current(): Content {
    if (!this.content) throw new Error('The checkout was used before it was reset.');
    return this.content;
  }

  private async workingFiles(signal: AbortSignal): Promise<Entries> {
    const { store, seals } = this;
    const repo = new Folder(this.repo);
    const { layout } = this.current;
    const isOutput = (path: RawPath): boolean => {
      const item = layout.get(`${REPO}/${path}`);
      return item !== undefined && !isTracked(item);
    };
    const isPristine = (path: RawPath, stats: Stats): boolean => {
      const seal = seals.get(`${REPO}/${path}`);
      return seal !== undefined && !isTracked(seal.item) && sameStamp(seal.stamp, stats);
    };
    // What `present` hides from git in the sandbox would also hide the agent's files in a folder that set-up made.
    await writeFile(join(store.gitDir, 'info/exclude'), '');
    const { files: found, leftOut } = await store.withScratch((scratch) => {
      const rules = new IgnoreRules(store.git(signal), repo, scratch);
      return scan({ repo, base: store.baseEntries, isOutput, isPristine, rules }, signal);
    });
    this.leftOut = leftOut;

    const files = new Map<RawPath, Entry>();
    const unknown: [RawPath, Stats][] = [];
    for (const [path, stats] of found) {
      const seal = seals.get(`${REPO}/${path}`);
      if (seal && sameStamp(seal.stamp, stats) && isTracked(seal.item)) files.set(path, seal.item.entry);
      else unknown.push([path, stats]);
    }
    const stored = await storeFiles(store, repo, unknown, signal);
    for (const [index, [path, stats]] of unknown.entries()) {
      const entry = stored[index] as Entry;
      files.set(path, entry);
      seals.set(`${REPO}/${path}`, { item: { kind: 'file', entry, mtimeMs: stats.mtimeMs }, stamp: stampOf(stats) });
    }
    if (unknown.length > 0) await nextTick(join(this.folder.path, 'clock'));

    const isDisplaced = (path: RawPath): boolean => path !== '' && (found.has(path) || isDisplaced(parentOf(path)));
    for (const [path, entry] of store.baseEntries) {
      if (entry.mode === MODE.submodule && !isDisplaced(path)) files.set(path, entry);
    }
    return files;
  }

  /** Turns a failure that the working files caused into advice. */
  private explained(error: unknown): unknown {
    if (error instanceof PackTooLarge) return new SnapshotProblem(error.message);
    const { code, path = '' } = error as NodeJS.ErrnoException;
    const shown = path.slice(this.repo.length + 1, this.repo.length + 200) || '.';
    if (code === 'ENAMETOOLONG') return new SnapshotProblem(`a path is too long: ${shown}... Shorten or remove it.`);
    if (code === 'EACCES' && path.startsWith(this.repo)) {
      return new SnapshotProblem(`${shown} cannot be read. Make it readable with chmod, or remove it.`);
    }
    return error;
  }
}
