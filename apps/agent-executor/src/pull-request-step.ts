import { BadInput, readPayload, upstreamOf, type Refusal } from '@zombie/contracts';
import {
  closedPullOf,
  deadEndOf,
  describe,
  markOf,
  propose,
  type ForgeApi,
  type PullRequestFacts,
} from '@zombie/forges';
import type { EventBody, EventData } from '@zombie/log';
import { loadRecord } from '@zombie/record';
import { baseRefOf, branchEvidence, deliveredBy, outcomeOf, present, subjectOf, type RunState } from '@zombie/run';
import { WrongKey } from '@zombie/vault';
import { verdictOf } from '@zombie/verify';
import { accountOf, fitToPublish } from './publishing';
import type { StepContext } from './step-context';

async function apiOf({ state, secrets, signal }: StepContext): Promise<ForgeApi | undefined> {
  const { source, profile } = state.request;
  const upstream = upstreamOf(source);
  return upstream && secrets.apiAt(upstream.url, profile, signal);
}

function problemIn(error: unknown): string {
  if (error instanceof BadInput || error instanceof WrongKey) return error.message;
  throw error;
}

/** Why the work would reach no pull request, as far as that is known before it begins. A resumed run has a `branch`. */
export async function pullRequestRefusal(context: StepContext, branch?: string): Promise<Refusal | undefined> {
  const { agent, profile, after } = context.state.request;
  if (!agent || !profile.delivery?.pull_request) return undefined;
  try {
    const api = await apiOf(context);
    const earlier = api && !branch && after && (await closedPullOf(api, after.branch));
    if (earlier) {
      const [how, fix] = earlier.merged_at
        ? ['merged', 'Leave out --after']
        : ['closed', 'Reopen it, or leave out --after'];
      return {
        label: 'repo_invalid',
        message: `${earlier.html_url}, the pull request of ${after.run}, is ${how}, so one on top of it would lead nowhere. ${fix}.`,
      };
    }
    const message = api && branch && (await deadEndOf(api, branch));
    return message ? { label: 'pull_request_closed', message } : undefined;
  } catch (error) {
    return { label: 'repo_invalid', message: problemIn(error) };
  }
}

function mergedIn({ update, delivery, workspace }: RunState): PullRequestFacts['merged'] {
  if (!update.merging || !delivery.commit) return undefined;
  const conflicts = update.merges.at(-1)?.conflicts.map(({ path }) => path) ?? [];
  return { ref: update.merging, commit: present(workspace.repo, 'repo').base.commit, conflicts };
}

function issueOf({ trigger }: RunState['request']): number | undefined {
  const place = trigger?.thread?.place;
  return place?.kind === 'forge' && !place.is_pull ? place.number : undefined;
}

async function deliver(context: StepContext): Promise<EventData<'pull_request_finished'>> {
  const api = await apiOf(context);
  if (!api) return { url: null, problem: null };
  const { state, bus, secrets, ownPosts } = context;
  const { request } = state;
  const record = await fitToPublish(state, await loadRecord(state, (output) => readPayload(bus.blobs, output)));
  const [{ answer: explanation, title = '' }, mask] = [await accountOf(state), await secrets.mask()];
  const subject = subjectOf({ request, answer: explanation && mask(explanation), title: mask(title) });
  const { gates } = present(state.workspace.repo, 'repo').plan;
  const isUnchanged = state.delivery.commit === null && state.delivery.pullRequestUrl !== null;
  const { branch, commit } = present(deliveredBy(state), 'branch');
  const { url, problem } = await propose(api, {
    ...(await describe(
      {
        record,
        subject,
        explanation,
        gates,
        merged: mergedIn(state),
        isUnchanged,
        closes: state.delivery.pullRequestUrl ? undefined : issueOf(request),
        inThread: request.trigger?.thread && (state.delivery.pullRequestUrl ? 'later' : 'first'),
        isBlocked: outcomeOf(state) === 'blocked',
      },
      mask,
    )),
    branch,
    commit,
    ref: baseRefOf(state),
    needsReview: verdictOf(branchEvidence(state)).status === 'NEEDS_REVIEW',
    isAccepted: state.verification.isJustAccepted,
    // A thread posts the agent's answers itself.
    isQuiet: isUnchanged && request.trigger?.thread !== undefined,
    mark: markOf(record),
    beforePost: (texts) => ownPosts.remember(request.profile.name, texts),
  });
  return { url, problem: problem && mask(problem) };
}

export async function openPullRequest(context: StepContext): Promise<EventBody[]> {
  const data = await deliver(context).catch((error: unknown) => ({ url: null, problem: problemIn(error) }));
  return [{ type: 'pull_request_finished', data }];
}
