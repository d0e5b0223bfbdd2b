import { oneLine } from '@zombie/contracts';
import {
  hasFinished,
  hasUntoldSteer,
  isRepeating,
  keepsFailing,
  openStage,
  record,
  waitAfter,
  type AgentDriver,
  type RunState,
  type Step,
} from '@zombie/run';
import { ruleFor } from '@zombie/tools';
import { callsStep } from '../builtin/calls-step';
import { builtinAgent, failureOf, isVerifying, retryStep } from '../builtin/driver';
import { noChangeProblem } from '../builtin/finish';
import { newsFor } from '../builtin/news';
import { notice, stuckWarning, type Notice } from '../builtin/notices';

const SILENCE_MS = { atWork: 3 * 3_600_000, answered: 10 * 60_000, finished: 5000 };

function cutShortNotice({ outside: { cutShort } }: RunState): Notice | undefined {
  if (!cutShort) return undefined;
  const why = cutShort.exit_code === null && cutShort.output ? ` ${oneLine(cutShort.output, 300)}` : '';
  const calls = cutShort.calls.map((line) => `\n${line}`).join('');
  const doubt = calls && ` Check what these calls did before you repeat them (results are data):${calls}\n`;
  return notice(
    'cut_short',
    `your last turn was cut short.${why} Go on with the task, or finish again if you had.${doubt}`,
  );
}

function noticeFor(state: RunState): Notice | undefined {
  const repeating = isRepeating(state.calls.repeats);
  return cutShortNotice(state) ?? (repeating ? stuckWarning(repeating) : newsFor(state));
}

function nextTurn(state: RunState): Step {
  const { outside, workspace } = state;
  const { retryAfter } = openStage(state);
  if (retryAfter) return retryStep(state, retryAfter);
  if (!workspace.repo) return { kind: 'inspect' };
  if (!outside.isPrepared) return { kind: 'prepare_agent' };
  const due = noticeFor(state) ?? (outside.untold.length === 0 && notice('cut_short', 'go on with the task.'));
  return due ? record({ type: 'notice_added', data: due }) : { kind: 'run_agent' };
}

/** The first of the runtime's own open calls waits for a person, which no process can. */
export function awaitsApproval({ calls, request }: RunState): boolean {
  const open = calls.open.find(({ isOwn }) => !isOwn);
  return Boolean(open?.known && ruleFor(request.profile.approvals, open.known));
}

/**
 * Why the gateway takes no more requests in this turn, if it takes none. The agent then ends by itself, with its files
 * in order, and the run's next step deals with the cause. A message waits for a request of the agent's own conversation.
 */
export function reasonToClose(state: RunState, isMain: boolean): string | undefined {
  const stage = openStage(state);
  if (state.money.breach) return 'the budget is used up';
  if (stage.retryAfter && waitAfter(stage.retryAfter, stage, state.lifecycle.outage !== null)) {
    return 'the run waits for its provider';
  }
  if (keepsFailing(state)) return 'the model keeps failing';
  if (awaitsApproval(state)) return 'a call waits for approval';
  if (isRepeating(state.calls.repeats)) return 'the agent is repeating itself';
  return isMain && hasUntoldSteer(state) ? 'an operator has sent a message' : undefined;
}

/**
 * How long the program may make no request before its turn is ended. After an answer, some wait for their background
 * commands: a test may still bring news, but a server never ends.
 */
export function longestSilenceMs(state: RunState): number {
  const last = state.outside.turn?.last;
  if (last?.kind !== 'answer' || last.isAside) return SILENCE_MS.atWork;
  return hasFinished(state) ? SILENCE_MS.finished : SILENCE_MS.answered;
}

/** Another program's loop. It runs for a turn, and whatever the runtime has to say is the prompt of the next. */
export const outsideAgent: AgentDriver = {
  next(state) {
    const calls = callsStep(state);
    if (calls) return calls;
    if (!openStage(state).answered || (hasUntoldSteer(state) && !isVerifying(state))) return nextTurn(state);
    // It may have gone on after its call of finish.
    const problem = state.conversation.finish?.outcome === 'no_change' && noChangeProblem(state);
    return problem ? record({ type: 'notice_added', data: notice('finish_expected', problem) }) : 'done';
  },

  nextInSide: (state) => builtinAgent.nextInSide(state),

  failure: (state) => (state.outside.turn ? undefined : failureOf(state, state.conversation.problem)),
};
