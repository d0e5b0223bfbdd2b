import { whyStopped, type CommandResult, type Finished, type SandboxConfig } from '@zombie/sandbox';
import type { ResultFile } from '@zombie/test-results';

export interface Verdict {
  passed: boolean;
  /** Null when the command was stopped or never ran. */
  exitCode: number | null;
  /** Why it failed, where the exit code does not say. */
  problem?: string;
  stdout: string;
  stderr: string;
  durationMs: number;
  /** The test results that a gate wrote. Absent unless a gate's command ran. */
  files?: ResultFile[];
}

const MISSING = /([^\s:]+): (?:command )?(?:not found|No such file or directory)\s*$/i;

export function verdictOf(done: Finished & Partial<CommandResult>, config: SandboxConfig, timeoutMs: number): Verdict {
  const { exitCode, stopped, durationMs, serviceProblem, blocked = [], problems = [] } = done;
  const [stdout, stderr] = [done.stdout.toString(), done.stderr.toString()];
  const passed = exitCode === 0 && !serviceProblem;
  const causes = [
    serviceProblem,
    stopped ? `The command ${whyStopped(done, config, timeoutMs)}.` : missingProgram(exitCode, stderr),
  ].filter(Boolean);
  const context = [
    ...(blocked.length > 0 ? [`The sandbox blocked ${blocked.join(', ')}: see network.allow and --allow-host.`] : []),
    ...problems,
    ...(config.pins ?? []).flatMap(({ mismatch }) => mismatch ?? []),
  ];
  if (!passed && context.length > 0) {
    if (causes.length === 0) causes.push(`It exited with code ${exitCode}.`);
    causes.push(...context);
  }
  const problem = causes.join(' ');
  return { passed, exitCode, ...(problem ? { problem } : {}), stdout, stderr, durationMs };
}

function missingProgram(exitCode: number | null, stderr: string): string | undefined {
  const last = stderr.slice(-4096).split('\n');
  // make exits with 2, and reports its recipe's code.
  const inRecipe = exitCode === 2 && last.some((line) => /\*\*\* .*Error 127$/.test(line));
  if (exitCode !== 127 && !inRecipe) return undefined;
  const name = last.map((line) => MISSING.exec(line.slice(-256))?.[1]).findLast(Boolean);
  const what = name ? `The program ${name.replace(/^['‘]|['’]$/g, '')}` : 'A program';
  return `${what} was not found (exit code 127). Install it in set-up, or on this machine's PATH, or in sandbox.image.`;
}
