import { mkdir, rm } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import AsyncLock from 'async-lock';
import { GitError, type Git } from './git';
import { fromNulList, nulList, type RawPath, type TreeEntries } from './tree';

const WORKERS = Math.min(availableParallelism(), 8);

/** An index file that knows which tree it holds, which saves reading that tree for each tool call. */
export class GitIndex {
  private readonly git: Git;
  private tree: string | undefined;
  private readonly lock = new AsyncLock({ maxPending: Infinity });

  constructor(
    git: Git,
    private readonly file: string,
  ) {
    this.git = git.with({ env: { GIT_INDEX_FILE: file } });
  }

  /** Several callers may ask for the same tree at once. */
  hold(tree: string, signal: AbortSignal): Promise<void> {
    return this.lock.acquire(this.file, async () => {
      // An aborted job may have left the lock.
      await rm(`${this.file}.lock`, { force: true });
      if (this.tree === tree) return;
      this.tree = undefined;
      await this.git.bytes(['read-tree', '--reset', '-i', tree], { signal });
      this.tree = tree;
    });
  }

  /** Writes the tree's files, or only `paths`, into a folder that lacks them. */
  async checkOut(
    tree: string,
    { folder, paths }: { folder: string; paths?: RawPath[] },
    signal: AbortSignal,
  ): Promise<void> {
    await this.hold(tree, signal);
    // In the folder itself, git would obey a .gitattributes that sandboxed code left there.
    const cwd = `${this.file}.empty`;
    await mkdir(cwd, { recursive: true });
    const which = paths ? ['-z', '--stdin'] : ['--all'];
    const args = ['-c', `checkout.workers=${WORKERS}`, 'checkout-index', `--prefix=${folder}/`, ...which];
    await this.git.bytes(args, { cwd, input: paths && nulList(paths), signal });
  }

  /** Writes the tree that is `tree` with the `changed` paths as in `files`, but for those whose names git refuses. */
  async derive(
    tree: string,
    files: TreeEntries,
    changed: RawPath[],
    signal: AbortSignal,
  ): Promise<{ tree: string; refused: RawPath[] }> {
    await this.hold(tree, signal);
    this.tree = undefined;
    const removals = changed.filter((path) => !files.has(path)).map((path) => `0 ${'0'.repeat(tree.length)}\t${path}`);
    const updates = changed.flatMap((path) => {
      const entry = files.get(path);
      return entry ? [`${entry.mode} ${entry.id}\t${path}`] : [];
    });
    const input = nulList([...removals, ...updates]);
    const { code, stderr } = await this.git.attempt(['update-index', '-z', '--index-info'], { input, signal });
    if (code !== 0) throw new GitError('update-index', stderr);
    // Its warnings do not quote the names, so the index is asked.
    const held = stderr ? new Set(fromNulList(await this.git.bytes(['ls-files', '-z'], { signal }))) : undefined;
    const refused = held ? changed.filter((path) => files.has(path) && !held.has(path)) : [];
    this.tree = await this.git.text(['write-tree'], { signal });
    return { tree: this.tree, refused };
  }
}
