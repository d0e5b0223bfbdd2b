import { reach, type Access } from './reach';
import { hideUser, remoteProblem } from './remote-url';

/** Never forces. Gives the reason when the remote does not take the commit. */
export async function pushCommit(
  gitDir: string,
  { url, branch, commit }: { url: string; branch: string; commit: string },
  access: Access,
): Promise<string | null> {
  const problem = remoteProblem(url) ?? (/[:\0]/.test(branch) ? 'The branch name is not valid.' : undefined);
  if (problem) return problem;
  const flags = ['--no-verify', '--no-follow-tags', '--no-signed', '--recurse-submodules=no'];
  const quiet = ['-c', 'advice.pushUpdateRejected=false'];
  const { code, stderr } = await reach(
    gitDir,
    [...quiet, 'push', ...flags, '--', url, `${commit}:refs/heads/${branch}`],
    access,
  );
  return code === 0 ? null : hideUser(`The branch ${branch} could not be pushed to ${url}.\n${stderr}`);
}
