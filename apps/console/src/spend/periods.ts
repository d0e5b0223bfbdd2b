const DAY_MS = 86_400_000;

export const PERIODS = [
  ['7d', '7 days'],
  ['30d', '30 days'],
  ['month', 'This month'],
  ['last-month', 'Last month'],
] as const;
export type PeriodName = (typeof PERIODS)[number][0];

const dateOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

/** Whole UTC days, so that the chart's first bar is not cut short. */
export function datesOf(period: PeriodName, now: number): { since: string; until?: string } {
  const today = new Date(now);
  const month = (back: number): string => dateOf(Date.UTC(today.getUTCFullYear(), today.getUTCMonth() - back));
  if (period === 'month') return { since: month(0) };
  if (period === 'last-month') return { since: month(1), until: month(0) };
  return { since: dateOf(now - (parseInt(period) - 1) * DAY_MS) };
}

/** Each day of a report's period. */
export function daysIn({ since, until }: { since: string; until: string | null }, now: number): string[] {
  const count = Math.ceil(((until ? Date.parse(until) : now) - Date.parse(since)) / DAY_MS);
  return Array.from({ length: count }, (_, index) => dateOf(Date.parse(since) + index * DAY_MS));
}

const DAY = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });
export const dayInWords = (day: string): string => DAY.format(Date.parse(day));
