import { createHash } from 'node:crypto';
import { appendFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isAttributeFile } from './attributes';
import { Folder, paced, removeFolder } from './disk';
import { GitError, type Git } from './git';
import { createGitFolder } from './git-folder';
import { GitIndex } from './git-index';
import { indexFile } from './index-file';
import { NO_LAYER, REPO, type Layer, type SetupOutput } from './layout';
import type { Submodule } from './pack-file';
import { bytesOf, listTree, parentOf, toText, type RawPath } from './tree';

/** Settings that make git pass over the missing submodules. Set-up has the network, so it goes without them. */
export const MISSING_CONFIG = 'missing-submodules';

const keyOf = (path: RawPath, commit: string): string =>
  createHash('sha256').update(`${commit} ${path}`).digest('hex').slice(0, 16);

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

/** All that "git submodule update --init" would write, so that it passes in a read-only git folder. */
const registration = ({ name, url, state }: Submodule): string =>
  `[submodule ${quoted(name)}]\n\tactive = true\n\turl = ${quoted(url)}\n\tupdate = ${state === 'packed' ? 'checkout' : 'none'}\n`;

export const whyMissing = ({ path, reason }: Submodule): string =>
  `The submodule ${toText(path)} is left empty: ${reason?.replace(/\.$/, '')}. If the build needs it, correct its URL or the login, or run from a clone after "git submodule update --init --recursive".`;

export const missingIn = (submodules: Submodule[]): Submodule[] =>
  submodules.flatMap((submodule) => (submodule.state === 'missing' ? [submodule] : missingIn(submodule.nested)));

/**
 * A store's submodules: a pristine copy of each one's files, and a git folder that borrows the store's objects. A
 * checkout gets the files as it gets set-up's output, so they are in no snapshot.
 */
export class Submodules {
  private readonly files = new Map<string, ReadonlyMap<RawPath, SetupOutput>>();
  private missing: Submodule[] = [];
  private readonly usingLfs = new Set<RawPath>();

  constructor(
    private readonly folder: string,
    private readonly gitDir: string,
  ) {}

  /** What goes into the folder of a submodule at this commit, nested ones included, parents first. */
  filesOf(path: RawPath, commit: string): ReadonlyMap<RawPath, SetupOutput> | undefined {
    return this.files.get(keyOf(path, commit));
  }

  /** Why some submodules are empty on this layer, or lack content. Set-up may have fetched them by its own means. */
  notes({ outputs }: Layer): string[] {
    const pointers = [...this.usingLfs].map((path) => `Git LFS files in the submodule ${toText(path)} stay pointers.`);
    if (this.missing.length === 0) return pointers;
    const filled = new Set([...outputs.keys()].map(parentOf));
    return [...this.missing.filter(({ path }) => !filled.has(`${REPO}/${path}`)).map(whyMissing), ...pointers];
  }

  /** Takes in the submodules of a pack whose objects `git` has. */
  async add(git: Git, submodules: Submodule[], signal: AbortSignal, parentDir: string = this.gitDir): Promise<void> {
    if (submodules.length === 0) return;
    for (const submodule of submodules.filter(({ state }) => state === 'packed')) {
      await this.unpack(git, submodule, signal).catch((error: unknown) => {
        if (!(error instanceof GitError)) throw error;
        Object.assign(submodule, { state: 'missing', reason: `it cannot be checked out (${error.reason})` });
      });
    }
    const settings = (isMissing: boolean): Buffer =>
      bytesOf(
        submodules.flatMap((one) => ((one.state === 'missing') === isMissing ? [registration(one)] : [])).join(''),
      );
    await writeFile(join(parentDir, MISSING_CONFIG), settings(true));
    await appendFile(join(parentDir, 'config'), settings(false));
    await appendFile(join(parentDir, 'config'), `[include]\n\tpath = ${MISSING_CONFIG}\n`);
    if (parentDir === this.gitDir) this.missing = missingIn(submodules);
  }

  private async unpack(git: Git, { path, url, commit, nested }: Submodule, signal: AbortSignal): Promise<void> {
    const key = keyOf(path, commit);
    if (this.files.has(key)) return;
    const [copy, gitDir] = [new Folder(join(this.folder, key)), join(this.gitDir, 'modules', key)];
    await removeFolder(copy.path);
    await mkdir(copy.path, { recursive: true });
    const index = new GitIndex(git, `${copy.path}.index`);
    await index.checkOut(commit, { folder: copy.path }, signal);
    await writeFile(copy.at('.git'), `gitdir: ${'../'.repeat(path.split('/').length)}.git/modules/${key}\n`);
    const files = await outputsIn(copy, `${REPO}/${path}`, signal);

    for (const [at, { kind, source }] of files) {
      if (kind === 'file' && isAttributeFile(at) && (await readFile(bytesOf(source))).includes('filter=lfs'))
        this.usingLfs.add(path);
    }

    await createGitFolder(gitDir, commit);
    await writeFile(join(gitDir, 'objects/info/alternates'), '../../../objects\n');
    await writeFile(join(gitDir, 'shallow'), `${commit}\n`);
    const fetched = ['+refs/heads/*:refs/remotes/origin/*', '+HEAD:refs/remotes/origin/HEAD'];
    const remote = `[remote "origin"]\n\turl = ${quoted(url)}\n${fetched.map((refs) => `\tfetch = ${refs}\n`).join('')}`;
    await appendFile(join(gitDir, 'config'), bytesOf(remote));
    const statOf = (name: RawPath): { mtimeMs: number; size: number } | undefined => {
      const file = files.get(`${REPO}/${path}/${name}`);
      return file && { mtimeMs: file.mtimeMs, size: file.bytes };
    };
    await writeFile(join(gitDir, 'index'), indexFile(commit, await listTree(git, commit), statOf));

    await this.add(git, nested, signal, gitDir);
    for (const inner of nested) this.filesOf(inner.path, inner.commit)?.forEach((file, at) => files.set(at, file));
    this.files.set(key, files);
  }
}

/** From the disk and not from the tree, which can name one path as both a link and a folder. */
async function outputsIn(copy: Folder, place: RawPath, signal: AbortSignal): Promise<Map<RawPath, SetupOutput>> {
  const outputs = new Map<RawPath, SetupOutput>();
  const queue = copy.names('');
  await paced(queue, signal, (path) => {
    const stats = copy.stat(path);
    const kind = stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'link' : 'file';
    const mode = stats.mode & 0o100 ? 0o755 : 0o644;
    outputs.set(`${place}/${path}`, {
      kind,
      source: copy.raw(path),
      mode,
      bytes: stats.size,
      mtimeMs: NO_LAYER.endedMs,
    });
    if (kind === 'folder') for (const name of copy.names(path)) queue.push(`${path}/${name}`);
  });
  return outputs;
}
