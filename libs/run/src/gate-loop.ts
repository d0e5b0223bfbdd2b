import { byteLength, type Gate, type GatePurpose, type Workspace } from '@zombie/contracts';
import { comparisonOf, describeBase, type Comparison } from './baseline';
import { resultRoom } from './context';
import type { EventBody } from './events';
import { fitSections, type Section } from './excerpt';
import { hasRepo, present, treeOf, workspaceOf, type GateLoop, type RunState } from './state';

/** A loop with its place among the run's loops, from 1. That number names its output. */
export type NumberedLoop = GateLoop & { number: number };

export interface GateOutput {
  stdout: string;
  stderr: string;
}

export const gatesOf = (state: RunState): readonly Gate[] => state.repo?.plan.gates ?? [];
export const repairsOf = (state: RunState, gate: string): number =>
  state.repairs.filter((each) => each === gate).length;

export const gateNamed = (state: RunState, name: string): Gate =>
  present(
    gatesOf(state).find((gate) => gate.name === name),
    `gate "${name}"`,
  );

const limitOf = (state: RunState, name: string): number => gateNamed(state, name).max_repair_loops;

/** A spec asks for a change. A trigger may need none, and then there is nothing to gate or deliver. */
export function isAnswerOnly(state: RunState): boolean {
  if (!hasRepo(state)) return true;
  const unchanged = treeOf(state) === state.repo?.base.tree;
  return state.request.trigger !== undefined && unchanged && !state.gateLoops.some(({ purpose }) => purpose === 'gate');
}

/** The first gate that the loop has not seen pass since the tree last changed. */
export function nextGate(state: RunState): Gate | undefined {
  if (isAnswerOnly(state)) return undefined;
  const tree = treeOf(state);
  const loops = state.gateLoops.filter((loop) => loop.purpose === 'gate');
  const round = loops.slice(loops.findLastIndex((loop) => loop.tree !== tree) + 1);
  return gatesOf(state).find(({ name }) => !round.some((loop) => loop.gate === name && loop.outcome === 'PASS'));
}

/** The code that a gate runs on. */
export function workspaceFor(state: RunState, purpose: GatePurpose): Workspace {
  const snapshots = {
    gate: state.snapshot,
    agent: state.snapshot,
    baseline: null,
    guard: state.guard?.snapshot ?? null,
  };
  return { ...workspaceOf(state), snapshot: snapshots[purpose] };
}

/** The gate loop's last execution, if that failed. */
export function openFailure(state: RunState): NumberedLoop | undefined {
  const index = state.gateLoops.findLastIndex((loop) => loop.purpose === 'gate');
  const loop = state.gateLoops[index];
  return loop?.outcome === 'FAIL' ? { ...loop, number: index + 1 } : undefined;
}

/** The failure of a gate that has no repair left. */
export function exhaustedGate(state: RunState): NumberedLoop | undefined {
  const failure = state.unrepaired ? openFailure(state) : undefined;
  return failure && repairsOf(state, failure.gate) >= limitOf(state, failure.gate) ? failure : undefined;
}

export const howItFailed = (loop: Pick<GateLoop, 'problem' | 'exit_code'>): string =>
  loop.problem?.replace(/\.$/, '') ?? `exit code ${loop.exit_code}`;

export const gateOutputId = (loop: number, stream: keyof GateOutput): string => `gate-${loop}-${stream}`;

export const newOutputId = (loop: number): string => `gate-${loop}-new`;

export function withOutput(
  headline: string,
  loop: NumberedLoop,
  output: GateOutput,
  maxBytes: number,
  base?: Comparison,
): string {
  const sections: Section[] = (['stdout', 'stderr'] as const).map((stream) => ({
    heading: `--- ${stream} ---`,
    id: gateOutputId(loop.number, stream),
    text: output[stream],
  }));
  if (base?.outcome === 'FAIL') {
    sections.push({ heading: '--- new since the base ---', id: newOutputId(loop.number), text: base.new_output });
  }
  return `${headline}\n${fitSections(sections, maxBytes - byteLength(headline) - 1)}`.trimEnd();
}

/** A loop as the agent reads it, from `run_gate` or in a continuation. */
export function gateReport(loop: NumberedLoop, output: GateOutput, maxBytes: number, base?: Comparison): string {
  const verdict = loop.outcome === 'PASS' ? 'passed.' : `failed: ${howItFailed(loop)}`;
  return withOutput(
    `Gate "${loop.gate}" ${verdict}${base ? `\n${describeBase(base)}` : ''}`,
    loop,
    output,
    maxBytes,
    base,
  );
}

export function repairOf(state: RunState, loop: NumberedLoop, output: GateOutput): EventBody {
  const attempt = repairsOf(state, loop.gate) + 1;
  const limit = limitOf(state, loop.gate);
  const base = present(comparisonOf(state, loop), 'base comparison');
  const headline =
    `[Runtime: gate "${loop.gate}" failed (${howItFailed(loop)}). This is repair ${attempt} of ${limit}. ` +
    `${describeBase(base)} ${base.outcome === 'FAIL' ? 'It must pass all the same. ' : ''}` +
    `Fix the cause, then give your account of the whole change again.]`;
  const text = withOutput(headline, loop, output, resultRoom(state), base);
  return { type: 'repair_requested', data: { gate: loop.gate, attempt, limit, text } };
}
