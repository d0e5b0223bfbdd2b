import { Caps, type Breach, type HoldRequest, type LedgerAnswer, type Settlement } from '@zombie/contracts';
import { z } from 'zod';
import { toNanos } from './money';
import { addCharges, dayFallsTo, nextMonth, noSpend, Spend, spentThisMonth, spentToday } from './spend';

/** One zombie's money. A run has at most one hold, which only a settlement closes. */
export const Account = z.object({
  version: z.literal(1),
  spend: Spend,
  /**
   * `requests` had all been charged when the hold opened, so a settlement that comes twice charges once. A `rebuilt`
   * hold was read from the run's log, which then ended at `position`.
   */
  holds: z.array(
    z.object({
      run: z.string(),
      nanos: z.int(),
      position: z.int(),
      requests: z.int(),
      rebuilt: z.literal(true).optional(),
    }),
  ),
  /** Runs that are short only because others hold money, oldest first. */
  waiting: z.array(z.object({ run: z.string(), nanos: z.int(), seen_at: z.number() })),
  /** The caps of the last ask, and the least that it needed if it was refused. */
  asked: z.object({ caps: Caps, refused_nanos: z.int().optional() }).optional(),
});
export type Account = z.infer<typeof Account>;

export const emptyAccount: Account = { version: 1, spend: noSpend, holds: [], waiting: [] };

export interface LedgerDecision {
  account: Account;
  answer: LedgerAnswer;
}

// A waiter that stops asking loses its place, so a dead one blocks nobody. It holds no money.
const PLACE_KEPT_MS = 10_000;

interface Window {
  cap: Breach['cap'];
  capNanos: number;
  spent: number;
  /** Whether other runs' holds count against it. */
  shared: boolean;
  freesAt: () => number;
}

function windowsOf(spend: Spend, { caps, run_spent, minimum }: HoldRequest, now: number): Window[] {
  const window = (cap: Window['cap'], dollars: number | undefined, spent: number, freesAt: () => number): Window[] =>
    dollars === undefined ? [] : [{ cap, capNanos: toNanos(dollars), spent, shared: cap !== 'run', freesAt }];
  return [
    ...window('run', caps.run_dollars, run_spent, () => Infinity),
    ...window('monthly', caps.monthly_dollars, spentThisMonth(spend, now), () => nextMonth(now)),
    ...window('daily', caps.daily_dollars, spentToday(spend, now), () =>
      dayFallsTo(spend, toNanos(caps.daily_dollars) - minimum, now),
    ),
  ];
}

/** Of the caps that have no room for the minimum, the one that stays shut longest. */
function breachOf(windows: readonly Window[], minimum: number): Breach | undefined {
  const [worst] = windows
    .filter(({ capNanos, spent }) => capNanos - spent < minimum)
    .map((window) => ({ ...window, until: window.capNanos < minimum ? Infinity : window.freesAt() }))
    .sort((a, b) => (a.until === b.until ? 0 : b.until - a.until));
  if (!worst) return undefined;
  return {
    cap: worst.cap,
    cap_nanos: worst.capNanos,
    spent_nanos: worst.spent,
    needed_nanos: minimum,
    frees_at: Number.isFinite(worst.until) ? new Date(worst.until).toISOString() : null,
  };
}

function closeHold(account: Account, { run, charges }: Settlement, now: number): Account {
  const hold = account.holds.find((each) => each.run === run);
  // Nothing is spent without a hold, so with none open these charges were booked when it closed.
  const unbooked = hold ? charges.filter((charge) => charge.request > hold.requests) : [];
  return {
    ...account,
    spend: addCharges(account.spend, unbooked, now),
    holds: account.holds.filter((each) => each !== hold),
    waiting: account.waiting.filter((each) => each.run === run || now - each.seen_at < PLACE_KEPT_MS),
  };
}

export const total = (amounts: readonly { nanos: number }[]): number =>
  amounts.reduce((sum, { nanos }) => sum + nanos, 0);

/** For when the logs have lost what was spent of the holds: all of it may have been. */
export function withHoldsSpent(account: Account, now: number): Account {
  const charges = account.holds.map(({ nanos }) => ({ request: 1, at: new Date(now).toISOString(), nanos }));
  return { ...account, spend: addCharges(account.spend, charges, now), holds: [] };
}

/** The most that `settle` holds for an ask. */
export const largestHold = ({ full }: HoldRequest): number => 2 * full;

export function settle(before: Account, settlement: Settlement, now: number): LedgerDecision {
  const { run, position, requests, ask } = settlement;
  const repeated = before.holds.find((hold) => hold.run === run && hold.position === position && !hold.rebuilt);
  if (ask && repeated) return { account: before, answer: { kind: 'held', nanos: repeated.nanos } };

  const account = closeHold(before, settlement, now);
  const served: Account = { ...account, waiting: account.waiting.filter((each) => each.run !== run) };
  if (!ask) return { account: served, answer: { kind: 'returned' } };

  const windows = windowsOf(account.spend, ask, now);
  const breach = breachOf(windows, ask.minimum);
  const holding = (nanos: number): LedgerDecision => ({
    account: { ...served, asked: { caps: ask.caps }, holds: [...served.holds, { run, nanos, position, requests }] },
    answer: { kind: 'held', nanos },
  });
  // What is under way may yet cost less than its worst case, so the run asks again once that has ended.
  if (breach && ask.in_flight) return holding(ask.in_flight);
  const asked = { caps: ask.caps, refused_nanos: breach?.needed_nanos };
  if (breach) return { account: { ...served, asked }, answer: { kind: 'breach', breach } };

  const roomLess = (taken: number): number =>
    Math.min(...windows.map(({ capNanos, spent, shared }) => capNanos - spent - (shared ? taken : 0)));
  const place = account.waiting.findIndex((each) => each.run === run);
  const ahead = place < 0 ? account.waiting : account.waiting.slice(0, place);
  const needed = Math.min(ask.full, roomLess(0));
  const free = roomLess(total(account.holds) + total(ahead));
  if (free < needed) {
    if (ask.in_flight) return holding(ask.in_flight);
    const waiter = { run, nanos: needed, seen_at: now };
    const waiting = place < 0 ? [...account.waiting, waiter] : account.waiting.with(place, waiter);
    return { account: { ...account, waiting, asked }, answer: { kind: 'wait' } };
  }

  // Real requests cost far less than their worst case, so twice that lasts many turns. Plenty is left for others.
  const taken = total(served.holds) + total(served.waiting);
  const spare = windows.map(({ capNanos, spent, shared }) =>
    shared ? (capNanos - spent - taken) / 4 : capNanos - spent,
  );
  return holding(Math.max(needed, Math.floor(Math.min(largestHold(ask), ...spare))));
}
