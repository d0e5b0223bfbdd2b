import { oneLine, type Execution, type Plan } from '@zombie/contracts';
import { duration, lastLines } from '@zombie/narrate';
import { foldPassingLines, listFailures } from '@zombie/run';
import { indented, table, type Line } from '@zombie/terminal';
import { adviceOn, type Advice } from './setup-advice';
import { asWritten, inferredFor, type FileChange } from './setup-file';

const OUTPUT_LINES = 15;
const SET_UP = 'set-up';

export interface Step extends Partial<Advice> {
  /** `set-up`, or a gate's name. */
  name: string;
  command: string;
  /** The file that it was inferred from. */
  from: string | null;
  outcome: 'PASS' | 'FAIL' | 'NOT_RUN';
  duration_ms: number | null;
  output?: string;
}

/** What `zombiectl setup` prints. */
export interface SetupReport {
  ready: boolean;
  run: string;
  package: string | null;
  steps: Step[];
  /** Why not every step was tried, where no step says so. */
  refusal: string | null;
  /** Tools whose version is not the one that the repo pins. */
  warnings: string[];
  file: { path: string; change: FileChange['change']; missing?: string } | null;
  next: string;
}

/** A set-up whose output came from the cache has no duration. */
export type Tried = Pick<Execution, 'outcome' | 'exit_code'> & Partial<Execution> & { output: string };

/** `tried` is by a gate's name, and has set-up under null. */
export function stepsOf(plan: Plan, tried: ReadonlyMap<string | null, Tried>, file: string): Step[] {
  const stepOf = (command: string, gate?: Plan['gates'][number]): Step => {
    const [name, execution] = [gate?.name ?? SET_UP, tried.get(gate?.name ?? null)];
    const step: Step = {
      name,
      command: asWritten(plan, command),
      from: inferredFor(plan, name)?.from ?? null,
      outcome: execution?.outcome ?? 'NOT_RUN',
      duration_ms: execution?.duration_ms ?? null,
    };
    if (execution?.outcome !== 'FAIL') return step;
    const { output, tests } = execution;
    const shown = (tests && listFailures(tests, 3, 4)) || lastLines(foldPassingLines(output), OUTPUT_LINES);
    return { ...step, ...adviceOn({ gate, execution, output, plan, file }), output: shown };
  };
  return [...(plan.setup ? [stepOf(plan.setup)] : []), ...plan.gates.map((gate) => stepOf(gate.command, gate))];
}

function fileLine({ path, change, missing }: NonNullable<SetupReport['file']>): string {
  if (missing)
    return `${path} is as you wrote it, and lists no gates. To fix them there, add:\n${indented(missing, 2)}`;
  return { created: `Wrote ${path}.`, extended: `Added the gates to ${path}.`, kept: `${path} is as you wrote it.` }[
    change
  ];
}

export function reportLines({ steps, refusal, warnings, file, next }: SetupReport): Line[] {
  const tones = { PASS: 'good', FAIL: 'bad', NOT_RUN: 'quiet' } as const;
  const rows = table(
    steps.map(({ outcome, name, duration_ms, command }) => [
      outcome.replace('NOT_RUN', 'not run'),
      name,
      duration_ms === null ? '' : duration(duration_ms),
      oneLine(command, 70),
    ]),
  );
  return [
    ...steps.map(({ outcome }, at) => ({ text: rows[at] ?? '', tone: tones[outcome] })),
    ...warnings.map((text): Line => ({ text: `\n${text}`, tone: 'warning' })),
    ...steps
      .filter(({ outcome }) => outcome === 'FAIL')
      .flatMap(({ name, problem, output = '', fix }): Line[] => [
        { text: `\n${name}: ${problem}`, tone: 'strong' },
        ...(output.trim() ? [{ text: output.trimEnd().replace(/^/gm, '  | '), tone: 'quiet' as const }] : []),
        { text: `  Fix: ${fix}` },
      ]),
    ...(refusal ? [{ text: `${steps.length > 0 ? '\n' : ''}${refusal}` }] : []),
    { text: `\n${file ? `${fileLine(file)}\n` : ''}Next: ${next}` },
  ];
}
