import { affordableTokens, toNanos } from '@zombie/budget';
import type { ModelSpec } from '@zombie/contracts';
import type { Ending } from '@zombie/log';
import {
  cacheExtension,
  failure,
  fundedRequest,
  hasUntoldSteer,
  isRepeating,
  isStuck,
  mayHoldMoney,
  modelOf,
  modelSwitch,
  openFailure,
  openStage,
  record,
  resumeCommand,
  retryDelayMs,
  returnAllowance,
  tokensFor,
  waitAfter,
  windowOf,
  type AgentDriver,
  type RunState,
  type Stage,
  type Step,
} from '@zombie/run';
import { sideTurn } from '../side/turn';
import { finishReminder } from './finish';
import { callsStep } from './calls-step';
import { newsFor } from './news';
import { checkpointRequired, reminder, replyUnusable, stuckWarning, type Notice } from './notices';

// A stage keeps its allowance through a wait shorter than this.
const SHORT_WAIT_MS = 10_000;
const REPLY_SHARE = 0.05;
const SMALLEST_REPLY_ROOM = 4096;
// A run's own cap is most often small, and takes no part in a reply shorter than this.
const RUN_SHARE = 0.25;
const USUAL_REPLY_ROOM = 32_000;

/**
 * A request that breaks off is charged for all of `max_tokens`, so under a small cap one reply may be worth only a
 * part of it. A reply that needed more gets more on its second try.
 */
export function replyRoom(state: RunState, model: ModelSpec = modelOf(state)): number {
  const maxOutput = model.max_output_tokens;
  if (openStage(state).unusableReplies > 0) return maxOutput;
  const { daily_dollars, monthly_dollars = Infinity, run_dollars = daily_dollars } = state.request.profile.budget;
  const tokensWorth = (dollars: number): number => affordableTokens(model, 0, maxOutput, toNanos(dollars));
  return Math.min(
    maxOutput,
    Math.max(SMALLEST_REPLY_ROOM, tokensWorth(Math.min(daily_dollars, monthly_dollars) * REPLY_SHARE)),
    Math.max(USUAL_REPLY_ROOM, tokensWorth(run_dollars * RUN_SHARE)),
  );
}

export function retryStep(state: RunState, failed: NonNullable<Stage['retryAfter']>): Step {
  const stage = openStage(state);
  const wait = waitAfter(failed, stage, state.lifecycle.outage !== null);
  const delay = retryDelayMs(failed, stage);
  if ((wait || delay > SHORT_WAIT_MS) && mayHoldMoney(state)) return returnAllowance;
  if (wait) return record({ type: 'provider_awaited', data: wait });
  return { kind: 'await_retry', until: Date.parse(failed.at) + delay, attempt: stage.failedAttempts + 1 };
}

/** The next thing that the agent has to be told before its turn. */
function noticeFor(state: RunState): Notice | undefined {
  const stage = openStage(state);
  if (stage.unusable) return replyUnusable(stage.unusable);
  const repeating = isRepeating(state.calls.repeats);
  if (repeating) return stuckWarning(repeating);
  const news = newsFor(state) ?? (stage.answered ? finishReminder(state) : undefined);
  if (news || stage.demand !== 'none' || stage.replies === 0) return news;
  return stage.inputBound >= windowOf(state).threshold ? checkpointRequired : reminder(state);
}

/** It is the model's turn, if the context has room for one. */
function modelTurn(state: RunState, dueNotice = noticeFor): Step | 'context_full' {
  const change = modelSwitch(state) ?? cacheExtension(state);
  if (change) return record(change);
  const { inputBound, summary, overflowed, demand, retryAfter } = openStage(state);
  const { cap, minOutput } = windowOf(state);
  const room = cap - inputBound - minOutput;
  if (summary !== null || overflowed || demand === 'over' || room < 0) return 'context_full';
  if (retryAfter) return retryStep(state, retryAfter);
  const notice = dueNotice(state);
  if (notice) return tokensFor(notice.text) <= room ? record({ type: 'notice_added', data: notice }) : 'context_full';
  return fundedRequest(state, { inputBound, wanted: Math.min(replyRoom(state), cap - inputBound), least: minOutput });
}

/** An operator's message reopens an answer only between one gate and the next. */
export const isVerifying = (state: RunState): boolean =>
  state.verification.isGateRunning || (state.verification.unrepaired && openFailure(state) !== undefined);

/** The end of a run whose model has this problem, or whose agent is stuck. */
export function failureOf(
  { request, calls }: RunState,
  problem: RunState['conversation']['problem'],
): Ending | undefined {
  if (problem) {
    return failure(problem.label, `${problem.message}\nThe work so far is kept: ${resumeCommand(request)} goes on.`);
  }
  const stuck = isStuck(calls.repeats);
  if (!stuck) return undefined;
  const what = stuck === 'calls' ? 'making the same calls with the same results' : 'getting the same error';
  const next = `Tell it what to try: ${resumeCommand(request, ' --message TEXT')}.`;
  return failure('agent_stuck', `The agent kept ${what}, also after a warning. ${next}`);
}

/** The runtime's own loop: ask the model, make its calls, and go on until it finishes. */
export const builtinAgent: AgentDriver = {
  next(state) {
    const calls = callsStep(state);
    if (calls) return calls;
    const isReopened = (hasUntoldSteer(state) && !isVerifying(state)) || finishReminder(state);
    return openStage(state).answered && !isReopened ? 'done' : modelTurn(state);
  },

  nextInSide(state) {
    return callsStep(state) ?? sideTurn(state, modelTurn);
  },

  failure: (state) =>
    failureOf(state, state.conversation.problem && !modelSwitch(state) ? state.conversation.problem : null),
};
