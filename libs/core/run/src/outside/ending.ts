import { oneLine } from '@zombie/contracts';
import type { EventData } from '@zombie/log';
import { openStage, type Conversation } from '../conversation/state';
import type { RunState } from '../state';

// What a turn came to is read from what the gateway saw. Agents exit with 0 after a refusal, and with 1 after their work.

type Ended = EventData<'agent_ended'>;

const MAX_FRUITLESS_TURNS = 3;

function answerIn({ outside: { turn } }: RunState, { how, exit_code }: Ended): string | undefined {
  return how === 'exited' && exit_code !== null && turn?.last?.kind === 'answer' ? turn.last.text : undefined;
}

/** It has called `finish`, or has ended by itself after a reply with no call. */
export const hasAnswered = (state: RunState, ended: Ended): boolean =>
  openStage(state).answered || answerIn(state, ended) !== undefined;

/** An agent that gives up on its provider, or on a wait for money, is not at fault. */
export const isFruitless = (state: RunState, ended: Ended): boolean =>
  ended.how === 'exited' &&
  !hasAnswered(state, ended) &&
  !openStage(state).retryAfter &&
  state.money.allowance.kind !== 'awaited';

function problemOf(state: RunState, ended: Ended): Conversation['problem'] {
  const { turn, fruitless } = state.outside;
  const [name, last] = [state.request.profile.agent?.name, turn?.last];
  if (!isFruitless(state, ended)) return null;
  const code = ended.exit_code === null ? '' : `, with exit code ${ended.exit_code}`;
  const printed = ended.output && ` It printed: ${oneLine(ended.output, 1000)}`;
  const failed = (message: string): Conversation['problem'] => ({ label: 'agent_failed', message });
  if (!last && code) return failed(`${name} ended before it asked the model anything${code}.${printed}`);
  if (last?.kind === 'refusal') return failed(`The gateway refused a request of ${name}. ${last.text}`);
  if (fruitless + 1 < MAX_FRUITLESS_TURNS) return null;
  const why = last?.kind === 'failure' ? ` ${last.text}` : printed;
  return failed(`${name} ended ${MAX_FRUITLESS_TURNS} times in a row with no answer${code}.${why}`);
}

export function afterTurn(state: RunState, ended: Ended): Partial<Conversation> {
  const { finish, problem } = state.conversation;
  const [stage, answer] = [openStage(state), answerIn(state, ended)];
  if (!hasAnswered(state, ended)) return { problem: problem ?? problemOf(state, ended) };
  const done = { stage: { ...stage, answered: true, retryAfter: null }, problem: null };
  if (stage.answered || answer === undefined) return done;
  return { ...done, answer, finish: finish && { ...finish, outcome: 'done', summary: answer } };
}
