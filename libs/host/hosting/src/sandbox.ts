import { messageOf } from '@zombie/contracts';
import { ensureProgram } from '@zombie/embedded';
import { checkSandbox, dockerSandbox, examineDocker, localSandbox, type Sandbox } from '@zombie/sandbox';
import { note } from '@zombie/terminal';
import type { Settings } from './settings';

/** A cloud's keys for a model may lie where a sandbox can read, such as under /usr/local. */
const KEY_FILES = ['GOOGLE_APPLICATION_CREDENTIALS', 'AWS_SHARED_CREDENTIALS_FILE', 'AWS_WEB_IDENTITY_TOKEN_FILE'];

/** `hasRun` is false if a command would first have to pull an image. */
type Examined = { summary: string; warnings: string[]; hasRun: boolean };

interface Opened {
  sandbox: Sandbox;
  examine(): Promise<Examined>;
}

async function openLocal({ env, home }: Settings): Promise<Opened> {
  if (process.platform !== 'linux') throw new Error('The local sandbox runs only on Linux.');
  const program = await ensureProgram('bwrap', env, note);
  const sandbox = localSandbox({
    program,
    hostEnv: env,
    hidden: [home, ...KEY_FILES.flatMap((name) => env[name] || [])],
    isChosen: Boolean(env.ZOMBIE_SANDBOX?.trim()),
  });
  const problem = await checkSandbox(sandbox);
  if (problem) throw new Error(problem);
  return {
    sandbox,
    examine: () => Promise.resolve({ summary: 'bubblewrap runs a command', warnings: [], hasRun: true }),
  };
}

async function openDocker({ env, home }: Settings): Promise<Opened> {
  const sandbox = dockerSandbox({ hostEnv: env, dataFolder: home, say: note });
  const engine = await sandbox.open();
  return { sandbox, examine: () => examineDocker(sandbox, engine, home) };
}

const WAY_OUT = {
  local: 'Or use the Docker sandbox: set ZOMBIE_SANDBOX=docker.',
  docker: 'Or, on Linux, use the local sandbox, which needs no engine: set ZOMBIE_SANDBOX=local.',
};

async function withOpened<T>(settings: Settings, use: (opened: Opened) => T | Promise<T>): Promise<T> {
  try {
    return await use(await (settings.sandbox === 'docker' ? openDocker : openLocal)(settings));
  } catch (cause) {
    throw new Error(`${messageOf(cause)}\n${WAY_OUT[settings.sandbox]}`, { cause });
  }
}

/** Rejects with the fix if the chosen sandbox cannot start here. */
export const openSandbox = (settings: Settings): Promise<Sandbox> => withOpened(settings, ({ sandbox }) => sandbox);

export const examineSandbox = (settings: Settings): Promise<Examined & { sandbox: Sandbox }> =>
  withOpened(settings, async (opened) => ({ ...(await opened.examine()), sandbox: opened.sandbox }));

/** Opens it on first use, and again after a failure, so that a server need not restart once the machine is mended. */
export function lazySandbox(settings: Settings): () => Promise<Sandbox> {
  let opened: Promise<Sandbox> | undefined;
  return () =>
    (opened ??= openSandbox(settings).catch((error: unknown) => {
      opened = undefined;
      throw error;
    }));
}
