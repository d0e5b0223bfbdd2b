import { frozenTools, stageOpening, type CarryOver } from '@zombie/agents';
import { byteLength, limits, plainText, readPayload, rpc, type MemoryEntry } from '@zombie/contracts';
import type { EventBody, EventData } from '@zombie/log';
import { attachmentEvents, comparisonOf, evolve, gateReport, handOffKey, openFailure } from '@zombie/run';
import { plainOutput } from './gate-steps';
import { servedTools } from './mcp-steps';
import { ownerOf, type StepContext } from './step-context';

const CARRIED_FAILURE_BYTES = 16 * 1024;

async function recall({ bus, state, signal }: StepContext): Promise<string> {
  if (!state.conversation.checkpoint) return '';
  const read = async (key: string): Promise<MemoryEntry | null> =>
    (await bus.calls.persistently(rpc.recall, { owner: ownerOf(state), key }, signal)).entry;
  const entry = await read(state.conversation.checkpoint.checkpoint_id);
  // Memory can lose what the log cannot, and anyone's note of the same key must not pass for the checkpoint.
  const summary = entry?.category === 'checkpoint' ? entry.content : state.conversation.checkpoint.summary;
  const key = handOffKey(summary);
  const note = key && byteLength(key) <= limits.memoryKeyBytes && (await read(key));
  if (!note) return summary;
  const named = JSON.stringify(key);
  if (note.zombie === ownerOf(state).zombie) return `${summary}\n\nYour note ${named}:\n${note.content}`;
  // As a tool result it is data. Here it would read as the agent's own words.
  return `${summary}\n\nThe note ${named} is not yours: another agent, ${note.zombie}, wrote it. memory_recall reads it.`;
}

async function noteIndex({ bus, state, signal }: StepContext): Promise<string> {
  const ask = { owner: ownerOf(state), stage: state.conversation.closedStages.length + 1 };
  return (await bus.calls.persistently(rpc.noteIndex, ask, signal)).text;
}

export async function carriedOver(context: StepContext): Promise<CarryOver> {
  const failure = openFailure(context.state);
  const output = failure && (await plainOutput(context.bus.blobs, failure));
  const payload = context.state.request.trigger?.payload;
  return {
    event: payload ? plainText(await readPayload(context.bus.blobs, payload)) : '',
    now: new Date(),
    notes: await noteIndex(context),
    checkpoint: await recall(context),
    gateFailure:
      failure && output ? gateReport(failure, output, CARRIED_FAILURE_BYTES, comparisonOf(context.state, failure)) : '',
  };
}

export async function openStage(context: StepContext): Promise<EventBody[]> {
  const tools = frozenTools(context.state);
  const served = tools ? { tools } : await servedTools(context);
  if ('refusal' in served) return [{ type: 'run_refused', data: served.refusal }];
  const opening = stageOpening(context.state, await carriedOver(context), served.tools);
  const { agent, profile } = context.state.request;
  if (!agent?.attachments || profile.agent) return opening;
  const at = new Date().toISOString();
  return [
    ...opening,
    ...attachmentEvents(opening.reduce((state, event) => evolve(state, { ...event, at }), context.state)),
  ];
}

export async function saveCheckpoint(
  { bus, state, signal }: StepContext,
  { checkpoint_id: id, summary }: EventData<'checkpoint_saved'>,
): Promise<void> {
  await bus.calls.persistently(rpc.saveCheckpoint, { owner: ownerOf(state), id, summary }, signal);
}
