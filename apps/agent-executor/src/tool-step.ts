import {
  plainText,
  readPayload,
  rpc,
  toPayload,
  type Payload,
  type SandboxCall,
  type Snapshot,
} from '@zombie/contracts';
import {
  openingSections,
  page,
  resultRoom,
  shownResult,
  storedOutput,
  workspaceOf,
  type EventBody,
  type PlainCall,
} from '@zombie/run';
import { JobInterrupted } from './jobs';
import { carriedOver } from './stage-steps';
import { job, ownerOf, type StepContext } from './step-context';

interface Result {
  text: string;
  is_error: boolean;
  /** Where `text` is stored already. */
  payload?: Payload;
  snapshot?: Snapshot | null;
}

const OUTCOME_UNKNOWN =
  'The outcome of this command is unknown: the runtime lost track of it. Tracked files are as they were before ' +
  'it. Check what it did before you run it again.';

async function inSandbox(context: StepContext, call: SandboxCall): Promise<Result> {
  const { state, bus } = context;
  const input = { workspace: workspaceOf(state), call, max_bytes: resultRoom(state) };
  try {
    const { output, is_error, snapshot } = await job(context, 'tool', state.toolCalls + 1, input);
    return { text: await readPayload(bus.blobs, output), is_error, payload: output, snapshot };
  } catch (error) {
    if (error instanceof JobInterrupted) return { text: OUTCOME_UNKNOWN, is_error: true };
    throw error;
  }
}

async function readOutput(context: StepContext, id: string, offset: number): Promise<Result> {
  const { state, bus } = context;
  const stored = storedOutput(state, id);
  const text = stored
    ? plainText(await readPayload(bus.blobs, stored))
    : openingSections(state, await carriedOver(context)).find((section) => section.id === id)?.text;
  return text === undefined
    ? { text: 'There is no such text. Use the id from the line that marks a cut.', is_error: true }
    : { text: page(text, offset, resultRoom(state)), is_error: false };
}

async function resultOf(context: StepContext, call: PlainCall): Promise<Result> {
  switch (call.name) {
    case 'read_file':
    case 'write_file':
    case 'edit_file':
    case 'shell':
      return inSandbox(context, call);
    case 'read_output':
      return readOutput(context, call.input.id, call.input.offset ?? 0);
    case 'stage_checkpoint':
      return { text: 'Checkpoint saved.', is_error: false };
    default:
      return context.bus.calls.persistently(rpc.memoryTool, { owner: ownerOf(context.state), call }, context.signal);
  }
}

export async function runTool(context: StepContext, call_id: string, call: PlainCall): Promise<EventBody[]> {
  const { text: whole, is_error, payload, snapshot } = await resultOf(context, call);
  const text = shownResult(context.state, call.name, whole);
  const output = text === whole ? undefined : (payload ?? (await toPayload(context.bus.blobs, whole)));
  const data = { call_id, name: call.name, is_error, text, output, snapshot: snapshot ?? undefined };
  return [{ type: 'tool_finished', data }];
}
