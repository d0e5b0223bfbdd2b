import { Account, emptyAccount } from '@zombie/budget';
import { CAPS_KEY, hasCap, StoredCaps, type CapsChange } from '@zombie/contracts';
import type { EventStore } from '@zombie/event-store';
import type { Bucket, BucketCopy, Bus } from '@zombie/messaging';
import { zombiesWithRuns } from '@zombie/slots';
import AsyncLock from 'async-lock';
import { accountFromLogs, upToDate } from './from-logs';

/** Present once the bucket has every account. No zombie has a dot in its name. */
const WHOLE = 'is.whole';

export interface Whole {
  /** Undefined if none is set. */
  caps: StoredCaps | undefined;
  accounts: ReadonlyMap<string, Account>;
}

/**
 * The installation's caps, and all accounts together. What the installation has spent and holds is their sum, so there
 * is no second record to keep in step. A write that rests on that sum fails if any account has changed.
 */
export class Books {
  private readonly copy: BucketCopy<Account>;
  private readonly lock = new AsyncLock({ maxPending: Infinity });
  /** For each stored account that has rebuilt holds, what their logs have since made of it. */
  private readonly followed = new WeakMap<Account, Account>();
  private bucket: Bucket<StoredCaps> | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
  ) {
    this.copy = bus.bucketCopy('accounts', Account);
  }

  async caps(): Promise<StoredCaps | undefined> {
    const caps = await (await this.capsBucket()).get(CAPS_KEY);
    return caps && hasCap(caps) ? caps : undefined;
  }

  /** They are in force once `read` has told every account of them. */
  async setCaps(change: CapsChange): Promise<void> {
    const after = (given: number | null | undefined, before: number | undefined): number | undefined =>
      given === null ? undefined : (given ?? before);
    await (
      await this.capsBucket()
    ).update(CAPS_KEY, (before) => {
      const value = {
        daily_dollars: after(change.daily_dollars, before?.daily_dollars),
        monthly_dollars: after(change.monthly_dollars, before?.monthly_dollars),
        version: (before?.version ?? 0) + 1,
      };
      return Promise.resolve({ value, result: undefined });
    });
  }

  read(): Promise<Whole> {
    return this.lock.acquire(WHOLE, () => this.whole());
  }

  /** As a bucket's `update`, but it starts over if another process has written any account. */
  update<Result>(
    zombie: string,
    decide: (whole: Whole) => Promise<{ value?: Account; result: Result }>,
  ): Promise<Result> {
    return this.lock.acquire(WHOLE, async () => {
      for (;;) {
        const { value, result } = await decide(await this.whole(zombie));
        if (!value || (await this.copy.put(zombie, value, 'bucket'))) return result;
      }
    });
  }

  /**
   * Rebuilds the accounts that are missing, and tells each of the caps. That write also fails any settlement which
   * another ledger has decided without them.
   */
  private async whole(...wanted: string[]): Promise<Whole> {
    for (;;) {
      const stored = await this.copy.refresh();
      const caps = await this.caps();
      const isWhole = stored.get(WHOLE) !== undefined;
      stored.delete(WHOLE);
      const names = new Set([...stored.keys(), ...wanted, ...(isWhole ? [] : await zombiesWithRuns(this.bus.streams))]);
      const accounts = new Map<string, Account>();
      for (const name of names) {
        const known = stored.get(name);
        if (known && (!caps || known.caps_version === caps.version)) accounts.set(name, await this.current(known));
        else {
          const account = known ?? (await accountFromLogs(this.bus.streams, this.events, name)) ?? emptyAccount;
          await this.copy.put(name, { ...account, caps_version: caps?.version }, 'key');
        }
      }
      if (accounts.size < names.size) continue;
      if (isWhole) return { caps, accounts };
      await this.copy.put(WHOLE, emptyAccount, 'key');
    }
  }

  private async current(stored: Account): Promise<Account> {
    const account = await upToDate(this.events, this.followed.get(stored) ?? stored);
    if (account !== stored) this.followed.set(stored, account);
    return account;
  }

  /** Opened late, so that a run under no cap does not wait for it. */
  private async capsBucket(): Promise<Bucket<StoredCaps>> {
    return (this.bucket ??= await this.bus.bucket('caps', StoredCaps));
  }
}
