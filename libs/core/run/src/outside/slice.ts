import { textOf } from '@zombie/contracts';
import type { EventData } from '@zombie/log';
import { unknownLine } from '../calls/lines';
import { openCall } from '../calls/state';
import { openRequest } from '../money/state';
import { present } from '../present';
import type { FoldContext, Slice } from '../slice';
import type { RunState } from '../state';
import { fenced } from '../text/excerpt';
import { hasAnswered, isFruitless } from './ending';
import { isOutside, type LastSeen, type Outside } from './state';

/** A save is a moment behind the agent, so a crash may take these calls with it. */
const CALLS_IN_DOUBT = 3;

const told = ({ untold }: Outside, { text }: { text: string }, { before }: FoldContext): Partial<Outside> =>
  isOutside(before) && !untold.includes(text) ? { untold: [...untold, text] } : {};

function seen({ turn }: Outside, last: LastSeen, by: string | undefined): Partial<Outside> {
  const isAside = by === 'aside';
  if (!turn || by === 'subagent' || (isAside && turn.last && !turn.last.isAside)) return {};
  return { turn: { ...turn, last: { ...last, isAside } } };
}

const askerOf = (state: RunState, request: number): string | undefined => openRequest(state, request).by;

function cutShortBy(before: RunState, ended: EventData<'agent_ended'>, isAbandoned = false): Outside['cutShort'] {
  const { outside, calls } = before;
  if (hasAnswered(before, ended) || !outside.turn?.replies) return null;
  const unsaved = ended.exit_code === null ? calls.lines.slice(-CALLS_IN_DOUBT) : [];
  return {
    ...ended,
    calls: [
      ...unsaved,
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
      if (own.turn || !isOutside(moment.before)) return {};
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
    model_replied(own, { request, stop, blocks }, { before }) {
      if (!own.turn) return {};
      const counted = { ...own, turn: { ...own.turn, replies: own.turn.replies + 1 } };
      const last: LastSeen = { kind: stop === 'finished' ? 'answer' : 'unfinished', text: textOf(blocks) };
      return { ...counted, ...seen(counted, last, askerOf(before, request)) };
    },
    model_failed: (own, { request, message }, { before }) =>
      seen(own, { kind: 'failure', text: message }, askerOf(before, request)),
    request_refused: (own, { message }) =>
      own.turn?.last?.kind === 'answer' ? {} : seen(own, { kind: 'refusal', text: message }, 'agent'),
    agent_saved: (_own, { session }) => (session ? { session: session.pack, untold: [] } : {}),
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
