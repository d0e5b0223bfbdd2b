import { Module } from '@nestjs/common';
import { EventStoreModule } from '@zombie/event-store';
import { DispatchModule } from '@zombie/intake';
import { ViewsModule } from '@zombie/views';
import { BudgetsController } from './budgets.controller';
import { DiskController } from './disk.controller';
import { MemoryController } from './memory.controller';
import { MoneyKeeper } from './money-keeper';
import { OpenApiController } from './openapi.controller';
import { OutagesController } from './outages.controller';
import { SetAsideController } from './set-aside.controller';
import { SpendController } from './spend.controller';
import { StoreController } from './store.controller';
import { TokensController } from './tokens.controller';

@Module({
  imports: [DispatchModule, EventStoreModule, ViewsModule],
  providers: [MoneyKeeper],
  controllers: [
    MemoryController,
    BudgetsController,
    SpendController,
    TokensController,
    SetAsideController,
    DiskController,
    OutagesController,
    StoreController,
    OpenApiController,
  ],
})
export class OperatorModule {}
