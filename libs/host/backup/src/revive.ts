import { DeliverPolicy } from '@nats-io/jetstream';
import { builtinAgent } from '@zombie/agents';
import type { Signal } from '@zombie/contracts';
import { nextStep } from '@zombie/decide';
import type { Bus, Streams } from '@zombie/messaging';
import { firstWorkOf, jobIdOf, type RunState } from '@zombie/run';
import { arrivalsOf, enqueueWork, legProgressAt, mapBatched } from '@zombie/slots';
import { Threads } from '@zombie/threads';
import { isRepeatable, runsIn } from '@zombie/tools';
import { ARRIVALS, type RawStore } from './store';

export interface RestoreSummary {
  runs: number;
  /** Those that were running, parked or in line. */
  unfinished: number;
}

/** As if its holder and its gate-runner had died where its log ends. */
async function takeUp(streams: Streams, state: RunState): Promise<void> {
  const first = firstWorkOf(state);
  const { run } = first;
  for (const { known, number, progress } of state.calls.open) {
    if (progress === 'waiting' || !known || isRepeatable(known) || !runsIn('sandbox', known)) continue;
    // The gate-runner's own mark, with which the agent is told that the outcome is unknown.
    await streams.addOnce('results', `${run}.${jobIdOf(state, 'tool', number)}-begun`, true);
  }
  const step = nextStep(state, builtinAgent);
  const stage = step.kind === 'continue' ? step.stage : Math.max(first.stage, state.lifecycle.claim.stage);
  await enqueueWork(streams, { ...first, stage });
}

/** The scheduler is to see the arrivals from `position` on, and not all of history. */
async function scheduleFrom({ manager }: RawStore, position: number): Promise<void> {
  const { name, config } = await manager.consumers.info(ARRIVALS, 'workers');
  await manager.consumers.delete(ARRIVALS, name);
  const start = { deliver_policy: DeliverPolicy.StartSequence, opt_start_seq: position };
  await manager.consumers.add(ARRIVALS, { ...config, ...start });
}

export const wakeThreads = async (bus: Bus): Promise<void> => (await Threads.open(bus)).wakeAll();

/** Makes the work that the restored logs and threads call for. */
export async function revive(bus: Bus, store: RawStore): Promise<RestoreSummary> {
  const { streams } = bus;
  let runs = 0;
  // A parked run has two places in line while its decision is not in its log.
  const unfinished = new Set<string>();
  const zombies = new Set<string>();
  let first = (await store.info(ARRIVALS)).state.last_seq + 1;
  for await (const places of arrivalsOf(streams, '*')) {
    await mapBatched(places, async (place) => {
      const turn = await legProgressAt(streams, place);
      if (place.resumes === 0) runs++;
      if (turn.kind === 'over') return;
      unfinished.add(place.run);
      zombies.add(place.zombie);
      first = Math.min(first, place.position);
      if (
        turn.kind === 'parked' ||
        (turn.kind === 'open' && (turn.state.lifecycle.startedAt ?? turn.state.lifecycle.outage))
      )
        await takeUp(streams, turn.state);
    });
  }
  for (const zombie of zombies) await streams.add('signals', zombie, { kind: 'changed', zombie } satisfies Signal);
  await scheduleFrom(store, first);
  await wakeThreads(bus);
  return { runs, unfinished: unfinished.size };
}
