import { runCommand, type Sandbox, type SandboxConfig } from '@zombie/sandbox';
import { type Verdict, verdictOf } from './verdict';

export interface Setup {
  command: string;
  timeoutMs: number;
  /**
   * Both reach `config.allow`. `none`, for the agent's tree, also downloads from the registries that `hostEnv` leads to.
   * `setup`, for the base, reaches those and all public hosts.
   */
  network: 'none' | 'setup';
  hostEnv?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

const SECOND_REACH =
  "It could download from this machine's package registries, and reach nothing else but the hosts in network.allow.";

/** No service runs: what they need may not be installed yet. */
export async function runSetup(
  sandbox: Sandbox,
  config: SandboxConfig,
  { command, hostEnv = process.env, ...options }: Setup,
): Promise<Verdict> {
  const call = { script: command, ...options };
  const isFirst = options.network === 'setup';
  if (isFirst && hostEnv.ZOMBIE_SETUP_NETWORK?.trim() === 'host') {
    return verdictOf(await sandbox.run(config, { ...call, network: 'host' }), config, options.timeoutMs);
  }
  const purpose = isFirst ? 'first set-up' : 'second set-up';
  const done = await runCommand(sandbox, { ...config, services: [] }, call, { purpose, hostEnv });
  const verdict = verdictOf(done, config, options.timeoutMs);
  if (isFirst || verdict.passed) return verdict;
  return { ...verdict, problem: `${verdict.problem ?? `It exited with code ${verdict.exitCode}.`} ${SECOND_REACH}` };
}
