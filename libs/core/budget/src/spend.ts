import { z } from 'zod';

export const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;

/**
 * A zombie's spend: by the minute for the rolling day, so its size has a bound however busy the zombie is, and by
 * UTC month. A charge counts until 24 hours after the end of its minute, which errs on the side of the cap.
 */
export const Spend = z.object({
  minutes: z.record(z.string(), z.int()),
  months: z.record(z.string(), z.int()),
});
export type Spend = z.infer<typeof Spend>;

export const noSpend: Spend = { minutes: {}, months: {} };

const monthOf = (time: number): string => new Date(time).toISOString().slice(0, 7);
const expiryOf = (minute: string): number => (Number(minute) + 1) * MINUTE_MS + DAY_MS;
const liveMinutes = (spend: Spend, now: number): [string, number][] =>
  Object.entries(spend.minutes).filter(([minute]) => expiryOf(minute) > now);

export function addCharges(spend: Spend, charges: readonly { at: number; nanos: number }[], now: number): Spend {
  const minutes = Object.fromEntries(liveMinutes(spend, now));
  const months = { ...spend.months };
  for (const { at, nanos } of charges) {
    const minute = Math.floor(at / MINUTE_MS);
    minutes[minute] = (minutes[minute] ?? 0) + nanos;
    months[monthOf(at)] = (months[monthOf(at)] ?? 0) + nanos;
  }
  return { minutes, months };
}

export const spentToday = (spend: Spend, now: number): number =>
  liveMinutes(spend, now).reduce((sum, [, nanos]) => sum + nanos, 0);

export const spentThisMonth = (spend: Spend, now: number): number => spend.months[monthOf(now)] ?? 0;

/** When the rolling day's spend has fallen to `nanos`, if nothing more is spent. */
export function dayFallsTo(spends: readonly Spend[], nanos: number, now: number): number {
  const minutes = spends.flatMap((spend) => liveMinutes(spend, now));
  let left = minutes.reduce((sum, [, amount]) => sum + amount, 0);
  let time = now;
  for (const [minute, amount] of minutes.sort(([a], [b]) => Number(a) - Number(b))) {
    if (left <= nanos) break;
    left -= amount;
    time = expiryOf(minute);
  }
  return time;
}

export function nextMonth(now: number): number {
  const date = new Date(now);
  return Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1);
}

/** What was spent before this time counts against no cap. */
export function countsSince(now: number): number {
  return Math.min(Date.parse(monthOf(now)), now - DAY_MS - MINUTE_MS);
}
