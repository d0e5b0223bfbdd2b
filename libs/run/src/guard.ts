import { oneLine } from '@zombie/contracts';
import { resultRoom } from './context';
import type { EventBody } from './events';
import { gatesOf, howItFailed, withOutput, type GateOutput, type NumberedLoop } from './gate-loop';
import { present, treeOf, type RunState } from './state';
import { gateStep, type Step } from './steps';

const NAMED_FILES = 8;

type Guard = NonNullable<RunState['guard']>;

/** The last look for judge files, unless the tree has changed since. */
export const guardOf = (state: RunState): Guard | undefined =>
  state.guard && state.guard.tree === treeOf(state) ? state.guard : undefined;

const passOf = (state: RunState, { loopsBefore }: Guard): NumberedLoop[] =>
  state.gateLoops
    .slice(loopsBefore)
    .map((loop, index) => ({ ...loop, number: loopsBefore + index + 1 }))
    .filter(({ purpose }) => purpose === 'guard');

/** The gate that fails on the current tree once its judge files are as they were. */
export function guardFailure(state: RunState): NumberedLoop | undefined {
  const guard = guardOf(state);
  return guard && passOf(state, guard).find(({ outcome }) => outcome === 'FAIL');
}

/** For a tree that has passed its gates. Undefined once the guard pass is over, however it went. */
export function guardStep(state: RunState): Step | undefined {
  if (!state.repo?.plan.guard || treeOf(state) === state.repo.base.tree) return undefined;
  const guard = guardOf(state);
  if (!guard) return { kind: 'find_judges' };
  if (!guard.snapshot) return undefined;
  const loop = guardFailure(state);
  if (loop) return state.raised ? undefined : { kind: 'raise_guard', loop };
  const gate = gatesOf(state)[passOf(state, guard).length];
  return gate && gateStep(state.started, gate, 'guard');
}

export function nameJudges({ files, file_count }: Pick<Guard, 'files' | 'file_count'>): string {
  const named = files.slice(0, NAMED_FILES).map(({ path, change }) => `${oneLine(path, 120)} (${change})`);
  return named.join(', ') + (file_count > named.length ? ` and ${file_count - named.length} more` : '');
}

export function raiseGuard(state: RunState, loop: NumberedLoop, output: GateOutput): EventBody {
  const headline =
    `[Runtime: your change touches files that judge it: ${nameJudges(present(state.guard, 'guard pass'))}. ` +
    `With those as they were, gate "${loop.gate}" fails (${howItFailed(loop)}). Make it pass that way too, and give ` +
    `your account of the whole change again. Or, if the task needs these changes, keep them and reply with the ` +
    `reason: a person will then review the branch. You are told this once.]`;
  return {
    type: 'guard_raised',
    data: { gate: loop.gate, text: withOutput(headline, loop, output, resultRoom(state)) },
  };
}

/** The agent's account of its change. When the guard pass stays failed, its last answer is only the reason for that. */
export const explanationOf = (state: RunState): string | null =>
  state.raised && guardFailure(state) ? state.raised.answer : state.answer;
