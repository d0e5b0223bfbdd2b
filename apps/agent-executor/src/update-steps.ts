import { shortRef, upstreamOf } from '@zombie/contracts';
import type { EventBody } from '@zombie/log';
import { baseRefOf, present, treeOf, unsettledMerges, workspaceOf } from '@zombie/run';
import { inspectionOf } from './repo-steps';
import { job, type StepContext } from './step-context';

export async function updateBase(context: StepContext): Promise<EventBody[]> {
  const { state } = context;
  const order = present(state.lifecycle.resumed?.update, 'update');
  const [url, known] = [upstreamOf(state.request.source)?.url, baseRefOf(state)];
  const ref = order.ref ?? known;
  const found = await job(context, 'update', 1, {
    workspace: workspaceOf(state),
    from: url ? { url, ref: ref ?? 'HEAD' } : present(order.base, 'new base'),
    follows: known === undefined || shortRef(ref ?? known) === shortRef(known),
    head: state.delivery.head ?? undefined,
    by_people: [...state.delivery.byPeople],
    earlier: unsettledMerges(state),
    inspect: inspectionOf(state),
  });
  if ('refusal' in found) return [{ type: 'run_refused', data: found.refusal }];
  if ('unchanged' in found) return [{ type: 'base_unchanged', data: { reason: found.unchanged } }];
  const { branch, ...merged } = found;
  return [
    { type: 'base_merged', data: { ...merged, name: ref && ref !== 'HEAD' ? shortRef(ref) : (branch ?? 'HEAD') } },
  ];
}

export async function checkMerge(context: StepContext): Promise<EventBody[]> {
  const { state } = context;
  const input = { workspace: workspaceOf(state), merges: [...state.update.merges] };
  const found = await job(context, 'resolution', (state.update.check?.number ?? 0) + 1, input);
  return [{ type: 'merge_checked', data: { ...found, tree: treeOf(state) } }];
}
