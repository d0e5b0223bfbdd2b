import { OUR_MCP_SERVER, textOf } from '@zombie/contracts';
import type { EventData } from '@zombie/log';
import { unknownLine } from '../calls/lines';
import { openCall } from '../calls/state';
import { openRequest } from '../money/state';
import { present } from '../present';
import type { FoldContext, Slice } from '../slice';
import type { RunState } from '../state';
import { fenced } from '../text/excerpt';
import { hasAnswered, isFruitless } from './ending';
import { isOutside, type LastSeen, type Outside, type Turn } from './state';

/** A save is a moment behind the agent, and a result may not have reached it. */
const CALLS_IN_DOUBT = 3;

const told = ({ untold }: Outside, { text }: { text: string }, { before }: FoldContext): Partial<Outside> =>
  isOutside(before) && !untold.includes(text) ? { untold: [...untold, text] } : {};

function seen({ turn }: Outside, last: LastSeen, by: string | undefined): Partial<Outside> {
  const isAside = by === 'aside';
  if (!turn || by === 'subagent' || (isAside && turn.last && !turn.last.isAside)) return {};
  return { turn: { ...turn, last: { ...last, isAside } } };
}

const inTurn = ({ turn }: Outside, change: Partial<Turn>): Partial<Outside> =>
  turn ? { turn: { ...turn, ...change } } : {};

/** A call arrives at the MCP server with no word of who made it, and Codex makes it from within a script. */
function afterCalls({ blocks }: EventData<'model_replied'>, by: string | undefined): Partial<Turn> {
  const calls = blocks.filter(({ type }) => type === 'tool_call');
  if (JSON.stringify(calls).includes(`${OUR_MCP_SERVER}__finish`)) return { isHelperFinishing: by === 'subagent' };
  return calls.length > 0 && by === 'agent' ? { hasGoneOn: true, isHelperFinishing: false } : {};
}

const askerOf = (state: RunState, request: number): string | undefined => openRequest(state, request).by;

function cutShortBy(before: RunState, ended: EventData<'agent_ended'>, isAbandoned = false): Outside['cutShort'] {
  const { outside, calls } = before;
  if (hasAnswered(before, ended) || !outside.turn?.replies) return null;
  return {
    ...ended,
    calls: [
      ...calls.lines.slice(-CALLS_IN_DOUBT),
      ...calls.open.filter(({ isOwn, progress }) => isOwn ?? (isAbandoned && progress !== 'waiting')).map(unknownLine),
    ],
  };
}

const idle = { turn: null, isPrepared: false };
const unprepared = (): Partial<Outside> => ({ isPrepared: false });
const fresh = { sessionId: null, session: null, cutShort: null };

/** A stage may end, or be forked, in the middle of a turn. */
const stoppedIn = (state: RunState): Outside['cutShort'] =>
  state.outside.turn ? cutShortBy(state, { how: 'lost', exit_code: null, output: '' }, true) : state.outside.cutShort;

export const outside: Slice<Outside> = {
  initial: () => ({ ...idle, ...fresh, turns: 0, preparations: 0, untold: [], fruitless: 0 }),
  on: {
    stage_started(own, { opening, continues }, moment) {
      if (!isOutside(moment.before)) return {};
      return { fruitless: 0, ...(continues ? told(own, { text: opening }, moment) : { ...fresh, untold: [opening] }) };
    },
    notice_added: (own, notice, moment) => ({
      ...told(own, notice, moment),
      ...(notice.reason === 'cut_short' && { cutShort: null }),
    }),
    repair_requested: told,
    guard_raised: told,
    check_raised: told,
    tool_finished(own, { call_id, name, content, is_error }, moment) {
      if (own.turn) return name === 'finish' && !is_error ? inTurn(own, { hasGoneOn: false }) : {};
      if (!isOutside(moment.before)) return {};
      const { number } = openCall(moment.before, call_id);
      const lead = `[Runtime: your call of ${name} (number ${number}) now has its ${is_error ? 'error' : 'result'}.]`;
      return told(own, { text: `${lead}\n${fenced(textOf(content))}` }, moment);
    },
    agent_prepared: ({ preparations }) => ({ isPrepared: true, preparations: preparations + 1 }),
    provider_awaited: unprepared,
    agent_started: (_own, { turn, session_id }) => ({
      turns: turn,
      turn: { number: turn, replies: 0, last: null },
      sessionId: session_id,
    }),
    model_requested: (own, { relayed }) => seen(own, { kind: 'unfinished', text: '' }, relayed?.by),
    model_replied(own, reply, { before }) {
      if (!own.turn) return {};
      const by = askerOf(before, reply.request);
      const counted = { ...own, turn: { ...own.turn, ...afterCalls(reply, by), replies: own.turn.replies + 1 } };
      const last: LastSeen = { kind: reply.stop === 'finished' ? 'answer' : 'unfinished', text: textOf(reply.blocks) };
      return { ...counted, ...seen(counted, last, by) };
    },
    allowance_awaited: (own) => seen(own, { kind: 'unfinished', text: '' }, 'agent'),
    run_claimed: (own) => inTurn(own, { wasInterrupted: true }),
    model_failed: (own, { request, message }, { before }) =>
      seen(own, { kind: 'failure', text: message }, askerOf(before, request)),
    request_refused: (own, { message, by }) => seen(own, { kind: 'refusal', text: message }, by),
    agent_saved: (own, { session, snapshot }) => ({
      ...((session ?? snapshot) && inTurn(own, { hasSaved: true })),
      ...(session && { session: session.pack, untold: [] }),
    }),
    agent_ended({ fruitless, turn }, ended, { before }) {
      present(turn, 'turn of the agent');
      const count = hasAnswered(before, ended) ? 0 : fruitless + Number(isFruitless(before, ended));
      return { ...idle, fruitless: count, cutShort: cutShortBy(before, ended) };
    },
    stage_ended: (_own, _data, { before }) => ({ ...idle, cutShort: stoppedIn(before) }),
  },
  resume: () => ({}),
  fork: (past) => ({ ...past.outside, ...idle, fruitless: 0, cutShort: stoppedIn(past) }),
};
