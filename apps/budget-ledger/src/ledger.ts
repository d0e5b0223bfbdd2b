import { Injectable } from '@nestjs/common';
import { emptyAccount, settle, statementOf, type Account } from '@zombie/budget';
import type { Caps, LedgerAnswer, Settlement, Statement } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { Bucket } from '@zombie/messaging';

/** One account a zombie, changed only by compare-and-set, so any number of ledgers can run. */
@Injectable()
export class Ledger {
  constructor(
    private readonly accounts: Bucket<Account>,
    private readonly events: EventStore,
  ) {}

  settle(settlement: Settlement): Promise<LedgerAnswer> {
    return this.accounts.update<LedgerAnswer>(settlement.zombie, async (before = emptyAccount) => {
      // Checked after the account is read: if a newer holder settles from here on, the write conflicts.
      const head = await this.events.head(settlement.run);
      if (head?.position !== settlement.position) return { result: { kind: 'stale' } };
      const { account, answer } = settle(before, settlement, Date.now());
      return account === before ? { result: answer } : { value: account, result: answer };
    });
  }

  names(): Promise<string[]> {
    return this.accounts.keys('*');
  }

  async statement(zombie: string, given: Caps | undefined): Promise<Statement | null> {
    const account = (await this.accounts.get(zombie)) ?? emptyAccount;
    const caps = given ?? account.asked?.caps;
    return caps ? statementOf(account, caps, Date.now()) : null;
  }
}
