import { oneLine } from '@zombie/contracts';
import type { EventData } from '@zombie/log';
import { MAX_ATTEMPTS } from '../conversation/model-problems';
import { openStage, type Conversation } from '../conversation/state';
import type { RunState } from '../state';

// What a turn came to is read from what the gateway saw. Agents exit with 0 after a refusal, and with 1 after their work.

type Ended = EventData<'agent_ended'>;

const MAX_FRUITLESS_TURNS = 3;
const FIRST_SIGNAL_CODE = 129;

function answerIn({ outside: { turn } }: RunState, { how, exit_code }: Ended): string | undefined {
  const isByItself = how === 'exited' && exit_code !== null && exit_code < FIRST_SIGNAL_CODE;
  return isByItself && turn?.last?.kind === 'answer' ? turn.last.text : undefined;
}

/** Its last call was `finish`, so all that is left of its turn is a closing word. */
export const hasFinished = (state: RunState): boolean => openStage(state).answered && !state.outside.turn?.hasGoneOn;

/** A turn that is lost may have taken files with it, whatever the agent had said. */
export const hasAnswered = (state: RunState, ended: Ended): boolean =>
  ended.how !== 'lost' && (hasFinished(state) || answerIn(state, ended) !== undefined);

/** An agent that gives up on its provider, or on a wait for money, is not at fault. Nor is one whose work was kept. */
export function isFruitless(state: RunState, ended: Ended): boolean {
  const { turn } = state.outside;
  if (ended.how === 'lost') return Boolean(turn?.replies && !turn.hasSaved);
  const hasWaited = openStage(state).retryAfter !== null || state.money.allowance.kind === 'awaited';
  return ended.how === 'exited' && !hasAnswered(state, ended) && !hasWaited;
}

/** Requests that fail cost nothing, so only this bounds them. */
export const keepsFailing = (state: RunState): boolean => openStage(state).strikes >= MAX_ATTEMPTS;

function problemOf(state: RunState, ended: Ended): Conversation['problem'] {
  const { turn, fruitless } = state.outside;
  const [name, last] = [state.request.profile.agent?.name, turn?.last];
  const failed = (message: string): Conversation['problem'] => ({ label: 'agent_failed', message });
  if (keepsFailing(state)) return failed(`${MAX_ATTEMPTS} requests of ${name} failed in a row. ${last?.text ?? ''}`);
  if (!isFruitless(state, ended)) return null;
  const code = ended.exit_code === null ? '' : `, with exit code ${ended.exit_code}`;
  const printed = ended.output && ` It printed: ${oneLine(ended.output, 1000)}`;
  if (!last && code && !turn?.wasInterrupted) {
    return failed(`${name} ended before it asked the model anything${code}.${printed}`);
  }
  if (last?.kind === 'refusal') return failed(`The gateway refused a request of ${name}. ${last.text}`);
  if (fruitless + 1 < MAX_FRUITLESS_TURNS) return null;
  const why =
    ended.how === 'lost' ? ' Its gate-runner was lost.' : last?.kind === 'failure' ? ` ${last.text}` : printed;
  return failed(`${name} ended ${MAX_FRUITLESS_TURNS} times in a row with no answer${code}.${why}`);
}

export function afterTurn(state: RunState, ended: Ended): Partial<Conversation> {
  const { finish, problem } = state.conversation;
  const [stage, answer] = [openStage(state), answerIn(state, ended)];
  if (!hasAnswered(state, ended)) {
    return { stage: { ...stage, answered: false }, problem: problem ?? problemOf(state, ended) };
  }
  const done = { stage: { ...stage, answered: true, retryAfter: null, strikes: 0 }, problem: null };
  if (stage.answered || answer === undefined) return done;
  return { ...done, answer, finish: finish && { ...finish, outcome: 'done', summary: answer } };
}
