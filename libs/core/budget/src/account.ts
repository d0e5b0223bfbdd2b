import {
  Caps,
  type Breach,
  type HoldRequest,
  type InstallationCaps,
  type LedgerAnswer,
  type Settlement,
} from '@zombie/contracts';
import { z } from 'zod';
import { toNanos } from './money';
import { addCharges, noSpend, Spend } from './spend';
import { periodsOf } from './periods';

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
  /** Runs that are short only because others hold money, oldest first. A `ticket` orders them across accounts. */
  waiting: z.array(z.object({ run: z.string(), nanos: z.int(), seen_at: z.number(), ticket: z.int().optional() })),
  /** The caps of the last ask, the least that it needed if it was refused, and whether the installation's cap did that. */
  asked: z
    .object({ caps: Caps, refused_nanos: z.int().optional(), installation: z.literal(true).optional() })
    .optional(),
  /** The version of the installation's caps that it has been told of. While that is 0, there are none to look up. */
  caps_version: z.int().optional(),
});
export type Account = z.infer<typeof Account>;

export const emptyAccount: Account = { version: 1, spend: noSpend, holds: [], waiting: [] };

/** The installation's caps, and every account but the one that is settled. */
export interface Installation {
  caps: InstallationCaps;
  others: readonly Account[];
}

export interface LedgerDecision {
  account: Account;
  answer: LedgerAnswer;
}

// A waiter that stops asking loses its place, so a dead one blocks nobody. It holds no money.
const PLACE_KEPT_MS = 10_000;

type Waiter = Account['waiting'][number];

interface Window {
  cap: Breach['cap'];
  capNanos: number;
  spent: number;
  /** Whose holds count against it. */
  scope: 'run' | 'zombie' | 'installation';
  /** When its spend has fallen to `nanos`. */
  fallsTo: (nanos: number) => number;
}

function windowsOf(spend: Spend, ask: HoldRequest, installation: Installation | undefined, now: number): Window[] {
  const { run_dollars } = ask.caps;
  const shared = (scope: Window['scope'], caps: InstallationCaps, spends: readonly Spend[]): Window[] =>
    Object.values(periodsOf(caps, spends, now)).flatMap(({ dollars, ...period }) =>
      dollars === undefined ? [] : [{ ...period, scope, capNanos: toNanos(dollars) }],
    );
  const own = { cap: 'run', scope: 'run', spent: ask.run_spent, fallsTo: (): number => Infinity } as const;
  return [
    ...(run_dollars === undefined ? [] : [{ ...own, capNanos: toNanos(run_dollars) }]),
    ...shared('zombie', ask.caps, [spend]),
    ...(installation
      ? shared('installation', installation.caps, [spend, ...installation.others.map((other) => other.spend)])
      : []),
  ];
}

/** Of the caps that have no room for the minimum, the one that stays shut longest. */
function breachOf(windows: readonly Window[], minimum: number): Breach | undefined {
  const [worst] = windows
    .filter(({ capNanos, spent }) => capNanos - spent < minimum)
    .map((each) => ({ ...each, until: each.capNanos < minimum ? Infinity : each.fallsTo(each.capNanos - minimum) }))
    .sort((a, b) => (a.until === b.until ? 0 : b.until - a.until));
  if (!worst) return undefined;
  return {
    cap: worst.cap,
    ...(worst.scope === 'installation' && { installation: true }),
    cap_nanos: worst.capNanos,
    spent_nanos: worst.spent,
    needed_nanos: minimum,
    frees_at: Number.isFinite(worst.until) ? new Date(worst.until).toISOString() : null,
  };
}

const keepsPlace = ({ seen_at }: Waiter, now: number): boolean => now - seen_at < PLACE_KEPT_MS;

function closeHold(account: Account, { run, charges }: Settlement, now: number): Account {
  const hold = account.holds.find((each) => each.run === run);
  // Nothing is spent without a hold, so with none open these charges were booked when it closed.
  const unbooked = hold ? charges.filter((charge) => charge.request > hold.requests) : [];
  return {
    ...account,
    spend: addCharges(
      account.spend,
      unbooked.map(({ at, nanos }) => ({ at: Date.parse(at), nanos })),
      now,
    ),
    holds: account.holds.filter((each) => each !== hold),
    waiting: account.waiting.filter((each) => each.run === run || keepsPlace(each, now)),
  };
}

export const total = (amounts: readonly { nanos: number }[]): number =>
  amounts.reduce((sum, { nanos }) => sum + nanos, 0);

/** For when the logs have lost what was spent of the holds: all of it may have been. */
export function withHoldsSpent(account: Account, now: number): Account {
  const charges = account.holds.map(({ nanos }) => ({ at: now, nanos }));
  return { ...account, spend: addCharges(account.spend, charges, now), holds: [] };
}

/** The most that `settle` holds for an ask. */
export const largestHold = ({ full }: HoldRequest): number => 2 * full;

export function settle(
  before: Account,
  settlement: Settlement,
  now: number,
  installation?: Installation,
): LedgerDecision {
  const { run, position, requests, ask } = settlement;
  const repeated = before.holds.find((hold) => hold.run === run && hold.position === position && !hold.rebuilt);
  if (ask && repeated) return { account: before, answer: { kind: 'held', nanos: repeated.nanos } };

  const account = closeHold(before, settlement, now);
  const served: Account = { ...account, waiting: account.waiting.filter((each) => each.run !== run) };
  if (!ask) return { account: served, answer: { kind: 'returned' } };

  const windows = windowsOf(account.spend, ask, installation, now);
  const breach = breachOf(windows, ask.minimum);
  const holding = (nanos: number): LedgerDecision => ({
    account: { ...served, asked: { caps: ask.caps }, holds: [...served.holds, { run, nanos, position, requests }] },
    answer: { kind: 'held', nanos },
  });
  // What is under way may yet cost less than its worst case, so the run asks again once that has ended.
  if (breach && ask.in_flight) return holding(ask.in_flight);
  const asked = { caps: ask.caps, refused_nanos: breach?.needed_nanos, installation: breach?.installation };
  if (breach) return { account: { ...served, asked }, answer: { kind: 'breach', breach } };

  const others = installation?.others ?? [];
  const heldElsewhere = total(others.flatMap(({ holds }) => holds));
  const waitingElsewhere = others.flatMap(({ waiting }) => waiting).filter((each) => keepsPlace(each, now));
  /** What each cap has left, once all holds and these waiters are served. */
  const rooms = (here: readonly Waiter[], elsewhere: readonly Waiter[]): number[] => {
    const zombie = total(account.holds) + total(here);
    const taken = { run: 0, zombie, installation: zombie + heldElsewhere + total(elsewhere) };
    return windows.map(({ capNanos, spent, scope }) => capNanos - spent - taken[scope]);
  };
  const place = account.waiting.findIndex((each) => each.run === run);
  const lastTicket = [...account.waiting, ...waitingElsewhere].reduce(
    (last, each) => Math.max(last, each.ticket ?? 0),
    0,
  );
  const ticket = place < 0 ? lastTicket + 1 : (account.waiting[place]?.ticket ?? 0);
  const ahead = place < 0 ? account.waiting : account.waiting.slice(0, place);
  const needed = Math.min(ask.full, ...windows.map(({ capNanos, spent }) => capNanos - spent));
  const free = Math.min(
    ...rooms(
      ahead,
      waitingElsewhere.filter((each) => (each.ticket ?? 0) < ticket),
    ),
  );
  if (free < needed) {
    if (ask.in_flight) return holding(ask.in_flight);
    const waiter = { run, nanos: needed, seen_at: now, ticket };
    const waiting = place < 0 ? [...account.waiting, waiter] : account.waiting.with(place, waiter);
    return { account: { ...account, waiting, asked }, answer: { kind: 'wait' } };
  }

  // Real requests cost far less than their worst case, so twice that lasts many turns. Plenty is left for others.
  const spare = rooms(served.waiting, waitingElsewhere).map((room, at) =>
    windows[at]?.scope === 'run' ? room : room / 4,
  );
  return holding(Math.max(needed, Math.floor(Math.min(largestHold(ask), ...spare))));
}
