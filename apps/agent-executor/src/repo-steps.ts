import { upstreamOf } from '@zombie/contracts';
import type { EventBody } from '@zombie/log';
import { branchOf, branchTreeOf, commitMessage, present, resumeCommand, treeOf, workspaceOf } from '@zombie/run';
import { accountOf } from './publishing';
import { pullRequestRefusal } from './pull-request-step';
import { job, type StepContext } from './step-context';

export async function inspect(context: StepContext): Promise<EventBody[]> {
  const refusal = await pullRequestRefusal(context);
  if (refusal) return [{ type: 'run_refused', data: refusal }];
  const { run, source, profile, flags, agent } = context.state.request;
  const commit = agent ? profile.delivery?.commit : undefined;
  const found = await job(context, 'inspect', 1, {
    run,
    source,
    profile: profile.repo,
    flags,
    commit,
    allow: profile.allow,
  });
  return ['refusal' in found ? { type: 'run_refused', data: found.refusal } : { type: 'repo_inspected', data: found }];
}

export async function setUp(context: StepContext): Promise<EventBody[]> {
  const { refusal, ...data } = await job(context, 'setup', 1, { workspace: workspaceOf(context.state) });
  const finished: EventBody = { type: 'setup_finished', data };
  return refusal ? [finished, { type: 'run_refused', data: refusal }] : [finished];
}

export async function rejoin(context: StepContext): Promise<EventBody[]> {
  const { state } = context;
  const url = upstreamOf(state.request.source)?.url;
  const { delivered, unconfirmed } = state.delivery;
  const { branch } = present(delivered ?? unconfirmed, 'branch');
  const refusal = await pullRequestRefusal(context, branch);
  if (refusal) return [{ type: 'run_refused', data: refusal }];
  const from = url ? { url, ref: `refs/heads/${branch}` } : present(state.lifecycle.resumed?.head, "branch's head");
  const input = {
    workspace: workspaceOf(state),
    since: branchTreeOf(state),
    unconfirmed: unconfirmed ? { commit: unconfirmed.commit, tree: unconfirmed.tree } : undefined,
    from,
  };
  const found = await job(context, 'rejoin', 1, input);
  if ('absent' in found) return [{ type: 'branch_absent', data: {} }];
  return ['refusal' in found ? { type: 'run_refused', data: found.refusal } : { type: 'branch_rejoined', data: found }];
}

export async function commit(context: StepContext): Promise<EventBody[]> {
  const { state } = context;
  const { delivered } = state.delivery;
  const account = { ...(await accountOf(state)), isFollowUp: delivered !== null };
  const [branch, message] = [delivered?.branch ?? branchOf(account), commitMessage(account)];
  const at = state.lifecycle.resumed?.at ?? state.lifecycle.requestedAt;
  const input = { workspace: workspaceOf(state), message, at, parent: state.delivery.head ?? undefined };
  const made = await job(context, 'commit', 1, { ...input, by: state.request.profile.delivery?.commit });
  if ('refusal' in made) {
    const message = `${made.refusal.message}\nThe work is kept: ${resumeCommand(state.request)} tries again.`;
    return [{ type: 'run_refused', data: { ...made.refusal, message } }];
  }
  return [{ type: 'commit_recorded', data: { ...made, branch, tree: treeOf(state) } }];
}

export async function push(context: StepContext, url: string): Promise<EventBody[]> {
  const { state } = context;
  const { branch, commit, pack } = present(state.delivery.commit, 'commit');
  const input = { workspace: workspaceOf(state), url, branch, commit, pack, parent: state.delivery.head ?? undefined };
  return [{ type: 'push_finished', data: await job(context, 'push', 1, input) }];
}

export async function recordFiles(context: StepContext): Promise<EventBody[]> {
  const { state } = context;
  const input = { workspace: workspaceOf(state), held_by: state.workspace.sandbox?.checkout };
  const { snapshot } = await job(context, 'record', state.workspace.recordings + 1, input);
  return [{ type: 'files_recorded', data: { snapshot: snapshot ?? undefined } }];
}
