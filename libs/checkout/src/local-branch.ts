import { BadInput } from '@zombie/contracts';
import { commitAt, gitIn } from './local';
import { readPack } from './pack-file';

/** A branch that is already at the commit is success. One that is elsewhere is never moved. */
export async function createBranch(
  repo: string,
  { branch, commit, packFile }: { branch: string; commit: string; packFile: string },
): Promise<void> {
  const git = gitIn(repo);
  const ref = `refs/heads/${branch}`;
  if (branch.startsWith('-') || (await git.attempt(['check-ref-format', ref])).code !== 0) {
    throw new BadInput(`${JSON.stringify(branch)} is not a valid branch name.`);
  }
  const isThere = async (): Promise<boolean> => {
    const at = await commitAt(git, ref);
    if (at === undefined || at === commit) return at === commit;
    throw new Error(
      `The branch ${branch} already exists in ${repo}, at ${at.slice(0, 12)}, and was left as it is. Rename it to get the run's commit ${commit.slice(0, 12)} under that name.`,
    );
  };
  if (await isThere()) return;

  const { base } = await readPack(git, packFile, 'delivery');
  if ((await git.attempt(['rev-list', '--quiet', '--objects', commit, `^${base}`, '--'])).code !== 0) {
    throw new Error(`The repo at ${repo} lacks the run's base commit ${base}. Fetch it, then try again.`);
  }
  // The empty old value makes git refuse a branch that has appeared since.
  const created = await git.attempt(['update-ref', '--no-deref', '-m', 'zombiectl: delivered', ref, commit, '']);
  if (created.code !== 0 && !(await isThere())) {
    throw new Error(`The branch ${branch} could not be created in ${repo}: ${created.stderr}`);
  }
}
