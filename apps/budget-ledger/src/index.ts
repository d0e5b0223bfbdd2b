import { Module } from '@nestjs/common';
import { Account } from '@zombie/budget';
import { eventStoreProvider } from '@zombie/event-store';
import { openIndex } from '@zombie/indexes';
import { Bucket, Bus, startService, type Service, type ServiceContext } from '@zombie/messaging';
import { Ledger } from './ledger';
import { LedgerController } from './ledger.controller';

@Module({
  controllers: [LedgerController],
  providers: [
    Ledger,
    eventStoreProvider,
    { provide: Bucket, useFactory: (bus: Bus) => openIndex(bus, 'accounts', Account), inject: [Bus] },
  ],
})
class BudgetLedgerModule {}

export const startBudgetLedger = (context: ServiceContext): Promise<Service> =>
  startService(BudgetLedgerModule, context);
