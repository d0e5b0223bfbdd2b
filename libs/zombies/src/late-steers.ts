import type { Streams } from '@zombie/messaging';
import { untoldFrom, type RunState } from '@zombie/run';
import { lettersAfter } from './inbox';
import type { Intake } from './intake';
import { recordReceipt } from './receipts';
import type { Registry } from './registry';

/** A message that came too late for its run starts one of its own, unless the run was cancelled. Safe to repeat. */
export async function forwardSteers(
  { streams, registry, intake }: { streams: Streams; registry: Registry; intake: Intake },
  state: RunState,
  through = Infinity,
): Promise<void> {
  const { run, profile, trigger } = state.request;
  for await (const letter of lettersAfter(streams, run, untoldFrom(state))) {
    if (letter.kind !== 'steer' || letter.position > through) continue;
    const about = { source: 'steer', actor: letter.actor } as const;
    const zombie = trigger && state.ending?.status !== 'CANCELLED' ? await registry.find(profile.name) : undefined;
    if (zombie && zombie.state !== 'killed') {
      await intake.accept(zombie, { ...about, identity: `${run}/${letter.id}`, message: letter.text });
    } else {
      const reason = 'The run ended before its agent saw this message.';
      await recordReceipt(streams, profile.name, { ...about, outcome: 'rejected', reason, run_id: run });
    }
  }
}
