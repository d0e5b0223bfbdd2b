import { Inject, Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Bus, CONTEXT, type ServiceContext } from '@zombie/messaging';
import { notificationsOf, type Notification } from '@zombie/notify';
import type { RunState } from '@zombie/run';
import { Courier } from './courier';

@Injectable()
export class Outbox implements OnApplicationShutdown {
  private readonly ofThisCommand = new Map<string, Notification>();

  constructor(
    private readonly bus: Bus,
    private readonly courier: Courier,
    @Inject(CONTEXT) private readonly context: ServiceContext,
  ) {}

  /** Queues what people should hear of a run that has just ended or been parked. Safe to repeat. */
  async post(state: RunState, traceparent: string): Promise<void> {
    await Promise.all(
      notificationsOf(state).map(async (notification) => {
        const { streams } = this.bus.within({ run: state.request.run, traceparent });
        await streams.addOnce('notifications', `${notification.zombie}.${notification.id}`, notification);
        if (!this.context.alwaysOn) this.ofThisCommand.set(notification.id, notification);
      }),
    );
  }

  /** A command ends with its run, before the queue gets a turn. What fails here is still queued for the next start. */
  async onApplicationShutdown(): Promise<void> {
    await Promise.allSettled(
      [...this.ofThisCommand.values()].map((each) => this.courier.deliver(each, AbortSignal.abort())),
    );
  }
}
