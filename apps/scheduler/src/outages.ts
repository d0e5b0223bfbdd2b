import { Inject, Injectable } from '@nestjs/common';
import type { OutageTimer, Parked, Slots } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { cancelOf } from '@zombie/inbox';
import { Bucket, Bus } from '@zombie/messaging';
import { providerOf } from '@zombie/models';
import { notificationsOfOutage } from '@zombie/notify';
import { firstWorkOf, modelOf, present, type RunState } from '@zombie/run';
import { enqueueWork, OUTAGES, ownConcurrency, type ModelOutage, type ProviderOutages } from '@zombie/slots';
import { LONGEST_PAUSE_MS } from './parking';
import { joined, nextProber, NO_OUTAGES, verdictOf } from './probes';
import { Scheduler } from './scheduler';

// A pause cannot be cut short, and a new key should be tried at once.
const LOOK_MS = { probing: 250, waiting: 2000 };
const HELD_PAUSE_MS = 10_000;

/** Holds the runs whose provider is in trouble, probes it with one of them at a time, and lets them go when it answers. */
@Injectable()
export class Outages {
  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly slots: Bucket<Slots>,
    private readonly scheduler: Scheduler,
    @Inject(OUTAGES) private readonly outages: Bucket<ProviderOutages>,
  ) {}

  /** Takes in a run that is parked for its provider. Its message stays, so that what is lost here is written again. */
  async watchRun({ run, epoch }: Parked): Promise<number | undefined> {
    const state = (await this.events.load(run))?.state;
    if (!state?.lifecycle.outage?.parked || state.lifecycle.claim.epoch !== epoch) return undefined;
    // A cancel that came while the run was being parked found nobody to wake.
    if (await cancelOf(this.bus.streams, run)) await enqueueWork(this.bus.streams, firstWorkOf(state));
    else if (!(await this.hold(state))) return LOOK_MS.waiting;
    return Math.min(LONGEST_PAUSE_MS, Math.max(HELD_PAUSE_MS, Date.now() - Date.parse(state.lifecycle.outage.since)));
  }

  /** False while the run's slot is not stored, which comes after its launch. */
  private async hold(state: RunState): Promise<boolean> {
    const [{ request }, { claim }] = [state, state.lifecycle];
    const [{ run }, zombie, model] = [request, request.profile.name, modelOf(state).id];
    const wait = { model, epoch: claim.epoch, concurrency: ownConcurrency(request), due: false };
    const { active } = await this.scheduler.change(zombie, { kind: 'held', run, wait });
    const slot = active.find((each) => each.run === run);
    if (slot?.wait?.due === false) await this.join(state, model);
    return slot !== undefined;
  }

  private async join(state: RunState, model: string): Promise<void> {
    const [{ run, profile }, { epoch }] = [state.request, state.lifecycle.claim];
    const provider = providerOf(model);
    const waiter = { ...present(state.lifecycle.outage, 'outage'), run, epoch, zombie: profile.name, model };
    const { opened_at, spell, told } = await this.change(provider, (known) =>
      joined(known, waiter, Date.now(), Math.random()),
    );
    await this.bus.streams.addOnce('parked', `__.${provider}-${opened_at}`, { provider, opened_at });

    const news = notificationsOfOutage(state, `${provider} ${spell}`).filter(({ id }) => !told.includes(id));
    if (news.length === 0) return;
    // The outage may have ended since the caller looked, and this run's old trouble is no news of another.
    const slot = (await this.slots.get(profile.name))?.active.find((each) => each.run === run);
    if (slot?.wait?.due !== false) return;
    for (const notification of news)
      await this.bus.streams.addOnce('notifications', `_.${notification.id}`, notification);
    await this.change(provider, (known) => ({ ...known, told: [...known.told, ...news.map(({ id }) => id)] }));
  }

  /** Resolves to the pause before the next look, if one is needed. */
  watch({ provider, opened_at }: OutageTimer): Promise<number | undefined> {
    return this.outages.update(provider, async (known) => {
      if (known?.opened_at !== opened_at || known.models.length === 0) return { result: undefined };
      const models = (await Promise.all(known.models.map((outage) => this.look(outage)))).flatMap((each) => each ?? []);
      if (models.length === 0) return { value: { ...known, models, closed_at: Date.now() }, result: undefined };
      const pauses = models.map(({ probe, probe_at }) => (probe ? LOOK_MS.probing : probe_at - Date.now()));
      const isSame = known.models.every((outage) => models.includes(outage));
      return {
        value: isSame ? undefined : { ...known, models },
        result: Math.max(LOOK_MS.probing, Math.min(LOOK_MS.waiting, ...pauses)),
      };
    });
  }

  /** An executor has started, and may have a new key. */
  async probeNow(provider: string): Promise<void> {
    await this.change(provider, (known) => ({
      ...known,
      models: known.models.map((outage) => ({ ...outage, probe_at: 0 })),
    }));
  }

  /** Resolves to undefined once the outage is over, or no run waits for its end. */
  private async look(outage: ModelOutage): Promise<ModelOutage | undefined> {
    const { model, zombies, probe } = outage;
    const state = probe && (await this.events.load(probe.run))?.state;
    const verdict = probe && verdictOf(probe, state, Date.now());
    if (verdict === 'pending') return outage;
    if (verdict === 'answered') {
      for (const zombie of zombies) await this.scheduler.change(zombie, { kind: 'due', model });
      return undefined;
    }
    const next = nextProber(await this.waiting(outage), probe?.position ?? outage.after);
    if (!next) return state && !state.lifecycle.ending ? outage : undefined;
    if (!probe && Date.now() < outage.probe_at) return outage;
    const { zombie, ...prober } = next;
    await this.scheduler.change(zombie, { kind: 'due', model, run: prober.run });
    return { ...outage, probe: { ...prober, at: Date.now() } };
  }

  private async waiting({
    model,
    zombies,
  }: ModelOutage): Promise<{ zombie: string; run: string; epoch: number; position: number }[]> {
    const slots = await Promise.all(zombies.map(async (zombie) => ({ zombie, ...(await this.slots.get(zombie)) })));
    return slots.flatMap(({ zombie, active = [] }) =>
      active.flatMap(({ run, position, wait }) =>
        wait?.model === model && !wait.due ? { zombie, run, position, epoch: wait.epoch } : [],
      ),
    );
  }

  private change(provider: string, change: (known: ProviderOutages) => ProviderOutages): Promise<ProviderOutages> {
    return this.outages.update(provider, (known = NO_OUTAGES) => {
      const value = change(known);
      return Promise.resolve({ value, result: value });
    });
  }
}
