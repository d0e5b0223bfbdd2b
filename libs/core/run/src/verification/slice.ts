import { present } from '../present';
import type { FoldContext, Slice } from '../slice';
import { acceptedBy } from './accepted';
import type { GateLoop, Verification } from './state';

/** The guard looks again once the agent has answered its question. */
const answered = ({ raised }: Verification, { before }: FoldContext): Verification['raised'] =>
  raised && { reason: before.conversation.answer, ...raised };

const withLoop = (own: Verification, loop: GateLoop, context: FoldContext): Partial<Verification> => ({
  isGateRunning: false,
  loops: [...own.loops, loop.rewritten ? { ...loop, ranOn: context.before.workspace.snapshot } : loop],
  unrepaired: loop.purpose === 'gate' ? loop.outcome === 'FAIL' && !loop.rewritten : own.unrepaired,
  raised: loop.purpose === 'guard' ? answered(own, context) : own.raised,
});

export const verification: Slice<Verification> = {
  initial: () => ({
    isGateRunning: false,
    loops: [],
    repairs: [],
    unrepaired: false,
    undone: [],
    comparisons: [],
    guard: null,
    raised: null,
    checked: [],
    raisedChecks: [],
    accepted: [],
    acceptedLoops: 0,
    isJustAccepted: false,
  }),
  on: {
    check_raised: ({ raisedChecks }, { check }) => ({ raisedChecks: [...raisedChecks, check] }),
    change_checked: ({ checked }, report) => ({ checked: [...checked, report] }),
    base_merged: ({ loops, checked }) => ({
      loops: loops.map((loop) => ({ ...loop, isOnOldBase: true })),
      checked: checked.map((report) => ({ ...report, isOnOldBase: true })),
      comparisons: [],
      guard: null,
    }),
    gate_started: () => ({ isGateRunning: true }),
    gate_finished: withLoop,
    gate_reused: (own, { purpose, loop }, context) =>
      withLoop(
        own,
        { ...present(own.loops[loop - 1], 'gate execution'), purpose, reused: loop, rewritten: undefined },
        context,
      ),
    rewrites_undone: ({ undone, loops }, gate) => ({ undone: [...undone, { ...gate, loopsBefore: loops.length }] }),
    base_compared: ({ comparisons }, comparison) => ({ comparisons: [...comparisons, comparison] }),
    repair_requested: ({ repairs }, { gate }) => ({ repairs: [...repairs, gate], unrepaired: false }),
    judges_found: (own, found, context) => ({
      guard: { ...found, number: (own.guard?.number ?? 0) + 1, loopsBefore: own.loops.length },
      raised: answered(own, context),
    }),
    guard_raised: ({ guard, loops }, { text }, { before }) => ({
      guard: { ...present(guard, 'guard pass'), loopsBefore: loops.length },
      raised: { text, answer: before.conversation.answer },
    }),
  },
  // A resumed agent has all its repairs and its one turn after the guard pass again.
  resume: ({ guard, loops, accepted }, order, { onlyDelivers, at }) => ({
    isGateRunning: false,
    ...(order.accepted && {
      accepted: [...accepted, ...acceptedBy(order, at)],
      acceptedLoops: loops.length,
      isJustAccepted: true,
    }),
    ...(!onlyDelivers && {
      isJustAccepted: false,
      repairs: [],
      unrepaired: false,
      guard: guard && { ...guard, loopsBefore: loops.length },
      raised: null,
      raisedChecks: [],
    }),
  }),
  fork: (past) => ({
    ...past.verification,
    isGateRunning: false,
    repairs: [],
    raisedChecks: [],
    isJustAccepted: false,
  }),
};
