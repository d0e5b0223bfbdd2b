import { entryOfSteer } from '@zombie/contracts';
import { inboxAfter, type InboxEntry } from '@zombie/inbox';
import type { Steer } from '@zombie/log';
import type { Streams } from '@zombie/messaging';
import type { Registry } from '@zombie/registry';
import { untoldFrom, type RunState } from '@zombie/run';
import { runIdFor } from './ids';
import type { Intake } from './intake';
import { recordReceipt } from './receipts';

interface SteerDependencies {
  streams: Streams;
  registry: Registry;
  intake: Intake;
}

const identityOf = (run: string, id: string): string => `${run}/${id}`;

async function forward(
  { streams, registry, intake }: SteerDependencies,
  state: RunState,
  entry: InboxEntry,
): Promise<unknown> {
  const { run, profile, trigger } = state.request;
  const reject = (actor: string, reason: string): Promise<void> =>
    recordReceipt(streams, profile.name, { source: 'steer', actor, outcome: 'rejected', reason, run_id: run });
  if (entry.kind !== 'steer') return reject('unknown', 'A message to the run is damaged in the store. Send it again.');
  const { actor, id, text } = entry;
  const zombie =
    trigger && state.lifecycle.ending?.status !== 'CANCELLED' ? await registry.find(profile.name) : undefined;
  if (!zombie || zombie.state === 'killed')
    return reject(
      actor,
      `The run ended before its agent saw this message. "zombiectl run resume ${run}" passes it on.`,
    );
  return intake.accept(zombie, { source: 'steer', actor, identity: identityOf(run, id), message: text });
}

/** A message that came too late for its run starts one of its own, unless the run was cancelled. Safe to repeat. */
export async function forwardSteers(means: SteerDependencies, state: RunState, through = Infinity): Promise<void> {
  const { streams } = means;
  const { run, trigger } = state.request;
  // A thread goes on with the same run.
  if (trigger?.thread) return;
  for await (const entry of inboxAfter(streams, run, untoldFrom(state))) {
    if (entry.kind === 'cancel' || entry.kind === 'delivery' || entry.position > through) continue;
    if (entry.kind === 'steer' && entryOfSteer(entry.id)) continue;
    // One token longer than an entry's key, so no reader of entries sees it.
    const mark = `${run}.forwarded.${entry.position}`;
    if (await streams.last('inbox', mark)) continue;
    await forward(means, state, entry);
    await streams.add('inbox', mark, {});
  }
}

/** The late messages up to `through` that have started no run of their own, and so are owed to this one if it is resumed. */
export async function unreadSteers(streams: Streams, state: RunState, through: number): Promise<Steer[]> {
  const { run, profile } = state.request;
  const unread: Steer[] = [];
  for await (const entry of inboxAfter(streams, run, untoldFrom(state))) {
    if (entry.kind !== 'steer' || entry.position > through) continue;
    const own = runIdFor(profile.name, 'steer', identityOf(run, entry.id));
    if (!(await streams.last('arrivals', `${profile.name}.${own}`))) unread.push(entry);
  }
  return unread;
}
