import type { BudgetWindow, Caps, InstallationCaps, InstallationStatement, Statement } from '@zombie/contracts';
import { total, type Account } from './account';
import { formatDollars, toDollars, toNanos } from './money';
import { periodsOf, type Period } from './periods';

/** People are warned once this much of one of the installation's caps is spent. */
const WARNING_PERCENT = 80;

type Standing = Omit<Statement, 'run_cap_dollars'>;

/** Spend stops short of a cap, so a cap is full once it has no room for the request that was last refused. */
function standingOf(accounts: readonly Account[], caps: InstallationCaps, needed: number, now: number): Standing {
  const held = total(accounts.flatMap(({ holds }) => holds));
  const window = ({ dollars, spent, fallsTo }: Period): BudgetWindow => {
    const cap = dollars === undefined ? Infinity : toNanos(dollars);
    const full = cap - spent < needed;
    return {
      cap_dollars: dollars ?? null,
      spent_dollars: toDollars(spent),
      left_dollars: dollars === undefined ? null : toDollars(Math.max(0, cap - spent - held)),
      full,
      frees_at: full && cap >= needed ? new Date(fallsTo(cap - needed)).toISOString() : null,
    };
  };
  const { daily, monthly } = periodsOf(
    caps,
    accounts.map(({ spend }) => spend),
    now,
  );
  return { daily: window(daily), monthly: window(monthly), held_dollars: toDollars(held) };
}

/** Where an account stands against `caps`. */
export const statementOf = (account: Account, caps: Caps, now: number): Statement => ({
  ...standingOf([account], caps, account.asked?.refused_nanos ?? 1, now),
  run_cap_dollars: caps.run_dollars ?? null,
});

export const raiseCommand = (cap: string): string => `zombiectl cap --${cap} DOLLARS`;

function warningOf(cap: Period['cap'], window: BudgetWindow): InstallationStatement['warnings'] {
  const { cap_dollars, spent_dollars, full, frees_at } = window;
  if (cap_dollars === null) return [];
  const percent = Number((100n * BigInt(toNanos(spent_dollars))) / BigInt(Math.max(1, toNanos(cap_dollars))));
  if (!full && percent < WARNING_PERCENT) return [];
  const spent = `The installation has spent ${formatDollars(spent_dollars)} of its ${cap} cap of ${formatDollars(cap_dollars)} (${percent}%).`;
  const then = full ? `Runs fail for want of money${frees_at ? ` until ${frees_at}` : ''}.` : 'At the cap, runs fail.';
  return [{ cap, cap_dollars, percent, full, message: `${spent} ${then} To raise it: ${raiseCommand(cap)}` }];
}

/** Where all accounts together stand against the installation's caps. */
export function installationStatementOf(
  accounts: readonly Account[],
  caps: InstallationCaps,
  now: number,
): InstallationStatement {
  const refused = accounts.flatMap(({ asked }) => (asked?.installation && asked.refused_nanos) || []);
  const standing = standingOf(accounts, caps, refused.length > 0 ? Math.min(...refused) : 1, now);
  return { ...standing, warnings: [...warningOf('daily', standing.daily), ...warningOf('monthly', standing.monthly)] };
}
