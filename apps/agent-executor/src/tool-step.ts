import {
  cronRpc,
  plainText,
  readPayload,
  rpc,
  toPayload,
  type Payload,
  type SandboxCall,
  type Snapshot,
} from '@zombie/contracts';
import {
  FENCE_BYTES,
  fenced,
  isMcpCall,
  isUnsafeRequest,
  joinedDelivery,
  openingSections,
  page,
  resultRoom,
  shownResult,
  storedOutput,
  workspaceOf,
  type EventBody,
  type PlainCall,
  type Step,
} from '@zombie/run';
import { JobInterrupted } from './jobs';
import { callMcpTool } from './mcp-steps';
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

const REQUEST_UNKNOWN =
  'The outcome of this request is unknown: the runtime was interrupted, and it may have been carried out. ' +
  'Check before you send it again.';

async function textNamed(context: StepContext, id: string): Promise<{ text: string; outside?: boolean } | undefined> {
  const { state, bus } = context;
  const joined = joinedDelivery(state, id);
  const stored = joined ?? storedOutput(state, id);
  if (stored) return { text: plainText(await readPayload(bus.blobs, stored)), outside: joined !== undefined };
  return openingSections(state, await carriedOver(context)).find((section) => section.id === id);
}

async function readOutput(context: StepContext, id: string, offset: number): Promise<Result> {
  const found = await textNamed(context, id);
  if (!found) return { text: 'There is no such text. Use the id from the line that marks a cut.', is_error: true };
  const room = resultRoom(context.state);
  const text = found.outside ? fenced(page(found.text, offset, room - FENCE_BYTES)) : page(found.text, offset, room);
  return { text, is_error: false };
}

async function resultOf(context: StepContext, call: PlainCall): Promise<Result> {
  const { bus, state, signal } = context;
  if (state.maybeBegun && isUnsafeRequest(call)) return { text: REQUEST_UNKNOWN, is_error: true };
  if (isMcpCall(call)) return callMcpTool(context, call);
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
    case 'http_request':
    case 'web_fetch':
      return context.network.run(state.request.profile, call, signal);
    case 'cron_add':
    case 'cron_list':
    case 'cron_remove':
      return bus.calls.persistently(cronRpc.tool, { owner: ownerOf(state), number: state.toolCalls + 1, call }, signal);
    default:
      return bus.calls.persistently(
        rpc.memoryTool,
        { owner: ownerOf(state), number: state.toolCalls + 1, call },
        signal,
      );
  }
}

async function finished(context: StepContext, call_id: string, call: PlainCall, result: Result): Promise<EventBody[]> {
  const { text: whole, is_error, payload, snapshot } = result;
  const text = shownResult(context.state, call.name, whole);
  const output = text === whole ? undefined : (payload ?? (await toPayload(context.bus.blobs, whole)));
  const data = { call_id, name: call.name, is_error, text, output, snapshot: snapshot ?? undefined };
  return [{ type: 'tool_finished', data }];
}

export async function runTool(context: StepContext, call_id: string, call: PlainCall): Promise<EventBody[]> {
  return finished(context, call_id, call, await resultOf(context, call));
}

/** Nobody is woken for a request that could not leave. */
export async function vetRequest(
  context: StepContext,
  { call, asking }: Extract<Step, { kind: 'vet_request' }>,
): Promise<EventBody[]> {
  const { network, state, signal } = context;
  const refusal = await network.vet(state.request.profile, call, signal);
  // Nor for a run that was stopped meanwhile.
  signal.throwIfAborted();
  return refusal ? finished(context, asking.call_id, call, refusal) : [{ type: 'approval_requested', data: asking }];
}
