import { Module } from '@nestjs/common';
import { Slots } from '@zombie/contracts';
import { EventStoreModule } from '@zombie/event-store';
import { DispatchModule } from '@zombie/intake';
import { Bucket, Bus, openAttemptCounts, SetAside } from '@zombie/messaging';
import { outagesProvider } from '@zombie/slots';
import { Approvals } from './approvals';
import { CapsView } from './caps-view';
import { SLOTS, ZombieLines } from './lines';
import { Logs } from './logs';
import { OutageViews } from './outage-views';
import { Outcomes } from './outcomes';
import { Receipts } from './receipts';
import { CachedRecord, Records } from './records';
import { SetAsideViews } from './set-aside-views';
import { SpendReports } from './spend-reports';
import { Statuses } from './statuses';

const views = [
  Approvals,
  CapsView,
  SpendReports,
  ZombieLines,
  Logs,
  OutageViews,
  Outcomes,
  Receipts,
  Records,
  SetAsideViews,
  Statuses,
];

/** What people ask about runs and zombies, derived from the logs. */
@Module({
  imports: [DispatchModule, EventStoreModule],
  providers: [
    ...views,
    outagesProvider,
    { provide: Bucket, useFactory: (bus: Bus) => bus.bucket('records', CachedRecord), inject: [Bus] },
    { provide: SLOTS, useFactory: (bus: Bus) => bus.bucket('slots', Slots), inject: [Bus] },
    {
      provide: SetAside,
      useFactory: (bus: Bus) => openAttemptCounts(bus).then(() => SetAside.open(bus)),
      inject: [Bus],
    },
  ],
  exports: [...views, SetAside],
})
export class ViewsModule {}
