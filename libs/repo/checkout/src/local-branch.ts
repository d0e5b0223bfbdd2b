import { BadInput } from '@zombie/contracts';
import { allDone } from './all-done';
import type { Git } from './git';
import { addHead } from './head-objects';
import { addLfsObjects, type Download } from './lfs-delivery';
import { commitAt, offlineGitIn } from './local';
import { readPack } from './pack-file';

export interface LocalBranch {
  branch: string;
  commit: string;
  packFile: string;
  /** For a resumed run's commit: the pack of the branch's head that it follows. */
  headFile?: string;
  /** Fetches the commit's LFS objects, and the head's history. */
  download: Download;
}

const contains = async (git: Git, newer: string, older: string): Promise<boolean> =>
  (await git.attempt(['merge-base', '--is-ancestor', older, newer])).code === 0;

/** The working tree that has the branch checked out, if one has. */
async function checkedOutIn(repo: string, branch: string): Promise<string | undefined> {
  return (
    (await offlineGitIn(repo).text(['for-each-ref', '--format=%(worktreepath)', `refs/heads/${branch}`])) || undefined
  );
}

/** A branch that has the commit is success. Only a resumed run moves its branch, and only forwards. */
export async function createBranch(
  repo: string,
  { branch, commit, packFile, headFile, download }: LocalBranch,
): Promise<void> {
  const git = offlineGitIn(repo);
  const [ref, short] = [`refs/heads/${branch}`, commit.slice(0, 12)];
  const [format, at] = await allDone([git.attempt(['check-ref-format', ref]), commitAt(git, ref)]);
  if (branch.startsWith('-') || format.code !== 0) {
    throw new BadInput(`${JSON.stringify(branch)} is not a valid branch name.`);
  }
  if (at && (await contains(git, at, commit))) return;
  if (at && !headFile) {
    throw new Error(
      `The branch ${branch} already exists in ${repo}, at ${at.slice(0, 12)}, and was left as it is. Rename it to get the run's commit ${short} under that name.`,
    );
  }

  if (headFile) await addHead(git, headFile, download);
  const { base, lfs } = await readPack(git, packFile, 'delivery');
  if (lfs) await addLfsObjects(git, lfs, download);
  if ((await git.attempt(['rev-list', '--quiet', '--objects', commit, '--not', '--all', '--'])).code !== 0) {
    throw new Error(`The repo at ${repo} lacks the run's base commit ${base}. Fetch it, then try again.`);
  }
  if (at && !(await contains(git, commit, at))) {
    throw new Error(`The branch ${branch} has moved since, and was left as it is. On it, run: git merge ${short}`);
  }
  const folder = at && (await checkedOutIn(repo, branch));
  if (folder) {
    throw new Error(
      `${branch} is checked out in ${folder}, and was left as it is. There, run: git merge --ff-only ${short}`,
    );
  }
  // The old value makes git refuse a branch that has appeared or moved since.
  const moved = await git.attempt(['update-ref', '--no-deref', '-m', 'zombiectl: delivered', ref, commit, at ?? '']);
  if (moved.code !== 0 && (await commitAt(git, ref)) !== commit) {
    throw new Error(`The branch ${branch} could not be created in ${repo}: ${moved.stderr}`);
  }
}
