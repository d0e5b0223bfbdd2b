import { present, treeOf, workspaceOf, type EventBody } from '@zombie/run';
import { job, type StepContext } from './step-context';

export async function inspect(context: StepContext): Promise<EventBody[]> {
  const { run, source, profile, flags } = context.state.request;
  const found = await job(context, 'inspect', 1, { run, source, profile: profile.repo, flags });
  return ['refusal' in found ? { type: 'run_refused', data: found.refusal } : { type: 'repo_inspected', data: found }];
}

export async function setUp(context: StepContext): Promise<EventBody[]> {
  const { execution, refusal } = await job(context, 'setup', 1, { workspace: workspaceOf(context.state) });
  const finished: EventBody = { type: 'setup_finished', data: { execution } };
  return refusal ? [finished, { type: 'run_refused', data: refusal }] : [finished];
}

export async function commit(context: StepContext, branch: string, message: string): Promise<EventBody[]> {
  const { state } = context;
  const made = await job(context, 'commit', 1, { workspace: workspaceOf(state), message, at: state.requestedAt });
  return [{ type: 'commit_recorded', data: { ...made, branch, tree: treeOf(state) } }];
}

export async function push(context: StepContext, url: string): Promise<EventBody[]> {
  const { state } = context;
  const input = { ...present(state.delivery, 'commit'), workspace: workspaceOf(state), url };
  return [{ type: 'push_finished', data: await job(context, 'push', 1, input) }];
}
