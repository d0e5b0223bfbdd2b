import { upstreamOf, type BaseMoved, type JobInput } from '@zombie/contracts';
import type { EventBody } from '@zombie/log';
import {
  baseRefOf,
  branchOf,
  branchTreeOf,
  commitMessage,
  present,
  resumeCommand,
  treeOf,
  withMergeAccount,
  workspaceOf,
  type RunState,
} from '@zombie/run';
import { accountOf } from './publishing';
import { pullRequestRefusal } from './pull-request-step';
import { job, type StepContext } from './step-context';

export function inspectionOf({
  request: { run, source, profile, flags, agent, after },
}: RunState): JobInput<'inspect'> {
  const from = after?.url ? { url: after.url, ref: `refs/heads/${after.branch}` } : undefined;
  const commit = agent ? profile.delivery?.commit : undefined;
  return { run, source, from, profile: profile.repo, flags, commit, allow: profile.allow };
}

const newsOf = (moved: BaseMoved | undefined): EventBody[] => (moved ? [{ type: 'base_moved', data: moved }] : []);

export async function inspect(context: StepContext): Promise<EventBody[]> {
  const refusal = await pullRequestRefusal(context);
  if (refusal) return [{ type: 'run_refused', data: refusal }];
  const found = await job(context, 'inspect', 1, inspectionOf(context.state));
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
    is_merging: state.update.merging !== null,
  };
  const found = await job(context, 'rejoin', 1, input);
  if ('absent' in found) return [{ type: 'branch_absent', data: {} }];
  return ['refusal' in found ? { type: 'run_refused', data: found.refusal } : { type: 'branch_rejoined', data: found }];
}

export async function commit(context: StepContext): Promise<EventBody[]> {
  const { state } = context;
  const { delivered } = state.delivery;
  const account = { ...(await accountOf(state)), isFollowUp: delivered !== null };
  const [branch, message] = [delivered?.branch ?? branchOf(account), commitMessage(withMergeAccount(state, account))];
  const at = state.lifecycle.resumed?.at ?? state.lifecycle.requestedAt;
  const [{ source }, ref] = [state.request, baseRefOf(state)];
  const found = await job(context, 'commit', 1, {
    workspace: workspaceOf(state),
    message,
    at,
    parent: state.delivery.head ?? undefined,
    by: state.request.profile.delivery?.commit,
    is_merge: state.update.merging !== null,
    clone: source.kind === 'local' && !source.upstream && ref ? { path: source.path, ref } : undefined,
  });
  if ('refusal' in found) {
    const message = `${found.refusal.message}\nThe work is kept: ${resumeCommand(state.request)} tries again.`;
    return [{ type: 'run_refused', data: { ...found.refusal, message } }];
  }
  const { moved, ...made } = found;
  return [{ type: 'commit_recorded', data: { ...made, branch, tree: treeOf(state) } }, ...newsOf(moved)];
}

export async function push(context: StepContext, url: string): Promise<EventBody[]> {
  const { state } = context;
  const { branch, commit, pack } = present(state.delivery.commit, 'commit');
  const input = { workspace: workspaceOf(state), url, branch, commit, pack, parent: state.delivery.head ?? undefined };
  const { problem, moved } = await job(context, 'push', 1, { ...input, base_ref: baseRefOf(state) });
  return [{ type: 'push_finished', data: { problem } }, ...newsOf(moved)];
}

export async function recordFiles(context: StepContext): Promise<EventBody[]> {
  const { state } = context;
  const input = { workspace: workspaceOf(state), held_by: state.workspace.sandbox?.checkout };
  const { snapshot } = await job(context, 'record', state.workspace.recordings + 1, input);
  return [{ type: 'files_recorded', data: { snapshot: snapshot ?? undefined } }];
}
