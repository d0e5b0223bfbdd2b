import { BadInput } from '@zombie/contracts';
import { writeBasePack } from './base-pack';
import { Git, userEnv, type GitResult } from './git';
import { hideUser, PROTOCOLS, remoteProblem } from './remote-url';

export type Access = { hostEnv: NodeJS.ProcessEnv; signal: AbortSignal };

const FETCH_DEPTH = 250;
const MINUTES = 15;
const FETCHED = 'refs/zombie/base';

/** Uses the host's git config, SSH keys and proxy, and never asks a question. */
async function reach(gitDir: string, args: string[], { hostEnv, signal }: Access): Promise<GitResult> {
  const timeout = AbortSignal.timeout(MINUTES * 60_000);
  const git = new Git({
    cwd: gitDir,
    unattended: true,
    signal: AbortSignal.any([signal, timeout]),
    env: {
      GIT_HTTP_LOW_SPEED_LIMIT: '1',
      GIT_HTTP_LOW_SPEED_TIME: '120',
      ...userEnv(hostEnv),
      GIT_DIR: gitDir,
      GIT_ALLOW_PROTOCOL: PROTOCOLS.join(':'),
      GIT_TERMINAL_PROMPT: '0',
      GIT_ASKPASS: '',
      GCM_INTERACTIVE: 'never',
      SSH_ASKPASS_REQUIRE: 'never',
    },
  });
  try {
    return await git.attempt(args);
  } catch (error) {
    if (signal.aborted || !timeout.aborted) throw error;
    return { code: null, stdout: Buffer.alloc(0), stderr: `It did not finish in ${MINUTES} minutes.` };
  }
}

/** Writes the base pack of a remote's ref to `file`, using the empty folder `scratch`. */
export async function fetchBase(
  { url, ref = 'HEAD' }: { url: string; ref?: string },
  { scratch, file }: { scratch: string; file: string },
  access: Access,
): Promise<{ commit: string; tree: string }> {
  const problem = remoteProblem(url);
  if (problem) throw new BadInput(problem);
  const git = new Git({ cwd: scratch, env: { PATH: access.hostEnv.PATH, GIT_DIR: scratch }, signal: access.signal });
  const unknownRef = new BadInput(
    `${JSON.stringify(ref)} names no commit in ${url}. Give --base a branch, a tag or a full commit id.`,
  );
  if (/^-|\0/.test(ref) || (await git.attempt(['check-ref-format', '--allow-onelevel', ref])).code !== 0) {
    throw unknownRef;
  }

  const fetch = async (format: string, flags: string[]): Promise<GitResult> => {
    const gitDir = `${scratch}/${format}`;
    await git.bytes(['init', '--quiet', '--bare', '--template=', `--object-format=${format}`], {
      env: { GIT_DIR: gitDir },
    });
    const args = ['fetch', '--quiet', '--no-recurse-submodules', '--update-shallow', ...flags];
    return reach(gitDir, [...args, '--', url, `+${ref}:${FETCHED}`], access);
  };
  const depth = [`--depth=${FETCH_DEPTH}`];
  let format = /^[0-9a-f]{64}$/.test(ref) ? 'sha256' : 'sha1';
  let fetched = await fetch(format, depth);
  if (fetched.stderr.includes('mismatched algorithms')) fetched = await fetch((format = 'sha256'), depth);
  if (fetched.stderr.includes('does not support shallow')) fetched = await fetch(format, []);
  if (/couldn't find remote ref|not our ref|unadvertised object/.test(fetched.stderr)) throw unknownRef;
  if (fetched.code !== 0) {
    throw new BadInput(
      `${url} could not be fetched. Check the URL, and that git on the gate-runner's machine reaches it without a prompt.\n${hideUser(fetched.stderr)}`,
    );
  }

  const clone = git.with({ env: { GIT_DIR: `${scratch}/${format}` } });
  const ids = await clone.attempt(['rev-parse', `${FETCHED}^{commit}`, `${FETCHED}^{tree}`]);
  if (ids.code !== 0) throw unknownRef;
  const [commit = '', tree = ''] = ids.stdout.toString().split('\n');
  await writeBasePack(clone, commit, file);
  return { commit, tree };
}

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
