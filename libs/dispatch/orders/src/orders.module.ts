import { Module } from '@nestjs/common';
import { OwedBranches } from '@zombie/checkout';
import { EventStoreModule } from '@zombie/event-store';
import { DispatchModule } from '@zombie/intake';
import { Bus } from '@zombie/messaging';
import { Threads } from '@zombie/threads';
import { ViewsModule } from '@zombie/views';
import { Decisions } from './decisions';
import { Forks } from './forks';
import { ZombieLifecycle } from './lifecycle';
import { Messages } from './messages';
import { Resumes } from './resumes';
import { ORDER_SETTINGS, type OrderSettings } from './settings';
import { Submissions } from './submissions';
import { ThreadMessages } from './thread-messages';
import { Triggers } from './triggers';

const orders = [Decisions, Forks, ZombieLifecycle, Messages, Resumes, Submissions, ThreadMessages, Triggers];

/** What people and senders ask to have done. Each order is checked, and is on disk when it is answered. */
@Module({
  imports: [DispatchModule, EventStoreModule, ViewsModule],
  providers: [
    ...orders,
    { provide: Threads, useFactory: (bus: Bus) => Threads.open(bus), inject: [Bus] },
    {
      provide: OwedBranches,
      useFactory: ({ deliveries }: OrderSettings) => new OwedBranches(deliveries),
      inject: [ORDER_SETTINGS],
    },
  ],
  exports: [...orders, Threads],
})
export class OrdersModule {}
