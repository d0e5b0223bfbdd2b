import { Module } from '@nestjs/common';
import { EventStoreModule } from '@zombie/event-store';
import { DispatchModule } from '@zombie/intake';
import { OrdersModule } from '@zombie/orders';
import { ApprovalComments } from './approval-comments';
import { ForgeWatcher } from './forge-watcher';
import { ItemReader } from './item-reader';
import { OwnPulls } from './own-pulls';
import { Poller } from './poller';
import { ForgeRefusals } from './refusals';

@Module({
  imports: [DispatchModule, EventStoreModule, OrdersModule],
  providers: [ApprovalComments, ForgeRefusals, ForgeWatcher, ItemReader, OwnPulls, Poller],
  exports: [ForgeWatcher],
})
export class ForgesModule {}
