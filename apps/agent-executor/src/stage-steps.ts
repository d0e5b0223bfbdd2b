import { rpc } from '@zombie/contracts';
import { gateReport, openFailure, stageOpening, type Carried, type EventBody, type EventData } from '@zombie/run';
import { plainOutput } from './gate-steps';
import { ownerOf, type StepContext } from './step-context';

const CARRIED_FAILURE_BYTES = 16 * 1024;

async function recall({ bus, state, signal }: StepContext): Promise<string> {
  if (!state.checkpoint) return '';
  const request = { owner: ownerOf(state), key: state.checkpoint.checkpoint_id };
  const { entry } = await bus.calls.persistently(rpc.recall, request, signal);
  // Memory can lose what the log cannot, and anyone's note of the same key must not pass for the checkpoint.
  return entry?.category === 'checkpoint' ? entry.content : state.checkpoint.summary;
}

export async function carriedOver(context: StepContext): Promise<Carried> {
  const failure = openFailure(context.state);
  const output = failure && (await plainOutput(context.bus.blobs, failure));
  return {
    checkpoint: await recall(context),
    gateFailure: failure && output ? gateReport(failure, output, CARRIED_FAILURE_BYTES) : '',
  };
}

export async function openStage(context: StepContext): Promise<EventBody[]> {
  return stageOpening(context.state, await carriedOver(context));
}

export async function saveCheckpoint(
  { bus, state, signal }: StepContext,
  checkpoint: EventData<'checkpoint_saved'>,
): Promise<EventBody[]> {
  const { checkpoint_id: id, summary } = checkpoint;
  await bus.calls.persistently(rpc.saveCheckpoint, { owner: ownerOf(state), id, summary }, signal);
  return [{ type: 'checkpoint_saved', data: checkpoint }];
}
