import { ensureProgram } from '@zombie/embedded';
import { checkSandbox, localSandbox, type Sandbox } from '@zombie/sandbox';
import { note } from '../display/output';
import type { Settings } from '../settings';

/** Rejects with the fix if no sandbox can start here. */
export async function openSandbox({ env, home }: Settings): Promise<Sandbox> {
  const sandbox = localSandbox({ program: await ensureProgram('bwrap', env, note), hostEnv: env, hidden: [home] });
  const problem = await checkSandbox(sandbox);
  if (problem) throw new Error(problem);
  return sandbox;
}

/** Opens it on first use, and again after a failure, so that a server need not restart once the machine is mended. */
export function lazySandbox(settings: Settings): () => Promise<Sandbox> {
  let opened: Promise<Sandbox> | undefined;
  return () =>
    (opened ??= openSandbox(settings).catch((error: unknown) => {
      opened = undefined;
      throw error;
    }));
}
