import { without } from '@zombie/contracts';
import type { EventBody, EventData } from '@zombie/log';
import { cutMark, excerpt } from '../text/excerpt';
import { normalizeOutput } from '../text/normalize-output';
import { executionOf } from './executions';
import type { Evidence, GateLoop, GateOutput, NumberedLoop } from './state';

const NEW_OUTPUT_BYTES = 8 * 1024;

export type Comparison = EventData<'base_compared'>;

export const baselineOf = ({ verification }: Evidence, gate: string): GateLoop | undefined =>
  verification.loops.find(
    (loop) => loop.purpose === 'baseline' && loop.gate === gate && !loop.cached?.stands_in && !loop.isOnOldBase,
  );

/** An earlier run's pass with the same tests, which says how many there are until the gate has run on this base. */
export const standInOf = ({ verification }: Evidence, gate: string): GateLoop | undefined =>
  verification.loops.find((loop) => loop.gate === gate && loop.cached?.stands_in && !loop.isOnOldBase);

export const comparisonOf = (state: Evidence, { number }: NumberedLoop): Comparison | undefined =>
  state.verification.comparisons.findLast(({ loop }) => executionOf(state, loop) === executionOf(state, number));

/** The lines of `output` that `base` lacks, or has fewer times. A line that has only moved, in its file or its suite, is not new. */
export function newLines(output: string, base: string): string[] {
  const keyOf = (line: string): string =>
    normalizeOutput(line.trim()).replace(
      /:\d+(:\d+)?|\bline \d+|^(not )?ok \d+|^#\d+|^\[ *\d+ *\/ *\d+\]|\[ *\d+%\]$/g,
      '$2',
    );
  return without(output.split('\n'), base.split('\n'), keyOf).filter((line) => keyOf(line) !== '');
}

/** `base` is the gate's execution on the base, with its output. */
export function compareWithBase(
  loop: NumberedLoop,
  output: GateOutput,
  base: GateOutput & Pick<GateLoop, 'outcome'>,
): EventBody {
  const lines = [newLines(output.stdout, base.stdout), newLines(output.stderr, base.stderr)].flat();
  const new_output = excerpt(lines.join('\n'), NEW_OUTPUT_BYTES, cutMark);
  return { type: 'base_compared', data: { gate: loop.gate, loop: loop.number, outcome: base.outcome, new_output } };
}

export function describeBase({ outcome, new_output }: Pick<Comparison, 'outcome' | 'new_output'>): string {
  if (outcome === 'PASS') return 'It passes on the base.';
  return `It fails on the base too, ${new_output ? 'but some of its output is new' : 'with no new output'}.`;
}

/** Each gate's last comparison in the gate loop. */
export const baselinesOf = ({ verification }: Evidence): Omit<Comparison, 'loop'>[] => [
  ...new Map(
    verification.comparisons
      .filter(({ loop }) => verification.loops[loop - 1]?.purpose !== 'guard')
      .map(({ gate, outcome, new_output }) => [gate, { gate, outcome, new_output }]),
  ).values(),
];
