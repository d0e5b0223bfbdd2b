import { setTimeout as sleep } from 'node:timers/promises';
import type { EventBody } from '@zombie/log';
import type { HandOver, Step } from '@zombie/run';
import { prepareAgent } from './agent-step';
import { settle } from './allowance-step';
import { inherit } from './fork-step';
import { checkChange, compare, findJudges, requestRepair, runGate, tellOfGuard } from './gate-steps';
import { openPullRequest } from './pull-request-step';
import { commit, inspect, push, recordFiles, rejoin, setUp } from './repo-steps';
import { openReview } from './review-step';
import { openStage, saveCheckpoint } from './stage-steps';
import type { StepContext } from './step-context';
import { runTool, runTools, vetRequest } from './tool-step';
import { checkMerge, updateBase } from './update-steps';

/** The steps that can be given up at any moment, since a later holder can repeat or rejoin them. */
export type AbortableStep = Exclude<Step, HandOver | { kind: 'record' | 'call_model' | 'run_agent' }>;

export async function perform(context: StepContext, step: AbortableStep): Promise<EventBody[]> {
  switch (step.kind) {
    case 'inherit':
      return inherit(context);
    case 'inspect':
      return inspect(context);
    case 'setup':
      return setUp(context);
    case 'open_stage':
      return openStage(context);
    case 'settle':
      return settle(context, step.ask);
    case 'await_retry':
      // The jitter keeps runs that failed together from coming back together.
      await sleep(Math.max(0, step.until - Date.now()) * (1 + Math.random() / 4), undefined, {
        signal: context.signal,
      });
      return [{ type: 'model_retried', data: { attempt: step.attempt } }];
    case 'prepare_agent':
      return prepareAgent(context);
    case 'vet_request':
      return vetRequest(context, step);
    case 'run_tool':
      return runTool(context, step);
    case 'run_tools':
      return runTools(context, step.steps);
    case 'record_files':
      return recordFiles(context);
    case 'run_gate':
      return runGate(context, step);
    case 'request_repair':
      return requestRepair(context, step.loop);
    case 'compare_with_base':
      return compare(context, step.loop);
    case 'find_judges':
      return findJudges(context);
    case 'raise_guard':
      return tellOfGuard(context, step.loop);
    case 'check_change':
      return checkChange(context);
    case 'open_review':
      return openReview(context);
    case 'rejoin':
      return rejoin(context);
    case 'update':
      return updateBase(context);
    case 'check_merge':
      return checkMerge(context);
    case 'save_checkpoint':
      return saveCheckpoint(context, step.checkpoint).then(() => step.events);
    case 'commit':
      return commit(context);
    case 'push':
      return push(context, step.url);
    case 'pull_request':
      return openPullRequest(context);
  }
}
