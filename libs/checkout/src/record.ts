import { accessSync, constants, mkdirSync, readlinkSync, writeFileSync, type Stats } from 'node:fs';
import { limits } from '@zombie/contracts';
import { Folder, paced } from './disk';
import { GitError } from './git';
import { SnapshotProblem } from './ignore';
import type { Store } from './store';
import { MODE, nulList, toText, type Entries, type Entry, type RawPath } from './tree';

/** Writes files into the store exactly as they are on disk, and gives their entries in the same order. */
export async function storeFiles(
  store: Store,
  repo: Folder,
  files: [RawPath, Stats][],
  signal: AbortSignal,
): Promise<Entry[]> {
  if (files.length === 0) return [];
  if (files.reduce((bytes, [, stats]) => bytes + stats.size, 0) > limits.packBytes) {
    const [largest] = files.reduce((a, b) => (b[1].size > a[1].size ? b : a));
    throw new SnapshotProblem(
      `the changed files are over the limit of ${limits.packBytes / 2 ** 20} MiB. Remove the large ones, or add them to .gitignore. The largest is ${toText(largest)}.`,
    );
  }
  return store.withScratch(async (scratch) => {
    const targets = new Folder(scratch);
    const sources: RawPath[] = [];
    await paced(files, signal, ([path, stats]) => {
      if (!stats.isSymbolicLink()) {
        accessSync(repo.at(path), constants.R_OK);
        sources.push(repo.raw(path));
        return;
      }
      // hash-object would follow the link, so it gets a file that holds the link's text.
      mkdirSync(scratch, { recursive: true });
      const name = String(sources.length);
      writeFileSync(targets.at(name), readlinkSync(repo.at(path), 'buffer'));
      sources.push(targets.raw(name));
    });
    const ids = await store.git(signal).lines(['hash-object', '-w', '--no-filters', '--stdin-paths'], {
      input: sources.map((source) => `${quoted(source)}\n`).join(''),
    });
    return files.map(([, stats], index) => ({ mode: modeOf(stats), id: ids[index] ?? '' }));
  });
}

const modeOf = (stats: Stats): string =>
  stats.isSymbolicLink() ? MODE.link : stats.mode & 0o100 ? MODE.executable : MODE.file;

const quoted = (path: RawPath): string =>
  `"${path.replace(/[^\w/. -]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;

/** The tree that is `tree` with the `changed` paths as in `files`. */
export function writeTree(
  store: Store,
  { tree, files, changed }: { tree: string; files: Entries; changed: RawPath[] },
  signal: AbortSignal,
): Promise<string> {
  return store.withScratch(async (index) => {
    const git = store.git(signal).with({ env: { GIT_INDEX_FILE: index } });
    const removals = changed.filter((path) => !files.has(path)).map((path) => `0 ${'0'.repeat(tree.length)}\t${path}`);
    const updates = changed.flatMap((path) => {
      const entry = files.get(path);
      return entry ? [`${entry.mode} ${entry.id}\t${path}`] : [];
    });
    await git.bytes(['read-tree', tree]);
    const { code, stderr } = await git.attempt(['update-index', '-z', '--index-info'], {
      input: nulList([...removals, ...updates]),
    });
    if (code !== 0) throw new GitError('update-index', stderr);
    const refused = /^Ignoring path (.*)/m.exec(stderr)?.[1];
    if (refused) throw new SnapshotProblem(`git does not allow the path ${refused}. Rename or remove it.`);
    return git.text(['write-tree']);
  });
}
