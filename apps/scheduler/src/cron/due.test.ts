import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dueOf, MOST_COUNTED } from './due';
import { timesOf, type Times } from './times';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

function between(times: Times, from: number, to: number) {
  const found: number[] = [];
  for (let at = times.after(from); at !== undefined && at <= to; at = times.after(at)) found.push(at);
  return found;
}

// The zone, the instant of its change, and a time of day that the change skips or repeats.
const nights = [
  ['Europe/Berlin', '2027-03-28T01:00Z', 2, 30],
  ['Europe/Berlin', '2027-10-31T01:00Z', 2, 30],
  ['America/New_York', '2027-03-14T07:00Z', 2, 0],
  ['America/New_York', '2027-11-07T06:00Z', 1, 0],
  ['Australia/Lord_Howe', '2027-10-02T15:30Z', 2, 15],
  ['Australia/Lord_Howe', '2027-04-03T15:00Z', 1, 45],
  ['America/Santiago', '2027-09-05T04:00Z', 0, 0],
  ['America/Santiago', '2027-04-04T03:00Z', 23, 30],
  ['America/Havana', '2027-11-07T05:00Z', 0, 0],
  ['Antarctica/Troll', '2027-10-31T01:00Z', 2, 30],
] as const;

test.each(nights)(
  '%s at %s: a time of day fires once, seen from every starting point',
  (timezone, at, hour, minute) => {
    const change = Date.parse(at);
    const half = hour % 12;
    for (const hours of [hour, `${half},${half + 12}`, `${half}-23/12`]) {
      const times = timesOf({ expression: `${minute} ${hours} * * *`, timezone });
      const fires = between(times, change - 3 * HOUR, change + 3 * HOUR);
      expect(fires).toHaveLength(1);
      const fire = fires[0]!;
      // A skipped time fires at the change, and a repeated one before it.
      expect(fire).toBeLessThanOrEqual(change);
      for (let time = change - 3 * HOUR; time < change + 3 * HOUR; time += 5 * MINUTE) {
        for (const now of [time - 1, time]) {
          expect(times.after(now) === fire).toBe(now < fire);
          expect(times.upTo(now) === fire).toBe(now >= fire);
          if (now >= fire) expect(times.after(now)).toBeGreaterThan(change + 3 * HOUR);
        }
      }
    }
  },
);

test.each(nights)('%s at %s: a schedule that runs all day keeps its pace', (timezone, at) => {
  const change = Date.parse(at);
  const gaps = (expression: string) => {
    const fires = between(timesOf({ expression, timezone }), change - 4 * HOUR, change + 4 * HOUR);
    return new Set(fires.slice(1).map((fire, index) => (fire - fires[index]!) / MINUTE));
  };
  for (const expression of ['*/15 * * * *', '0,15,30,45 0-23 * * *']) expect(gaps(expression)).toEqual(new Set([15]));
  // After a shift of half an hour, the full hour comes that much later once.
  const hourly = new Set(timezone === 'Australia/Lord_Howe' ? [60, 90] : [60]);
  for (const expression of ['0 * * * *', '@hourly', '0 0-23 * * *', '0 0 */1 * * *'])
    expect(gaps(expression)).toEqual(hourly);
});

test('however the looks fall, each instant either fires or is missed, once, and only the latest fires', () => {
  const expressions = [
    '* * * * *',
    '*/15 * * * *',
    '0 * * * *',
    '30 2 * * *',
    '0 0 * * *',
    '15,45 1-3 * * *',
    '0 */2 * * *',
  ];
  const step = fc.oneof(fc.integer({ min: -HOUR, max: 3 * HOUR }), fc.constantFrom(0, 1, MINUTE - 1, MINUTE, HOUR));
  const steps = fc.array(step, { minLength: 1, maxLength: 6 });
  const property = fc.property(
    fc.constantFrom(...nights),
    fc.constantFrom(...expressions),
    steps,
    (night, expression, looks) => {
      const times = timesOf({ expression, timezone: night[0] });
      let cursor = Date.parse(night[1]) - 3 * HOUR;
      let now = cursor;
      for (const by of looks) {
        now += by;
        const owed = between(times, cursor, now);
        const [at, count] = [owed.at(-1), owed.length - 1];
        const missed =
          count > 0 ? { first: owed[0], last: owed.at(-2), count: count > MOST_COUNTED ? null : count } : null;
        expect(dueOf(times, cursor, now)).toEqual(at && { at, missed });
        cursor = at ?? cursor;
      }
    },
  );
  fc.assert(property, { seed: 3, numRuns: 150 });
});

test.each([MOST_COUNTED, MOST_COUNTED + 1, MOST_COUNTED + 2, 365 * 24 * 60])(
  '%i missed minutes take a bounded number of steps',
  (count) => {
    const real = timesOf({ expression: '* * * * *', timezone: 'Europe/Berlin' });
    let steps = 0;
    const times: Times = { ...real, after: (time) => (steps++, real.after(time)) };
    const start = Date.parse('2027-01-01T00:00Z');
    expect(dueOf(times, start, start + (count + 1) * MINUTE + 500)).toEqual({
      at: start + (count + 1) * MINUTE,
      missed: { first: start + MINUTE, last: start + count * MINUTE, count: count > MOST_COUNTED ? null : count },
    });
    expect(steps).toBeLessThanOrEqual(MOST_COUNTED + 2);
  },
);

test('a delay is due from its instant on, until the cursor has passed it', () => {
  const times = timesOf({ at: 5000 });
  expect(dueOf(times, 0, 4999)).toBeUndefined();
  expect(dueOf(times, 0, 1e12)).toEqual({ at: 5000, missed: null });
  expect(dueOf(times, 5000, 1e12)).toBeUndefined();
});
