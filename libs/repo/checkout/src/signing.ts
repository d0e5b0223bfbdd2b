import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { BadInput, SIGNER_NAME } from '@zombie/contracts';
import { Git, userEnv } from './git';

// A signer is a git config file in the data folder, which says what key and program to sign with. Only someone with
// access to this machine can write one, so a request can choose among them and no more.

const SECONDS = 60;
/** What `zombiectl` names the signer that it makes of the user's own git settings. */
export const OWN_SIGNER = 'git-';
/** They would lead git to other settings, or a key's agent to a prompt that nobody answers. */
const UNWANTED = /^(GIT_CONFIG.*|GPG_TTY|DISPLAY|WAYLAND_DISPLAY)$/;
const UNSIGNED =
  'For unsigned commits, start a run with --no-sign, or with "sign: false" under the profile\'s repo.commit.';

/** `signers` is their folder. `hostEnv` leads to the machine's ssh-agent and GnuPG home. */
export type Signers = { signers?: string; hostEnv: NodeJS.ProcessEnv };
type CommitTree = { gitDir: string; args: string[]; input: string; env: NodeJS.ProcessEnv };

function whyAbsent(signer: string | undefined): string {
  if (!signer)
    return 'No key is named. Set repo.commit.signer in the profile, or run from a clone that has user.signingKey.';
  return signer.startsWith(OWN_SIGNER)
    ? "Your git settings ask for a signature, and the server is on another machine than your key. Give the server a key, and name that in the profile's repo.commit.signer."
    : `The gate-runner has no signer "${signer}". Put git's settings for signing in the file signers/${signer} in its data folder.`;
}

/** Runs "git commit-tree" with a signature, and gives the commit. BadInput if that cannot be done. */
export async function signedBy(
  { signers, hostEnv }: Signers,
  signer: string | undefined,
  { gitDir, args, input, env }: CommitTree,
  signal: AbortSignal,
): Promise<string> {
  const file = signers && signer && SIGNER_NAME.test(signer) ? join(signers, signer) : undefined;
  if (!file || !existsSync(file)) throw new BadInput(`The commit cannot be signed. ${whyAbsent(signer)} ${UNSIGNED}`);
  const own = Object.fromEntries(Object.entries(userEnv(hostEnv)).filter(([name]) => !UNWANTED.test(name)));
  const timeout = AbortSignal.timeout(SECONDS * 1000);
  const git = new Git({
    cwd: signers,
    unattended: true,
    signal: AbortSignal.any([signal, timeout]),
    env: {
      ...own,
      ...env,
      GIT_DIR: gitDir,
      GIT_CONFIG_GLOBAL: file,
      GIT_CONFIG_NOSYSTEM: '1',
      SSH_ASKPASS_REQUIRE: 'never',
    },
  });
  const { code, stdout, stderr } = await git.attempt([...args, '-S'], { input }).catch((error: unknown) => {
    if (signal.aborted || !timeout.aborted) throw error;
    return { code: null, stdout: '', stderr: `There was no signature after ${SECONDS} seconds.` };
  });
  if (code === 0) return stdout.toString().trim();
  // Git quotes user.signingKey, and the message goes into the log.
  const said = stderr.includes('PRIVATE KEY')
    ? "user.signingKey holds a private key. Give the key's path instead."
    : stderr;
  throw new BadInput(
    `The commit cannot be signed. The key must work with no prompt where the runtime runs: add it to ssh-agent, or unlock it in gpg-agent. ${UNSIGNED}\n${said}`,
  );
}
