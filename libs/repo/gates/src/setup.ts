import { hostOf, machineNetwork, runCommand, type Sandbox, type SandboxConfig } from '@zombie/sandbox';
import { type Verdict, verdictOf } from './verdict';

export interface Setup {
  command: string;
  timeoutMs: number;
  /** `none` reaches `config.allow`. `setup` also reaches public hosts, and the registries that `hostEnv` leads to. */
  network: 'none' | 'setup';
  hostEnv?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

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
  const machine = isFirst ? machineNetwork(hostOf(hostEnv, [])) : undefined;
  const done = await runCommand(sandbox, { ...config, services: [] }, call, { machine });
  return verdictOf(done, config, options.timeoutMs);
}
