import { type Finished, type Sandbox, type Site, whyStopped } from '../sandbox';

export interface Verdict {
  passed: boolean;
  /** Null when the command was stopped or never ran. */
  exitCode: number | null;
  /** Why it failed, where the exit code does not say. */
  problem?: string;
  stdout: string;
  stderr: string;
  durationMs: number;
}

const MISSING = /([^\s:]+): (?:command )?(?:not found|No such file or directory)\s*$/i;

export function verdictOf(done: Finished, site: Site, timeoutMs: number): Verdict {
  const { exitCode, stopped, durationMs } = done;
  const [stdout, stderr] = [done.stdout.toString(), done.stderr.toString()];
  const problem = stopped ? `The command ${whyStopped(stopped, site, timeoutMs)}.` : missingProgram(exitCode, stderr);
  return { passed: exitCode === 0, exitCode, ...(problem ? { problem } : {}), stdout, stderr, durationMs };
}

function missingProgram(exitCode: number | null, stderr: string): string | undefined {
  const last = stderr.slice(-4096).split('\n');
  // make exits with 2, and reports its recipe's code.
  const inRecipe = exitCode === 2 && last.some((line) => /\*\*\* .*Error 127$/.test(line));
  if (exitCode !== 127 && !inRecipe) return undefined;
  const name = last.map((line) => MISSING.exec(line.slice(-256))?.[1]).findLast(Boolean);
  const what = name ? `The program ${name.replace(/^['‘]|['’]$/g, '')}` : 'A program';
  return `${what} was not found (exit code 127). Install it in set-up, or on this machine's PATH.`;
}

export async function runSetup(
  sandbox: Sandbox,
  site: Site,
  { command, ...options }: { command: string; timeoutMs: number; network: 'none' | 'setup'; signal?: AbortSignal },
): Promise<Verdict> {
  return verdictOf(await sandbox.run(site, { script: command, ...options }), site, options.timeoutMs);
}
