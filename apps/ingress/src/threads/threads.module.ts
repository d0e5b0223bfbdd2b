import { Module } from '@nestjs/common';
import { EventStoreModule } from '@zombie/event-store';
import { DispatchModule } from '@zombie/intake';
import { OrdersModule } from '@zombie/orders';
import { ViewsModule } from '@zombie/views';
import { Answers } from './answers';
import { ThreadSteers } from './steers';
import { ThreadsController } from './threads.controller';
import { ThreadViews } from './views';

@Module({
  imports: [DispatchModule, EventStoreModule, OrdersModule, ViewsModule],
  controllers: [ThreadsController],
  providers: [Answers, ThreadSteers, ThreadViews],
  exports: [ThreadSteers],
})
export class ThreadsModule {}
