import type { GitLogin } from '@zombie/contracts';
import { Git, userEnv, type GitResult } from './git';
import { loginAdvice, loginOptions } from './git-login';
import { PROTOCOLS } from './remote-url';

/** `login` goes to its own origin only, whichever URL git is given. */
export type GitAccess = { hostEnv: NodeJS.ProcessEnv; signal: AbortSignal; login?: GitLogin };

const MINUTES = 15;

/** Uses the host's git config, SSH keys and proxy, and never asks a question. */
export async function reach(
  gitDir: string,
  args: string[],
  { hostEnv, signal, login }: GitAccess,
  env: NodeJS.ProcessEnv = {},
): Promise<GitResult> {
  const timeout = AbortSignal.timeout(MINUTES * 60_000);
  const { settings = [], secret } = login ? loginOptions(login) : {};
  const git = new Git({
    secret,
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
      GIT_TRACE_REDACT: '1',
      GCM_INTERACTIVE: 'never',
      SSH_ASKPASS_REQUIRE: 'never',
      ...env,
    },
  });
  try {
    const result = await git.attempt([...settings.flatMap((setting) => ['-c', setting]), ...args]);
    const advice = loginAdvice(result.stderr, login);
    return advice ? { ...result, stderr: `${result.stderr}\n${advice}` } : result;
  } catch (error) {
    if (signal.aborted || !timeout.aborted) throw error;
    return { code: null, stdout: Buffer.alloc(0), stderr: `It did not finish in ${MINUTES} minutes.` };
  }
}
