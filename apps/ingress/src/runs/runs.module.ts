import { Module } from '@nestjs/common';
import { EventStoreModule } from '@zombie/event-store';
import { OrdersModule } from '@zombie/orders';
import { ViewsModule } from '@zombie/views';
import { BlobsController } from './blobs.controller';
import { PacksController } from './packs.controller';
import { RunsController } from './runs.controller';

@Module({
  imports: [EventStoreModule, OrdersModule, ViewsModule],
  controllers: [RunsController, BlobsController, PacksController],
})
export class RunsModule {}
