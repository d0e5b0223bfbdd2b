import type { RunEvent } from '@zombie/log';
import { lastRelayed, type Pieces } from '@zombie/transcript';

export type RequestEvent = Extract<RunEvent, { type: 'model_requested' }>;

const requestsIn = (events: readonly RunEvent[]): RequestEvent[] =>
  events.filter((event) => event.type === 'model_requested');

/** The request that led to step `seq`, if that is a reply or a call. Otherwise it is the last that was sent by then. */
export function requestBehind(events: readonly RunEvent[], seq: number): RequestEvent | undefined {
  const [past, step] = [events.slice(0, seq), events[seq - 1]];
  const call = step?.type === 'tool_started' || step?.type === 'tool_finished' ? step.data.call_id : undefined;
  const makesIt = (event: RunEvent): boolean =>
    event.type === 'model_replied' && event.data.blocks.some((block) => 'id' in block && block.id === call);
  const reply = call === undefined ? step : past.findLast(makesIt);
  const number = reply?.type === 'model_replied' || reply?.type === 'model_failed' ? reply.data.request : undefined;
  return requestsIn(past).findLast(({ data }) => number === undefined || data.request === number);
}

/** Undefined unless the request is an outside agent's. */
export const piecesOf = (events: readonly RunEvent[], { seq }: RequestEvent): Pieces | undefined =>
  lastRelayed(requestsIn(events.slice(0, seq)).map(({ data }) => data));
