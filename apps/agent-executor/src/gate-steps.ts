import { plainText, readPayload, type Blobs, type Execution } from '@zombie/contracts';
import {
  gateReport,
  repairOf,
  resultRoom,
  treeOf,
  workspaceOf,
  type EventBody,
  type GateOutput,
  type NumberedLoop,
  type Step,
} from '@zombie/run';
import { job, type StepContext } from './step-context';

export async function plainOutput(blobs: Blobs, { stdout, stderr }: Execution): Promise<GateOutput> {
  return { stdout: plainText(await readPayload(blobs, stdout)), stderr: plainText(await readPayload(blobs, stderr)) };
}

export async function runGate(
  context: StepContext,
  { gate, purpose, call }: Extract<Step, { kind: 'run_gate' }>,
): Promise<EventBody[]> {
  const { state, bus } = context;
  const number = state.gateLoops.length + 1;
  const execution = await job(context, 'gate', number, { workspace: workspaceOf(state), gate });
  const loop = { ...execution, gate: gate.name, purpose, tree: treeOf(state) };
  const finished: EventBody = { type: 'gate_finished', data: loop };
  if (!call) return [finished];
  const text = gateReport({ ...loop, number }, await plainOutput(bus.blobs, loop), resultRoom(state));
  const is_error = loop.outcome === 'FAIL';
  return [finished, { type: 'tool_finished', data: { call_id: call.id, name: call.name, is_error, text } }];
}

export async function requestRepair({ state, bus }: StepContext, loop: NumberedLoop): Promise<EventBody[]> {
  return [repairOf(state, loop, await plainOutput(bus.blobs, loop))];
}
