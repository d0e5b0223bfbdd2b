import { Injectable } from '@nestjs/common';
import { Arrival, type RunRequest, type Signal, type Work } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { Bucket, Bus } from '@zombie/messaging';
import { noSlots, release, serve, type Slots } from './slots';

/** Turns triggers into runs, and gives each zombie's runs their slots in order. Every step is safe to repeat. */
@Injectable()
export class Scheduler {
  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly slots: Bucket<Slots>,
  ) {}

  /** `repeated` says that an earlier attempt may have given out slots and died before it launched their runs. */
  async handle(signal: Signal, repeated: boolean): Promise<void> {
    switch (signal.kind) {
      case 'trigger':
        await this.accept(signal.request, signal.traceparent);
        return this.admit(signal.request.profile.name, undefined, repeated);
      case 'continuation':
        // It keeps the slot that its run has.
        await this.enqueue({ run: signal.run, stage: signal.stage });
        return;
      case 'cancel':
        // A run that is still in line has no holder to read its inbox. For any other, this work is stale.
        await this.enqueue({ run: signal.run, stage: 1 });
        return;
      case 'ended':
        return this.admit(signal.zombie, signal.run, repeated);
    }
  }

  private async accept(request: RunRequest, traceparent: string): Promise<void> {
    const { run, profile, agent } = request;
    await this.events.begin(request, traceparent);
    const arrival: Arrival = { run, zombie: profile.name, concurrency: agent ? profile.concurrency : null };
    await this.bus.streams.addOnce('arrivals', `${profile.name}.${run}`, arrival);
    if (arrival.concurrency === null) await this.enqueue({ run, stage: 1 });
  }

  private async admit(zombie: string, ended: string | undefined, repeated: boolean): Promise<void> {
    const admitted = await this.slots.update(zombie, async (before = noSlots) => {
      const slots = await this.serveLine(zombie, release(before, ended));
      const result = slots.active.filter((run) => repeated || !before.active.includes(run));
      return slots === before ? { result } : { value: slots, result };
    });
    for (const run of admitted) {
      // Work that is there already may be a cancelled run's, whose end was told before it had this slot.
      const fresh = await this.enqueue({ run, stage: 1 });
      if (!fresh && (await this.events.head(run))?.ended) await this.admit(zombie, run, false);
    }
  }

  private async serveLine(zombie: string, start: Slots): Promise<Slots> {
    for (let slots = start; ;) {
      const next = await this.bus.streams.after('arrivals', `${zombie}.*`, slots.position);
      const served = next && serve(slots, await next.read(Arrival), next.position);
      if (!served) return slots;
      slots = served;
    }
  }

  private enqueue(work: Work): Promise<boolean> {
    return this.bus.streams.addOnce('work', `${work.run}.${work.stage}`, work);
  }
}
