import { costOf } from '@zombie/budget';
import { plainText, type ModelOutcome, type Payload } from '@zombie/contracts';
import { resultRoom } from './context';
import type { EventBody, EventData } from './events';
import { excerpt, readOnMark } from './excerpt';
import { gateOutputId, newOutputId } from './gate-loop';
import { modelOf, openStage, present, type RunState } from './state';

/** The event for how the request in flight turned out, with its cost. */
export function modelEvent(state: RunState, outcome: ModelOutcome): EventBody {
  const { request, worst_case_nanos } = present(openStage(state).inFlight, 'model request');
  if ('failure' in outcome) {
    const { usage, maybe_billed } = outcome.failure;
    const estimated = maybe_billed && !usage;
    const cost_nanos = estimated ? worst_case_nanos : usage ? costOf(modelOf(state), usage) : 0;
    return { type: 'model_failed', data: { ...outcome.failure, request, cost_nanos, estimated } };
  }
  if (outcome.reply.estimated) {
    const usage = { ...outcome.reply.usage, input_tokens: openStage(state).inputBound };
    const data = { ...outcome.reply, usage, request, cost_nanos: worst_case_nanos, overrun_nanos: 0 };
    return { type: 'model_replied', data };
  }
  const cost_nanos = costOf(modelOf(state), outcome.reply.usage);
  const overrun_nanos = Math.max(0, cost_nanos - worst_case_nanos);
  return { type: 'model_replied', data: { ...outcome.reply, request, cost_nanos, overrun_nanos } };
}

const toolOutputId = (call: number): string => `output-${call}`;

/** What the model gets to see of the next tool result. A result that fits is shown exactly, unless a terminal wrote it. */
export function shownResult(state: RunState, name: string, output: string): string {
  const room = resultRoom(state);
  const mark = readOnMark(toolOutputId(state.toolCalls + 1));
  const exact = name !== 'shell' && output.length <= room && excerpt(output, room, mark) === output;
  return exact ? output : excerpt(plainText(output), room, mark);
}

/** The stored output that `read_output` knows as `id`. Offsets count in its plain text. */
export function storedOutput(state: RunState, id: string): Payload | undefined {
  const comparison = state.comparisons.find(({ loop }) => newOutputId(loop) === id);
  if (comparison) return { text: comparison.new_output };
  const streams = ['stdout', 'stderr'] as const;
  const ofLoop = (loop: EventData<'gate_finished'>, index: number): Payload[] =>
    streams.filter((stream) => gateOutputId(index + 1, stream) === id).map((stream) => loop[stream]);
  return state.outputs.find(({ call }) => toolOutputId(call) === id)?.payload ?? state.gateLoops.flatMap(ofLoop)[0];
}
