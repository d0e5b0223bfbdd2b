import type { Charge, InstallationCaps } from '@zombie/contracts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { emptyAccount, installationStatementOf, settle, type Account } from './index';

const CENT = 1e7;
const HOUR = 3_600_000;
const sum = (amounts: { nanos: number }[]) => amounts.reduce((total, { nanos }) => total + nanos, 0);

/** A run's first letter names its zombie, which may spend $1 a day. */
function installation(caps: InstallationCaps | undefined) {
  const [accounts, logs] = [new Map<string, Account>(), new Map<string, Charge[]>()];
  const logOf = (run: string) => logs.get(run) ?? logs.set(run, []).get(run)!;
  const self = {
    ...{ caps, accounts, logs, position: 0 },
    now: Date.parse('2027-01-30T12:00:30Z'),
    ask(run: string, cents: number | null, minimum = cents ?? 0, position = ++self.position) {
      const [zombie, charges] = [run[0]!, logOf(run)];
      const wanted = { full: cents! * CENT, minimum: minimum * CENT, caps: { daily_dollars: 1 }, run_spent: 0 };
      const settlement = { zombie, run, position, requests: charges.length, charges, ask: cents ? wanted : null };
      const others = [...accounts].filter(([name]) => name !== zombie).map(([, account]) => account);
      const before = accounts.get(zombie) ?? emptyAccount;
      const { account, answer } = settle(before, settlement, self.now, self.caps && { caps: self.caps, others });
      accounts.set(zombie, account);
      return answer;
    },
    charge: (run: string, nanos: number) =>
      logOf(run).push({ request: logOf(run).length + 1, at: new Date(self.now).toISOString(), nanos }),
    spend(run: string, cents: number) {
      expect(self.ask(run, cents).kind).toBe('held');
      self.charge(run, cents * CENT);
      self.ask(run, null);
    },
    statement: () => installationStatementOf([...accounts.values()], self.caps ?? {}, self.now),
  };
  return self;
}

const RUNS = ['a1', 'a2', 'b1', 'b2', 'c1', 'd1'];

test("however zombies' settlements interleave and repeat, neither their caps nor the installation's are passed", () => {
  const moves = fc.record({
    run: fc.constantFrom(...RUNS),
    full: fc.option(fc.integer({ min: 1, max: 60 })),
    share: fc.constantFrom(0, 0.3, 1, 1),
    pause: fc.constantFrom(0, 0, 0, 1000, 60_000, 9 * HOUR),
  });
  let breaches = 0;
  fc.assert(
    fc.property(fc.array(moves, { minLength: 30, maxLength: 80 }), (all) => {
      const books = installation({ daily_dollars: 1.5, monthly_dollars: 2.5 });
      for (const { run, full, share, pause } of all) {
        const answer = books.ask(run, full, Math.ceil((full ?? 0) / 4));
        expect(books.ask(run, full, Math.ceil((full ?? 0) / 4), books.position)).toEqual(answer);
        books.now += pause;
        if (answer.kind === 'held') books.charge(run, Math.floor(answer.nanos * share));
        if (answer.kind === 'breach' && answer.breach.installation) breaches++;
      }
      const charges = [...books.logs].flatMap(([run, log]) => log.map((each) => ({ ...each, zombie: run[0] })));
      for (const { at: end, zombie } of charges) {
        const day = charges.filter(({ at }) => at <= end && Date.parse(at) >= Date.parse(end) - 24 * HOUR);
        expect(sum(day)).toBeLessThanOrEqual(150 * CENT);
        expect(sum(day.filter((each) => each.zombie === zombie))).toBeLessThanOrEqual(100 * CENT);
        expect(sum(charges.filter(({ at }) => at.startsWith(end.slice(0, 7))))).toBeLessThanOrEqual(250 * CENT);
      }
    }),
    { seed: 1, numRuns: 100 },
  );
  expect(breaches).toBeGreaterThan(50);
});

test('whoever keeps asking is served, in whatever order they began and whenever the cap was set', () => {
  const asks = fc.array(fc.tuple(fc.constantFrom(...RUNS), fc.integer({ min: 30, max: 90 })), { minLength: 8 });
  fc.assert(
    fc.property(asks, fc.nat(8), (all, cappedAt) => {
      const books = installation(undefined);
      const waiting = new Map<string, number>();
      for (const [at, [run, cents]] of all.entries()) {
        if (at === cappedAt) books.caps = { daily_dollars: 1 };
        if (books.ask(run, cents).kind === 'wait') waiting.set(run, cents);
        else waiting.delete(run);
      }
      for (const run of RUNS) if (!waiting.has(run)) books.ask(run, null);
      for (let rounds = waiting.size; rounds > 0; rounds--) {
        for (const [run, cents] of waiting)
          if (books.ask(run, cents).kind === 'held' && waiting.delete(run)) books.ask(run, null);
      }
      expect([...waiting]).toEqual([]);
    }),
    { seed: 2, numRuns: 200 },
  );
});

test("another zombie's hold makes a run wait, and a small ask does not overtake it", () => {
  const books = installation({ daily_dollars: 1 });
  books.ask('a1', 80);
  expect([books.ask('b1', 90).kind, books.ask('c1', 15).kind, books.ask('a1', 80).kind]).toEqual([
    'wait',
    'wait',
    'wait',
  ]);
  expect([books.ask('c1', 15).kind, books.ask('b1', 90).kind]).toEqual(['wait', 'held']);
});

test('spend from before the cap counts, and the warning comes at 80%', () => {
  const books = installation(undefined);
  books.spend('a1', 50);
  books.now += HOUR;
  books.spend('b1', 29);
  books.caps = { daily_dollars: 1, monthly_dollars: 5 };
  expect(books.statement()).toMatchObject({ daily: { spent_dollars: 0.79, left_dollars: 0.21 }, warnings: [] });
  books.spend('c1', 1);
  expect(books.statement().warnings).toEqual([
    {
      cap: 'daily',
      cap_dollars: 1,
      percent: 80,
      full: false,
      message: expect.stringContaining('$0.80 of its daily cap of $1.00 (80%)'),
    },
  ]);

  const frees_at = '2027-01-31T12:01:00.000Z';
  expect(books.ask('c1', 21)).toMatchObject({ breach: { cap: 'daily', installation: true, frees_at } });
  expect(books.statement()).toMatchObject({ daily: { full: true, frees_at }, warnings: [{ full: true }] });
  expect(books.ask('c1', 71)).toMatchObject({ breach: { frees_at: '2027-01-31T13:01:00.000Z' } });
  books.caps = { daily_dollars: 2 };
  expect(books.statement()).toMatchObject({ daily: { full: false }, warnings: [] });
  expect(books.ask('a1', 51)).toMatchObject({ breach: expect.not.objectContaining({ installation: true }) });
});
