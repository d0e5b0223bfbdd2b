import type { RunRequest } from '@zombie/contracts';
import { inheritedEvents, upcast, type CurrentEvent, type DatedEvent, type EventData } from '@zombie/log';
import { currentTranscript } from '@zombie/transcript';
import { calls } from './calls/slice';
import { conversation } from './conversation/slice';
import { delivery } from './delivery/slice';
import { inbox } from './inbox/slice';
import { lifecycle } from './lifecycle/slice';
import { models } from './models/slice';
import { money } from './money/slice';
import { outside } from './outside/slice';
import { present } from './present';
import { needsOnlyDelivery, requestAfterResume } from './resume';
import { reviews } from './review/slice';
import { side } from './side/slice';
import { intoSide, outOfSide } from './side/switch';
import type { FoldContext, FoldedType, Slice } from './slice';
import type { RunState, Slices } from './state';
import { update } from './update/slice';
import { verification } from './verification/slice';
import { workspace } from './workspace/slice';

const named: { [Name in keyof Slices]: Slice<Slices[Name]> } = {
  lifecycle,
  workspace,
  inbox,
  conversation,
  calls,
  side,
  outside,
  models,
  money,
  verification,
  reviews,
  delivery,
  update,
};
const slices = Object.entries(named) as [keyof Slices, Slice<object>][];

type Handler = (own: object, data: unknown, moment: FoldContext) => object;

function changed(before: RunState, changeOf: (slice: Slice<object>, own: object) => object | undefined): RunState {
  const after: Record<keyof Slices, object> = { ...before };
  for (const [name, slice] of slices) {
    const change = changeOf(slice, before[name]);
    if (change) after[name] = { ...before[name], ...change };
  }
  return after as RunState;
}

const begin = (request: RunRequest, at: string): RunState =>
  changed({ request, transcript: currentTranscript.empty } as RunState, (slice) => slice.initial(request, at));

function resumed(before: RunState, order: EventData<'run_resumed'>, at: string): RunState {
  const onlyDelivers = order.accepted !== undefined || needsOnlyDelivery(before, order);
  const moment = { before, at, onlyDelivers };
  const after = changed(before, (slice, own) => slice.resume(own, order, moment));
  return { ...after, request: requestAfterResume(before.request, order) };
}

function slicesAfter(before: RunState, { type, data, at }: CurrentEvent): RunState {
  const moment = { before, at };
  const folded = (type: FoldedType): RunState =>
    changed(before, ({ on }, own) => (on[type] as Handler | undefined)?.(own, data, moment));
  switch (type) {
    case 'run_requested':
      throw new Error("The run's log has two beginnings.");
    case 'run_rebound':
      return { ...before, request: data };
    case 'run_resumed':
      return resumed(before, data, at);
    case 'run_forked': {
      const past = fold(inheritedEvents(data));
      return changed(before, (slice) => slice.fork(past, data, moment));
    }
    case 'side_started':
      return { ...folded(type), ...intoSide(before, data) };
    case 'side_ended':
      return { ...folded(type), ...outOfSide(before) };
    default:
      return folded(type);
  }
}

/** A run's state is its events, folded by this function from `undefined`. An event that no slice knows changes nothing. */
export function evolve(state: RunState | undefined, event: DatedEvent): RunState {
  const after =
    !state && event.type === 'run_requested'
      ? begin(event.data, event.at)
      : slicesAfter(present(state, 'beginning'), upcast(event));
  after.transcript = currentTranscript.evolve(after.transcript, event);
  return after;
}

export const fold = (events: readonly DatedEvent[]): RunState =>
  present(events.reduce<RunState | undefined>(evolve, undefined), 'beginning');

/** Each event with the state after it. */
export function* folding<Event extends DatedEvent>(events: Iterable<Event>): Generator<[Event, RunState]> {
  let state: RunState | undefined;
  for (const event of events) yield [event, (state = evolve(state, event))];
}
