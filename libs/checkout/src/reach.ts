import { Git, userEnv, type GitResult } from './git';
import { PROTOCOLS } from './remote-url';

export type Access = { hostEnv: NodeJS.ProcessEnv; signal: AbortSignal };

const MINUTES = 15;

/** Uses the host's git config, SSH keys and proxy, and never asks a question. */
export async function reach(gitDir: string, args: string[], { hostEnv, signal }: Access): Promise<GitResult> {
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
