import { Inject, Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Arrival, type Profile, type SetAsideNotice } from '@zombie/contracts';
import { Bus, CONTEXT, type ServiceContext, type Streams } from '@zombie/messaging';
import { notificationsOf, notificationsOfSetAside, type Notification } from '@zombie/notify';
import { toRecord } from '@zombie/record';
import { Registry } from '@zombie/registry';
import type { RunState } from '@zombie/run';
import { addEntry, reportIdentity, reportOf } from '@zombie/threads';
import { fitToPublish } from '../publishing';
import { Notifier } from './notifier';

@Injectable()
export class Outbox implements OnApplicationShutdown {
  private readonly ofThisCommand = new Map<string, Notification>();

  constructor(
    private readonly bus: Bus,
    private readonly notifier: Notifier,
    private readonly registry: Registry,
    @Inject(CONTEXT) private readonly context: ServiceContext,
  ) {}

  /** Queues what people should hear of a run that has just ended or been parked. Safe to repeat. */
  async post(state: RunState, traceparent: string): Promise<void> {
    const { profile, trigger } = state.request;
    if (!profile.notify && !trigger?.thread) return;
    // A thread's run has a stage for each message, and they hold nobody's words.
    const { stages, ...said } = toRecord(state);
    const record = { ...(await fitToPublish(state, said)), stages };
    if (trigger?.thread && (record.ended_at ?? record.approval)) {
      const thread = { zombie: profile.name, id: trigger.thread.id };
      await addEntry(this.bus, thread, reportIdentity(state), reportOf(state, record));
    }
    const all = notificationsOf(state, record);
    if (all.length > 0) await this.queue(this.bus.within({ run: state.request.run, traceparent }).streams, all);
  }

  /** Safe to repeat. */
  async postSetAside(notice: SetAsideNotice): Promise<void> {
    const profile = await this.profileOf(notice.set_aside.run);
    if (profile) await this.queue(this.bus.streams, notificationsOfSetAside(profile, notice));
  }

  /** A command ends with its run, before the queue gets a turn. What fails here is still queued for the next start. */
  async onApplicationShutdown(): Promise<void> {
    await Promise.allSettled(
      [...this.ofThisCommand.values()].map((each) => this.notifier.deliver(each, AbortSignal.abort())),
    );
  }

  /** Not from the run's log, which may be missing, or be what fails. A check tells nobody. */
  private async profileOf(run: string): Promise<Profile | undefined> {
    const arrival = await (await this.bus.streams.last('arrivals', `*.${run}`))?.read(Arrival);
    if (!arrival) return undefined;
    const { origin, zombie } = arrival;
    if ('request' in origin) return origin.request.agent ? origin.request.profile : undefined;
    return (await this.registry.lastKnown(zombie))?.profile;
  }

  private async queue(streams: Streams, notifications: readonly Notification[]): Promise<void> {
    await Promise.all(
      notifications.map(async (notification) => {
        await streams.addOnce('notifications', `${notification.zombie}.${notification.id}`, notification);
        if (!this.context.alwaysOn) this.ofThisCommand.set(notification.id, notification);
      }),
    );
  }
}
