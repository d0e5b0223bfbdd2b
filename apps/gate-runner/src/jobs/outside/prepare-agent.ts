import type { JobInput, JobOutput } from '@zombie/contracts';
import { quote } from '@zombie/sandbox';
import type { FolderKeeper } from '../folder-keeper';
import { AgentHost } from './agent-host';

const LOOK_MS = 60_000;

/** The job that makes an outside agent's checkout ready for a turn. */
export async function prepareAgent(
  keeper: FolderKeeper,
  { workspace, program: name }: JobInput<'agent'>,
  signal: AbortSignal,
): Promise<JobOutput<'agent'>> {
  const { links } = keeper.options;
  if (!links) throw new Error('This gate-runner reaches no executor.');
  const backEnd = await keeper.options.sandbox();
  const missing = (where: string): JobOutput<'agent'> => ({
    refusal: { label: 'agent_unavailable', message: `There is no program ${JSON.stringify(name)} ${where}.` },
  });
  const located = backEnd.locate?.(name);
  if (backEnd.locate && !located) return missing("on the runtime's PATH");

  return keeper.inRunFolders(workspace, signal, async (folders, signal) => {
    const { agent } = folders;
    const last = agent.guest instanceof AgentHost ? agent.guest : undefined;
    await last?.[Symbol.asyncDispose]();
    agent.sandbox.guestFiles = located?.readOnly ?? [];
    const job = { sandbox: backEnd, plan: workspace.plan, signal };
    await folders.prepareGuest(workspace, job);
    // The folders of $HOME lead PATH, and set-up writes those.
    const script = `PATH=$(echo "$PATH" | tr : '\\n' | grep -v "^$HOME/" | tr '\\n' :)/bin; command -v ${quote(name)}`;
    const path =
      located?.path ??
      (await agent.inSandbox(backEnd, workspace.plan, async (sandbox, config) =>
        (await sandbox.run({ ...config, env: {} }, { script, timeoutMs: LOOK_MS, signal })).stdout.toString().trim(),
      ));
    signal.throwIfAborted();
    const sandbox = agent.state;
    if (!path || !sandbox) return missing("in the sandbox's image");
    const program = located?.interpreter ? [located.interpreter, path] : [path];
    agent.guest = new AgentHost(
      keeper,
      links,
      { agent, backEnd, checkout: sandbox.checkout, program },
      workspace,
      last?.session,
    );
    return { sandbox };
  });
}
