import { Module } from '@nestjs/common';
import { DispatchModule } from '@zombie/intake';
import { OrdersModule } from '@zombie/orders';
import { ViewsModule } from '@zombie/views';
import { ThreadsModule } from '../threads/threads.module';
import { HistoryController } from './history.controller';
import { MessagesController } from './messages.controller';
import { OutsideController } from './outside.controller';
import { ZombiesController } from './zombies.controller';

@Module({
  imports: [DispatchModule, OrdersModule, ThreadsModule, ViewsModule],
  controllers: [ZombiesController, HistoryController, MessagesController, OutsideController],
})
export class ZombiesModule {}
