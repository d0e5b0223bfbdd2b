import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import {
  Arrival,
  type Resumption,
  type RunRequest,
  type Signal,
  type Slots,
  type Work,
  type Zombie,
} from '@zombie/contracts';
import { EventStore, Fenced } from '@zombie/event-store';
import { enqueueWork, rebuiltSlots } from '@zombie/indexes';
import { Bucket, Bus, isMalformed } from '@zombie/messaging';
import { firstWorkOf, present, resumesOf } from '@zombie/run';
import { dropCancel, postCancel, Registry } from '@zombie/zombies';
import { Binder } from './binder';
import { isFull, turnOf } from './turn';

const STORM_PAUSE_MS = 25;

type Beginning = Exclude<Arrival['origin'], { resumption: unknown }>;

type Ended = Pick<Work, 'run' | 'resumes'>;

function unlessMalformed(error: unknown): undefined {
  if (!isMalformed(error)) throw error;
}

/** A zombie and its slots, as a look at its line left them. */
interface Look {
  zombie: Zombie | undefined;
  slots: Slots;
}

/** Turns arrivals into runs, and gives each zombie's runs their slots in order. Every step is safe to repeat. */
@Injectable()
export class Scheduler {
  /** A look at a zombie's line. Arrivals and ends that come while one is under way share the next. */
  private readonly admit: (zombie: string, ended?: Ended) => Promise<Look>;
  /** By zombie, the pause in which a storm's arrivals gather. */
  private readonly pauses = new Map<string, Promise<unknown>>();
  /** The zombies that had no slot free at the last look. */
  private readonly full = new Set<string>();

  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    slots: Bucket<Slots>,
    private readonly registry: Registry,
    private readonly binder: Binder,
  ) {
    this.admit = slots.sharedUpdate((name, stored, ends: readonly (Ended | undefined)[]) =>
      this.look(name, stored, ends),
    );
  }

  async arrive(arrival: Arrival): Promise<void> {
    const { zombie: name, run, origin } = arrival;
    if (this.full.has(name)) await this.pause(name);
    // The line comes first, so that a run whose turn it is loses no time. One that has to wait gets its log here.
    const { zombie, slots } = await this.admit(name);
    if ('resumption' in origin) return this.resume(run, origin.resumption);
    if (slots.active.some((slot) => slot.run === run)) return;
    const request = await this.requestOf(run, origin, zombie);
    await this.events.begin(request, arrival.traceparent);
    if (!request.agent) await this.enqueue({ run, stage: 1 });
  }

  handle(signal: Signal): Promise<unknown> {
    switch (signal.kind) {
      case 'changed':
        return this.admit(signal.zombie);
      case 'continuation':
        // It keeps the slot that its run has.
        return this.enqueue({ run: signal.run, stage: signal.stage, resumes: signal.resumes });
      case 'inbox':
        return this.ring(signal.run);
      case 'ended':
        return this.admit(signal.zombie, signal);
    }
  }

  /** Arrivals that are likely to wait anyway gather for a moment. */
  private pause(zombie: string): Promise<unknown> {
    const pause = this.pauses.get(zombie) ?? sleep(STORM_PAUSE_MS).then(() => this.pauses.delete(zombie));
    this.pauses.set(zombie, pause);
    return pause;
  }

  private async requestOf(run: string, origin: Beginning, zombie: Zombie | undefined): Promise<RunRequest> {
    if ('request' in origin) return origin.request;
    if (!zombie) throw new Error(`The zombie of ${run} is not in the registry.`);
    return this.binder.bind(run, zombie, origin.trigger);
  }

  /** Writes the order to the log of a run that has ended. Nobody holds such a run. */
  private async resume(run: string, resumption: Resumption): Promise<void> {
    const { streams } = this.bus;
    const journal = present(await this.events.load(run), 'beginning');
    if (resumesOf(journal.state) >= resumption.number) return;
    await dropCancel(streams, run);
    const inbox_position = (await streams.last('inbox', `${run}.*`))?.position ?? 0;
    journal.add({ type: 'run_resumed', data: { ...resumption, inbox_position } });
    await journal.commit().catch((error: unknown) => {
      if (!(error instanceof Fenced)) throw error;
    });
  }

  private async look(
    name: string,
    stored: Slots | undefined,
    ends: readonly (Ended | undefined)[],
  ): Promise<{ value?: Slots; result: Look }> {
    const before = stored ?? (await rebuiltSlots(this.bus.streams, name));
    const zombie = await this.registry.lastKnown(name);
    const active = before.active.filter(
      ({ run, resumes = 0 }) => !ends.some((ended) => ended?.run === run && resumes <= (ended.resumes ?? 0)),
    );
    for (const { run, position } of active) if (position <= (zombie?.cancel_through ?? 0)) await this.cancel(run);
    const launches: Promise<unknown>[] = [];
    const slots = await this.serveLine(name, zombie, { ...before, active }, launches).finally(() =>
      Promise.all(launches),
    );
    if (isFull(zombie, slots)) this.full.add(name);
    else this.full.delete(name);
    const changed = slots.position !== before.position || slots.active.length !== before.active.length;
    // An end always writes: another scheduler may be about to store that run's slot, and must look again.
    // So does a look that leaves a run waiting: another may be about to free a slot, and have found the line empty.
    const writes =
      changed ||
      !stored ||
      ends.some(Boolean) ||
      isFull(zombie, slots) ||
      (await this.bus.streams.after('arrivals', `${name}.*`, slots.position));
    return { value: writes ? slots : undefined, result: { zombie, slots } };
  }

  /**
   * A run is launched before its slot is stored, so a crash in between loses nothing. That is safe, since a run whose
   * turn has come keeps it whatever another scheduler stores meanwhile. New runs' `launches` overlap, and the caller
   * waits for them.
   */
  private async serveLine(
    name: string,
    zombie: Zombie | undefined,
    start: Slots,
    launches: Promise<unknown>[],
  ): Promise<Slots> {
    for (let slots = start; ;) {
      if (isFull(zombie, slots)) return slots;
      const next = await this.bus.streams.after('arrivals', `${name}.*`, slots.position);
      if (!next) return slots;
      const [arrival, { position }] = [await next.read(Arrival).catch(unlessMalformed), next];
      // It is set aside, and must not hold up those behind it.
      if (!arrival) {
        slots = { ...slots, position };
        continue;
      }
      const { run, origin } = arrival;
      const resumption = 'resumption' in origin ? origin.resumption : undefined;
      if (resumption) await this.resume(run, resumption);
      const turn = turnOf(arrival, position, zombie, slots);
      const head = await this.events.head(run);
      // A run that was cancelled in line has told its end already, and would never give a slot back.
      if (turn === 'pass' || head?.ended) {
        slots = { ...slots, position };
        continue;
      }
      if (turn === 'wait') return slots;
      const request = 'resumption' in origin ? undefined : await this.requestOf(run, origin, zombie);
      if (request && !head && turn === 'start') {
        const launch = this.events.begin(request, arrival.traceparent).then(() => this.enqueue({ run, stage: 1 }));
        // Its failure is the caller's to see.
        launch.catch(() => undefined);
        launches.push(launch);
        slots = { active: [...slots.active, { run, position }], position };
        continue;
      }
      if (request && !head) await this.events.begin(request, arrival.traceparent);
      if (turn === 'cancel') {
        await this.cancel(run);
        slots = { ...slots, position };
        continue;
      }
      if (head && request?.trigger) await this.events.rebind(request);
      // A run that was cancelled in line and then resumed has a later place in it as well.
      const work = head ? await this.firstWork(run) : { run, stage: 1 };
      const isCurrent = (work.resumes ?? 0) === (resumption?.number ?? 0);
      if (isCurrent) await this.enqueue(work);
      slots = { active: [...slots.active, ...(isCurrent ? [{ run, position, resumes: work.resumes }] : [])], position };
    }
  }

  /** For a run that has a holder, this work is stale. An ended run's last work may still be there, unacknowledged. */
  private async ring(run: string): Promise<void> {
    const work = await this.firstWork(run);
    if (!(await this.enqueue(work)) && (await this.events.head(run))?.ended)
      await this.bus.streams.add('work', `${run}.late`, work);
  }

  private async cancel(run: string): Promise<void> {
    await postCancel(this.bus.streams, run, 'kill');
    await this.enqueue(await this.firstWork(run));
  }

  private async firstWork(run: string): Promise<Work> {
    const journal = await this.events.load(run);
    return journal ? firstWorkOf(journal.state) : { run, stage: 1 };
  }

  private enqueue(work: Work): Promise<boolean> {
    return enqueueWork(this.bus.streams, work);
  }
}
