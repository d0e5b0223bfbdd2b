import type { Finding, Gate } from '@zombie/contracts';
import type { EventBody } from '@zombie/log';
import {
  baselineOf,
  comparisonOf,
  describeBase,
  excusedFailure,
  exhaustedGate,
  failingSentence,
  failsAsOnBase,
  failure,
  gateNamed,
  gatesOf,
  gateStep,
  howItFailed,
  isAnswerOnly,
  nameTests,
  newFailures,
  openFailure,
  present,
  repairsOf,
  resultRoom,
  resumeCommand,
  treeOf,
  WAY_OUT,
  withOutput,
  type Evidence,
  type GateOutput,
  type NumberedLoop,
  type RunState,
  type Step,
} from '@zombie/run';
import type { VerificationStep } from './step';

/** The first gate that the loop has not seen pass, or fail as declared, since the tree last changed. */
function nextGate(state: RunState): Gate | undefined {
  if (isAnswerOnly(state)) return undefined;
  const tree = treeOf(state);
  const loops = state.verification.loops.filter((loop) => loop.purpose === 'gate' && !loop.isOnOldBase);
  const round = loops.slice(loops.findLastIndex((loop) => loop.tree !== tree || loop.rewritten) + 1);
  const isThrough = (name: string): boolean =>
    round.some(({ gate, outcome }) => gate === name && (outcome === 'PASS' || excusedFailure(state, name)));
  return gatesOf(state).find(({ name }) => !isThrough(name));
}

/** A gate runs on the base once in a run. Each of its failures is compared with that. */
function afterFailure(state: RunState, loop: NumberedLoop): Step {
  if (!baselineOf(state, loop.gate)) return gateStep(state, gateNamed(state, loop.gate), 'baseline');
  return { kind: comparisonOf(state, loop) ? 'request_repair' : 'compare_with_base', loop };
}

/** What the agent can do about a gate that fails on the base too. */
function redBaseAdvice(state: RunState, loop: NumberedLoop): string {
  const base = present(baselineOf(state, loop.gate), 'baseline');
  if (base.outcome === 'PASS') return '';
  const fresh = newFailures(loop, base);
  const when = failsAsOnBase(state, loop) ? 'If not,' : 'If not, see that nothing new fails, and then';
  return (
    (fresh?.length ? `These fail only with your change: ${nameTests(fresh)}. ` : '') +
    `If your task is to fix what fails on the base, the gate must pass. ${when} leave the old failures alone and ` +
    `finish with failing_on_base: ["${loop.gate}"]. A person will then review the branch. `
  );
}

function redBaseFinding(evidence: Evidence, { name }: Gate): Finding | [] {
  const loop = excusedFailure(evidence, name);
  if (!loop) return [];
  const problem = `Gate "${name}" fails, as it does on the base: ${howItFailed(loop)}.${failingSentence(loop.tests)}`;
  // To break a gate that has been mended is a new cause.
  const mended = evidence.verification.loops.findLastIndex(
    ({ gate, purpose, outcome }) => gate === name && purpose === 'gate' && outcome === 'PASS',
  );
  return { key: `red_base:${name}${mended < 0 ? '' : `:${mended}`}`, check: 'red_base', level: 'flag', problem };
}

export function repairOf(state: RunState, loop: NumberedLoop, output: GateOutput): EventBody {
  const attempt = repairsOf(state, loop.gate) + 1;
  const limit = gateNamed(state, loop.gate).max_repair_loops;
  const base = present(comparisonOf(state, loop), 'base comparison');
  const headline =
    `[Runtime: gate "${loop.gate}" failed (${howItFailed(loop)}). This is repair ${attempt} of ${limit}. ` +
    `${describeBase(base)} ${redBaseAdvice(state, loop)}` +
    `Fix ${base.outcome === 'FAIL' ? 'what is yours to fix' : 'the cause'}, then finish again with your account of the whole change. ${WAY_OUT}]`;
  const text = withOutput(headline, loop, output, resultRoom(state), base);
  return { type: 'repair_requested', data: { gate: loop.gate, attempt, limit, text } };
}

/** The repo's own gates, in order, each with its repairs. */
export const gates: VerificationStep = {
  next(state) {
    const loop = state.verification.unrepaired ? openFailure(state) : undefined;
    if (loop && loop.tree === treeOf(state)) return afterFailure(state, loop);
    const gate = nextGate(state);
    return gate && gateStep(state, gate, 'gate');
  },

  failure(state) {
    const loop = exhaustedGate(state);
    const comparison = loop && comparisonOf(state, loop);
    if (!loop || !comparison || loop.tree !== treeOf(state)) return undefined;
    const next = failsAsOnBase(state, loop)
      ? `The cause may not be the agent's: "zombiectl run --check" tries the gates alone. "zombiectl run diff" has the work.`
      : `"zombiectl run diff" has the work, and ${resumeCommand(state.request, ' --message TEXT')} goes on with it.`;
    const count = repairsOf(state, loop.gate);
    const repairs = `${count} ${count === 1 ? 'repair' : 'repairs'}`;
    return failure(
      'gate_exhausted',
      `Gate "${loop.gate}" still fails after ${repairs}: ${howItFailed(loop)}.${failingSentence(loop.tests)} ` +
        `${describeBase(comparison)}\n${next}`,
    );
  },

  findings: (evidence) => gatesOf(evidence).flatMap((gate) => redBaseFinding(evidence, gate)),
};
