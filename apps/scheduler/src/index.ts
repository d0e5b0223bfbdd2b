import { Module } from '@nestjs/common';
import { Slots } from '@zombie/contracts';
import { eventStoreProvider } from '@zombie/event-store';
import { openIndex } from '@zombie/indexes';
import { Bucket, Bus, startService, type Service, type ServiceContext } from '@zombie/messaging';
import { zombieProviders } from '@zombie/zombies';
import { Binder, LOAD_MODEL, type LoadModel } from './binder';
import { cronFeature } from './cron';
import { Parking } from './parking';
import { Returns } from './returns';
import { Scheduler } from './scheduler';
import { SchedulerController } from './scheduler.controller';

@Module({
  controllers: [SchedulerController, ...cronFeature.controllers],
  providers: [
    Scheduler,
    Binder,
    Parking,
    Returns,
    eventStoreProvider,
    ...zombieProviders,
    ...cronFeature.providers,
    { provide: Bucket, useFactory: (bus: Bus) => openIndex(bus, 'slots', Slots), inject: [Bus] },
  ],
})
class SchedulerModule {}

export const startScheduler = (context: ServiceContext, loadModel: LoadModel): Promise<Service> =>
  startService(SchedulerModule, context, [{ provide: LOAD_MODEL, useValue: loadModel }]);
