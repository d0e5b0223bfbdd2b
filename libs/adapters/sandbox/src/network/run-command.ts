import { policyFor, type Purpose } from '../registries/access';
import type { Command, Finished, Sandbox, SandboxConfig } from '../sandbox';
import { runServed, type ResultWithServices } from '../services/services';
import { withNetwork } from './network';
import { notesOn } from './notes';
import { reachedIn } from './policy';

export interface CommandResult extends Finished {
  serviceProblem?: string;
  /** The first hosts that it asked for and `network.allow` lacks. */
  blocked: string[];
  /** Why hosts that it may reach did not serve it, such as a refused login. */
  problems: string[];
  /** The proxy turned something down, or the output speaks of it. */
  metProxy: boolean;
}

/** Runs a command with the config's services and network. What went wrong with either is told at the end of stderr. */
export async function runCommand(
  sandbox: Sandbox,
  config: SandboxConfig,
  command: Command,
  {
    proxied = true,
    purpose = 'gate',
    hostEnv,
  }: { proxied?: boolean; purpose?: Purpose; hostEnv?: NodeJS.ProcessEnv } = {},
): Promise<CommandResult> {
  const run = (inside: Sandbox): Promise<ResultWithServices> => runServed(inside, config, command);
  if (!proxied) return { ...withNotes(await run(sandbox), []), blocked: [], problems: [], metProxy: false };
  const policy = policyFor(purpose, sandbox, config, hostEnv);
  const { result, traffic } = await withNetwork(sandbox, config, policy, run);
  const outputs = [result.stdout, result.stderr];
  const { blocked, problems, notes } = notesOn({
    allow: reachedIn(policy),
    purpose,
    refused: traffic.refused,
    script: command.script,
    exitCode: result.exitCode,
    outputs,
    serviceBroke: result.serviceProblem !== undefined,
  });
  const metProxy = traffic.refused.size > 0 || outputs.some((bytes) => bytes.includes(`:${traffic.port}`));
  return { ...withNotes(result, notes), blocked, problems, metProxy };
}

/** At the end, where every excerpt keeps them. */
export function withNotes(
  { notes, ...done }: ResultWithServices,
  more: readonly string[],
): Omit<ResultWithServices, 'notes'> {
  const lines = [...notes, ...more].map((note) => `[sandbox] ${note}\n`).join('');
  if (!lines) return done;
  const gap = done.stderr.length === 0 || done.stderr.at(-1) === 0x0a ? '' : '\n';
  return { ...done, stderr: Buffer.concat([done.stderr, Buffer.from(gap + lines)]) };
}
