import { Module } from '@nestjs/common';
import { eventStoreProvider } from '@zombie/event-store';
import { Bucket, Bus, startService, type Service, type ServiceContext } from '@zombie/messaging';
import { Scheduler } from './scheduler';
import { SchedulerController } from './scheduler.controller';
import { Slots } from './slots';

@Module({
  controllers: [SchedulerController],
  providers: [
    Scheduler,
    eventStoreProvider,
    { provide: Bucket, useFactory: (bus: Bus) => bus.bucket('slots', Slots), inject: [Bus] },
  ],
})
class SchedulerModule {}

export const startScheduler = (context: ServiceContext): Promise<Service> => startService(SchedulerModule, context);
