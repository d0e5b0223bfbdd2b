import { Injectable } from '@nestjs/common';
import { Arrival, type RunRequest, type Signal, type Work } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { Bucket, Bus } from '@zombie/messaging';
import { noSlots, release, type Slots } from './slots';

/** Turns triggers into runs, and gives each zombie's runs their slots in order. Every step is safe to repeat. */
@Injectable()
export class Scheduler {
  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly slots: Bucket<Slots>,
  ) {}

  async handle(signal: Signal): Promise<void> {
    switch (signal.kind) {
      case 'trigger':
        await this.accept(signal.request, signal.traceparent);
        return this.admit(signal.request.profile.name);
      case 'continuation':
        // It keeps the slot that its run has.
        await this.enqueue({ run: signal.run, stage: signal.stage });
        return;
      case 'cancel':
        // A run that is still in line has no holder to read its inbox. For any other, this work is stale.
        await this.enqueue({ run: signal.run, stage: 1 });
        return;
      case 'ended':
        return this.admit(signal.zombie, signal.run);
    }
  }

  private async accept(request: RunRequest, traceparent: string): Promise<void> {
    const { run, profile, agent } = request;
    await this.events.begin(request, traceparent);
    const arrival: Arrival = { run, zombie: profile.name, concurrency: agent ? profile.concurrency : null };
    await this.bus.streams.addOnce('arrivals', `${profile.name}.${run}`, arrival);
    if (arrival.concurrency === null) await this.enqueue({ run, stage: 1 });
  }

  private admit(zombie: string, ended?: string): Promise<void> {
    return this.slots.update(zombie, async (before = noSlots) => {
      const slots = await this.serveLine(zombie, release(before, ended));
      return { value: slots === before ? undefined : slots, result: undefined };
    });
  }

  /**
   * A run is launched before its slot is stored, so a crash in between loses nothing. That is safe, since a run whose
   * turn has come keeps it whatever another scheduler stores meanwhile.
   */
  private async serveLine(zombie: string, start: Slots): Promise<Slots> {
    for (let slots = start; ;) {
      const next = await this.bus.streams.after('arrivals', `${zombie}.*`, slots.position);
      if (!next) return slots;
      const { run, concurrency } = await next.read(Arrival);
      // A run that was cancelled in line has told its end already, and would never give a slot back.
      if (concurrency === null || (await this.events.head(run))?.ended) {
        slots = { ...slots, position: next.position };
        continue;
      }
      if (slots.active.length >= concurrency) return slots;
      await this.enqueue({ run, stage: 1 });
      slots = { active: [...slots.active, run], position: next.position };
    }
  }

  private enqueue(work: Work): Promise<boolean> {
    return this.bus.streams.addOnce('work', `${work.run}.${work.stage}`, work);
  }
}
