import { appendFile, cp, mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Unrecorded } from '@zombie/contracts';
import { AUTHOR } from './author';
import type { Folder } from './disk';
import { addLfsFilter } from './lfs-filter';
import type { GitStore } from './store';
import { MISSING_CONFIG } from './submodules';

// A .git folder in a checkout, for sandboxed code to write. The host makes it before any such code runs, and from then
// on only asks whether a few names exist.

/** While one of these exists, the files may not be all of the agent's work. */
const UNFINISHED = [
  { sign: '.git/logs/refs/stash', path: '.git/refs/stash', reason: 'stash' },
  { sign: '.git/BISECT_START', path: '.git/BISECT_START', reason: 'bisect' },
  { sign: '.git/rebase-merge', path: '.git/rebase-merge', reason: 'rebase' },
  { sign: '.git/rebase-apply', path: '.git/rebase-apply', reason: 'rebase' },
] as const;

export const unfinishedIn = (repo: Folder): Unrecorded[] =>
  UNFINISHED.flatMap(({ sign, path, reason }) => (repo.find(sign) ? [{ path, reason }] : []));

/** It borrows the store's objects, so it takes no room for the history. */
export async function copyGitFolder(store: GitStore, copy: string, { isForSetup = false } = {}): Promise<void> {
  const objects = join(store.gitDir, 'objects');
  const filter = (path: string): boolean =>
    path !== objects && path !== store.lfs.folder && !(isForSetup && basename(path) === MISSING_CONFIG);
  await cp(store.gitDir, copy, { recursive: true, filter });
  for (const folder of ['hooks', 'objects/info']) await mkdir(join(copy, folder), { recursive: true });
  await writeFile(join(copy, 'objects/info/alternates'), `${objects}\n`);
  await addLfsFilter(copy);
}

/** Makes a copy look like a clone in which a branch for the work has just been checked out. */
export async function asClone({ base, branch = 'main' }: GitStore, copy: string): Promise<void> {
  const work = /^work(\/|$)/.test(branch) ? 'agent' : 'work';
  const files = {
    [`refs/heads/${branch}`]: base.commit,
    [`refs/remotes/origin/${branch}`]: base.commit,
    'refs/remotes/origin/HEAD': `ref: refs/remotes/origin/${branch}`,
    [`refs/heads/${work}`]: base.commit,
    HEAD: `ref: refs/heads/${work}`,
  };
  for (const [name, text] of Object.entries(files)) {
    await mkdir(dirname(join(copy, name)), { recursive: true });
    await writeFile(join(copy, name), `${text}\n`);
  }
  const { name, email } = AUTHOR;
  const settings = `[user]\n\tname = ${name}\n\temail = ${email}\n[core]\n\teditor = true\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n`;
  await appendFile(join(copy, 'config'), settings);
}
