import { plainText, readPayload, type Blobs, type Execution, type JobInput } from '@zombie/contracts';
import type { EventBody } from '@zombie/log';
import {
  baselineOf,
  cachedMatch,
  compareWithBase,
  gateReport,
  present,
  resultRoom,
  takesRewrites,
  treeOf,
  workspaceFor,
  workspaceOf,
  type GateOutput,
  type NumberedLoop,
  type Step,
} from '@zombie/run';
import { raiseGuard, repairOf } from '@zombie/verify';
import { job, type StepContext } from './step-context';

export async function plainOutput(blobs: Blobs, { stdout, stderr }: Execution): Promise<GateOutput> {
  return { stdout: plainText(await readPayload(blobs, stdout)), stderr: plainText(await readPayload(blobs, stderr)) };
}

export async function runGate(
  context: StepContext,
  { gate, purpose, open }: Extract<Step, { kind: 'run_gate' }>,
): Promise<EventBody[]> {
  const { state, bus } = context;
  const number = state.verification.loops.length + 1;
  const workspace = workspaceFor(state, purpose);
  const execution = await job(context, 'gate', number, {
    workspace,
    gate,
    takes_rewrites: takesRewrites(state, gate.name, purpose),
    cached: cachedMatch(state, gate.name, purpose),
  });
  const loop = { ...execution, gate: gate.name, purpose, tree: (workspace.snapshot ?? workspace.base).tree };
  const finished: EventBody = { type: 'gate_finished', data: loop };
  if (!open) return [finished];
  const text = gateReport({ ...loop, number }, await plainOutput(bus.blobs, loop), resultRoom(state));
  const is_error = loop.outcome === 'FAIL';
  return [finished, { type: 'tool_finished', data: { call_id: open.id, name: open.name, is_error, text } }];
}

export async function requestRepair({ state, bus }: StepContext, loop: NumberedLoop): Promise<EventBody[]> {
  return [repairOf(state, loop, await plainOutput(bus.blobs, loop))];
}

export async function compare({ state, bus }: StepContext, loop: NumberedLoop): Promise<EventBody[]> {
  const base = present(baselineOf(state, loop.gate), 'baseline');
  const [output, baseOutput] = await Promise.all([plainOutput(bus.blobs, loop), plainOutput(bus.blobs, base)]);
  return [compareWithBase(loop, output, { ...baseOutput, outcome: base.outcome })];
}

export async function findJudges(context: StepContext): Promise<EventBody[]> {
  const { state } = context;
  const input = { workspace: workspaceOf(state), by_people: [...state.delivery.byPeople] };
  const found = await job(context, 'guard', (state.verification.guard?.number ?? 0) + 1, input);
  return [{ type: 'judges_found', data: { ...found, tree: treeOf(state) } }];
}

/** What people accepted is still the agent's change, and is accepted by the keys of its findings. */
export const agentsChange = (state: StepContext['state']): JobInput<'checks'> => ({
  workspace: workspaceOf(state),
  by_people: state.delivery.byPeople.filter(({ accepted }) => !accepted),
});

export async function checkChange(context: StepContext): Promise<EventBody[]> {
  const { state } = context;
  const report = await job(context, 'checks', state.verification.checked.length + 1, agentsChange(state));
  return [{ type: 'change_checked', data: { ...report, tree: treeOf(state) } }];
}

export async function tellOfGuard({ state, bus }: StepContext, loop: NumberedLoop): Promise<EventBody[]> {
  return [raiseGuard(state, loop, await plainOutput(bus.blobs, loop))];
}
