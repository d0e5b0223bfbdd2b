import { BadInput, Conflict, type ToolCall, type ToolDefinition } from '@zombie/contracts';
import { callLine } from './checkpoint';
import type { DatedEvent, EventBody, EventData } from './events';
import { evolve } from './evolve';
import { callText, mayActOutside } from './forked';
import { fixedTokens, promptFor } from './prompt';
import { currentStages, hasRepo, modelOf, present, type RunState } from './state';
import { gistOf, readCall } from './tools';

/** Each event with the state after it. */
export function* folding<Event extends DatedEvent>(events: Iterable<Event>): Generator<[Event, RunState]> {
  let state: RunState | undefined;
  for (const event of events) yield [event, (state = evolve(state, event))];
}

export function checkSeq(events: readonly unknown[], seq: number): void {
  if (seq > events.length) throw new BadInput(`There is no step ${seq}: the run's log has ${events.length}.`);
}

/** The state after the event `seq`. */
export function stateAt(events: readonly DatedEvent[], seq: number): RunState {
  checkSeq(events, seq);
  return present(events.slice(0, seq).reduce<RunState | undefined>(evolve, undefined), 'beginning');
}

const awaitsEffect = (state: RunState): boolean =>
  (state.stage?.pending ?? []).some((each) => {
    const { call } = readCall(each);
    return call !== undefined && mayActOutside(state, call);
  });

/**
 * How many events a fork at `seq` inherits. That is `seq`, except that it goes back into a conversation that has been
 * closed for good, and on past the choice of a base and past calls that must not be made twice.
 */
export function forkPoint(events: readonly DatedEvent[], seq: number): number {
  checkSeq(events, seq);
  let [point, lastOpen] = [0, 0];
  let waiting = false;
  for (const [event, state] of folding(events)) {
    if (point >= seq && !waiting) break;
    point++;
    if (state.stage) lastOpen = point;
    const isOver = !state.stage && (currentStages(state).at(-1)?.ended ?? 'context_full') !== 'context_full';
    if (point >= seq && isOver) return lastOpen;
    const lacksBase = hasRepo(state) && !state.repo && events.some(({ type }) => type === 'repo_inspected');
    const lacksPast = state.request.fork !== undefined && !state.inherited;
    waiting = event.type !== 'run_ended' && (awaitsEffect(state) || lacksBase || lacksPast);
  }
  if (waiting)
    throw new Conflict(
      `The original is still making the calls of step ${seq}, or waits for their approval. Fork it once they are done.`,
    );
  return point;
}

type Effect = EventData<'run_forked'>['effects'][number];

/** Every call that the original began and that may have acted outside, whatever came of it. */
function effectsOf(events: readonly DatedEvent[], point: number): Effect[] {
  const effects: Effect[] = [];
  let seq = 0;
  let open: ToolCall | undefined;
  for (const [event, state] of folding(events)) {
    const is_later = ++seq > point;
    if (event.type === 'run_forked') effects.push(...event.data.effects);
    if (event.type === 'stage_ended') open = undefined;
    if (event.type === 'tool_finished' && open) {
      const [begun, { text, is_error }] = [present(effects.pop(), 'call'), event.data];
      const line = callLine(state.toolCalls, open, event.data);
      if (open.name === 'shell') effects.push({ ...begun, line, call: null });
      else if (!(is_error && text.startsWith('Not sent'))) effects.push({ ...begun, line, result: { text, is_error } });
      open = undefined;
    }
    const toolCall = event.type === 'tool_started' ? state.stage?.pending[0] : undefined;
    const call = toolCall && readCall(toolCall).call;
    if (!toolCall || !call || !mayActOutside(state, call)) continue;
    effects.push({ call: callText(call), line: `${gistOf(toolCall, 100)} -> outcome unknown`, is_later });
    open = toolCall;
  }
  return effects;
}

/** The event that gives a fork its past, from the whole log of the original. */
export function inheritance(
  state: RunState,
  original: readonly DatedEvent[],
  served: readonly ToolDefinition[] = [],
): EventBody {
  const { request } = state;
  const { seq, own_profile } = present(request.fork, 'fork');
  const past = stateAt(original, seq);
  const prompt = own_profile ? promptFor(request, served) : past.prompt;
  const isSame = modelOf(past).id === modelOf(state).id && JSON.stringify(prompt) === JSON.stringify(past.prompt);
  const recast = past.stage && prompt && !isSame ? { prompt, fixed_tokens: fixedTokens(request, prompt) } : undefined;
  const events = original.slice(0, seq).map(({ type, at, data }) => ({ type, at, data }));
  return { type: 'run_forked', data: { events, effects: effectsOf(original, seq), recast } };
}
