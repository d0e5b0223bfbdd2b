import { Inject, Injectable } from '@nestjs/common';
import {
  emptyAccount,
  installationStatementOf,
  settle,
  statementOf,
  type Account,
  type Installation,
} from '@zombie/budget';
import type { Caps, CapsChange, InstallationStatement, LedgerAnswer, Settlement, Statement } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { Bucket, Bus, LOG } from '@zombie/messaging';
import type { Log } from '@zombie/telemetry';
import { Books, type Whole } from './books';
import { accountFromLogs, upToDate } from './from-logs';

/** A settlement that is stale has none. */
type Answers = Map<Settlement, LedgerAnswer>;

/**
 * One account a zombie, changed only by compare-and-set, so any number of ledgers can run. An account that is missing
 * is read from the logs, and never taken to be empty.
 */
@Injectable()
export class Ledger {
  private readonly books: Books;
  private readonly settleWithOthers: (zombie: string, settlement: Settlement) => Promise<Answers | undefined>;

  constructor(
    private readonly bus: Bus,
    private readonly accounts: Bucket<Account>,
    private readonly events: EventStore,
    @Inject(LOG) private readonly log: Log,
  ) {
    this.books = new Books(bus, events);
    this.settleWithOthers = accounts.sharedUpdate((zombie, stored, settlements: readonly Settlement[]) =>
      this.settleAll(zombie, stored, settlements),
    );
  }

  async settle(settlement: Settlement): Promise<LedgerAnswer> {
    for (;;) {
      const answers = await this.settleWithOthers(settlement.zombie, settlement);
      if (answers) return answers.get(settlement) ?? { kind: 'stale' };
    }
  }

  async names(): Promise<string[]> {
    return [...(await this.whole()).accounts.keys()];
  }

  async statement(zombie: string, given: Caps | undefined): Promise<Statement | null> {
    const account = await this.account(zombie);
    const caps = given ?? account.asked?.caps;
    return caps ? statementOf(account, caps, Date.now()) : null;
  }

  async installation(): Promise<InstallationStatement> {
    const { caps = {}, accounts } = await this.whole();
    return installationStatementOf([...accounts.values()], caps, Date.now());
  }

  async setCaps(change: CapsChange): Promise<InstallationStatement> {
    await this.books.setCaps(change);
    const statement = await this.installation();
    const [daily_dollars, monthly_dollars] = [statement.daily.cap_dollars, statement.monthly.cap_dollars];
    this.log.info({ daily_dollars, monthly_dollars }, "the installation's caps are set");
    this.warn(statement.warnings);
    return statement;
  }

  private whole(): Promise<Whole> {
    return this.accounts.surviving(() => this.books.read());
  }

  /** With no result, the settlements are to be made again. */
  private async settleAll(
    zombie: string,
    stored: Account | undefined,
    settlements: readonly Settlement[],
  ): Promise<{ value?: Account; result: Answers | undefined }> {
    const account = (await this.current(zombie, stored)) ?? emptyAccount;
    // Whoever sets a cap can tell only the accounts that are stored, so none gives out money before it is.
    if (!stored) return { value: account, result: undefined };
    if (stored.caps_version !== 0 && (await this.books.caps())) {
      return { result: await this.settleUnderCaps(zombie, settlements) };
    }
    const { after, answers } = await this.decide(account, settlements);
    return { value: after === stored ? undefined : { ...after, caps_version: 0 }, result: answers };
  }

  private async settleUnderCaps(zombie: string, settlements: readonly Settlement[]): Promise<Answers> {
    const { answers, news } = await this.books.update(zombie, async ({ caps = {}, accounts }) => {
      const before = accounts.get(zombie) ?? emptyAccount;
      const others = [...accounts].flatMap(([name, account]) => (name === zombie ? [] : [account]));
      const { after, answers } = await this.decide(before, settlements, { caps, others });
      const [was, is] = [before, after].map((own) => installationStatementOf([own, ...others], caps, Date.now()));
      const news = is?.warnings.filter(
        ({ cap, full }) => !was?.warnings.some((old) => old.cap === cap && (old.full || !full)),
      );
      return { value: after === before ? undefined : after, result: { answers, news } };
    });
    this.warn(news ?? []);
    return answers;
  }

  private async decide(
    before: Account,
    settlements: readonly Settlement[],
    installation?: Installation,
  ): Promise<{ after: Account; answers: Answers }> {
    // Checked after the account is read: if a newer holder settles from here on, the write conflicts.
    const heads = await Promise.all(settlements.map(({ run }) => this.events.head(run)));
    const answers: Answers = new Map();
    let after = before;
    for (const settlement of settlements.filter(({ position }, at) => position === heads[at]?.position)) {
      const decision = settle(after, settlement, Date.now(), installation);
      after = decision.account;
      answers.set(settlement, decision.answer);
    }
    return { after, answers };
  }

  private warn(warnings: InstallationStatement['warnings']): void {
    for (const { cap, message } of warnings) this.log.warn({ cap }, message);
  }

  private account(zombie: string): Promise<Account> {
    return this.accounts.update(zombie, async (stored) => {
      const account = await this.current(zombie, stored);
      return { value: account === stored ? undefined : account, result: account ?? emptyAccount };
    });
  }

  private current(zombie: string, stored: Account | undefined): Promise<Account | undefined> {
    return stored ? upToDate(this.events, stored) : accountFromLogs(this.bus.streams, this.events, zombie);
  }
}
