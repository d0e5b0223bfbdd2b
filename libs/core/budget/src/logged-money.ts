import type { RunSpend } from '@zombie/contracts';
import type { Account } from './account';
import { addCharges, MINUTE_MS } from './spend';

/** What one run's log, which ends at `position`, says about its money. */
export interface LoggedMoney {
  run: string;
  position: number;
  /** What it has settled, less what the account has booked of that. */
  charges: RunSpend['charges'];
  /** What it may yet spend or has not settled. `requests` had been made when that was held. */
  hold: { nanos: number; requests: number } | undefined;
}

/** Books a run that the account does not know, or brings its rebuilt hold up to date. */
export function withLoggedMoney(account: Account, { run, position, charges, hold }: LoggedMoney, now: number): Account {
  const unbooked = charges.flatMap(({ minutes, nanos }) =>
    minutes.map((minute, at) => ({ at: minute * MINUTE_MS, nanos: nanos[at] ?? 0 })),
  );
  const others = account.holds.filter((each) => each.run !== run);
  return {
    ...account,
    spend: addCharges(account.spend, unbooked, now),
    holds: hold ? [...others, { run, position, ...hold, rebuilt: true }] : others,
  };
}
