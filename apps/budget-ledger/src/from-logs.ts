import { driverOf } from '@zombie/agents';
import {
  countsSince,
  emptyAccount,
  largestHold,
  withLoggedMoney,
  type Account,
  type LoggedMoney,
} from '@zombie/budget';
import { nextStep } from '@zombie/decide';
import type { EventStore } from '@zombie/event-store';
import type { RunEvent } from '@zombie/log';
import type { Streams } from '@zombie/messaging';
import { endedRequests, evolve, type RunState } from '@zombie/run';
import { arrivalsOf, mapBatched } from '@zombie/slots';
import { spendOf } from '@zombie/spend';

interface Reading extends LoggedMoney {
  /** Its last ask. */
  ask: { at: string; asked: Account['asked'] } | undefined;
}

const ANSWERS: readonly RunEvent['type'][] = [
  'allowance_held',
  'allowance_awaited',
  'allowance_returned',
  'budget_breach',
];

/** Goes through the ledger's answers in a run's log, for what it booked after the first `booked` requests. */
async function read(events: EventStore, run: string, booked = 0): Promise<Reading> {
  // First, so that a commit that comes meanwhile has the log read again.
  const position = (await events.head(run))?.position ?? 0;
  const log = await events.all(run);
  let state: RunState | undefined;
  let held: number | undefined;
  let requests = 0;
  let ask: Reading['ask'];
  for (const event of log) {
    if (state && ANSWERS.includes(event.type)) {
      held = event.type === 'allowance_held' ? event.data.nanos : undefined;
      requests = endedRequests(state);
      const breach = event.type === 'budget_breach' ? event.data : undefined;
      const asked = {
        caps: state.request.profile.budget,
        refused_nanos: breach?.needed_nanos,
        installation: breach?.installation,
      };
      if (event.type !== 'allowance_returned') ask = { at: event.at, asked };
    }
    state = evolve(state, event);
  }
  // The lost account may have granted an ask whose answer is not in the log yet.
  const step = state?.lifecycle.startedAt ? nextStep(state, driverOf(state)) : undefined;
  const granted = step?.kind === 'settle' && step.ask ? largestHold(step.ask) : undefined;
  // Within an outside agent's turn, the log does not show an ask until it is answered.
  const isHolding = held !== undefined || granted !== undefined || Boolean(state?.outside.turn);
  const hold = isHolding ? { nanos: (held ?? 0) + (granted ?? 0), requests } : undefined;
  const { charges } = state ? spendOf(log, { after: booked, through: requests }) : { charges: [] };
  return { run, position, charges, hold, ask };
}

/** Undefined for a name that no run has had. Of runs that ended too long ago to count, only the last to ask is read. */
export async function accountFromLogs(
  streams: Streams,
  events: EventStore,
  zombie: string,
): Promise<Account | undefined> {
  const since = countsSince(Date.now());
  const old: string[] = [];
  let account: Account | undefined;
  let last: Reading['ask'];
  for await (const places of arrivalsOf(streams, zombie)) {
    account ??= emptyAccount;
    const runs = places.filter(({ resumes }) => resumes === 0).map(({ run }) => run);
    const readings = await mapBatched(runs, async (run) => {
      const end = (await events.latest(run)).at(-1);
      return end?.type === 'run_ended' && Date.parse(end.at) < since ? run : read(events, run);
    });
    for (const reading of readings) {
      if (typeof reading === 'string') {
        old.push(reading);
        continue;
      }
      account = withLoggedMoney(account, reading, Date.now());
      if (reading.ask && reading.ask.at >= (last?.at ?? '')) last = reading.ask;
    }
  }
  for (const run of old.reverse()) last ??= (await read(events, run)).ask;
  return account && { ...account, asked: last?.asked };
}

/** The lost account may have settled with a run that will not say so again, so a rebuilt hold follows its log. */
export async function upToDate(events: EventStore, before: Account): Promise<Account> {
  const rebuilt = before.holds.filter((hold) => hold.rebuilt);
  const readings = await mapBatched(rebuilt, async ({ run, position, requests }) =>
    (await events.head(run))?.position === position ? undefined : read(events, run, requests),
  );
  return readings.reduce(
    (account, reading) => (reading ? withLoggedMoney(account, reading, Date.now()) : account),
    before,
  );
}
