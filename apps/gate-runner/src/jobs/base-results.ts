import { readPayload, toPayload } from '@zombie/contracts';
import type { Blobs, Execution, Gate, JobInput, JobOutput } from '@zombie/contracts';
import { gatesBefore } from './gate-checkout';
import type { RunFolders } from './run-folders';

/** A gate's outcome depends on those before it. */
const upTo = ({ workspace: { plan }, gate }: JobInput<'gate'>): Gate[] => [...gatesBefore(gate, plan), gate];

/** An earlier run's pass on the base, if the job asks for one. */
export async function keptResult(
  { cache, store }: RunFolders,
  input: JobInput<'gate'>,
  blobs: Blobs,
  signal: AbortSignal,
): Promise<JobOutput<'gate'> | undefined> {
  const { workspace, cached } = input;
  // What an allowed host answers can change at any time, though hardly how many tests there are.
  if (!cached || workspace.snapshot || (cached === 'same_files' && workspace.plan.allow?.length)) return undefined;
  const found = await cache?.lastResult(upTo(input));
  if (!found) return undefined;
  if (cached === 'same_files' ? found.tree !== store.base.tree : !(await cache?.standsIn(found, signal)))
    return undefined;
  const { commit, tree, tests, duration_ms } = found;
  const stands_in = tree !== store.base.tree || !!workspace.plan.allow?.length;
  const [stdout, stderr] = stands_in ? ['', ''] : [found.stdout, found.stderr];
  return {
    ...{ outcome: 'PASS', exit_code: 0, duration_ms, tests, cached: { commit, stands_in } },
    ...{ stdout: await toPayload(blobs, stdout), stderr: await toPayload(blobs, stderr) },
  };
}

export async function keepResult(
  { cache, store, traceless }: RunFolders,
  input: JobInput<'gate'>,
  blobs: Blobs,
  { outcome, stdout, stderr, duration_ms, tests }: Execution,
): Promise<void> {
  if (input.workspace.snapshot || !cache?.isOn) return;
  if (outcome !== 'PASS') return cache.keepResult(upTo(input), undefined);
  const output = { stdout: await readPayload(blobs, stdout), stderr: await readPayload(blobs, stderr) };
  await cache.keepResult(upTo(input), { tree: store.base.tree, ...output, duration_ms, tests, traceless });
}
