import type { InstallationCaps } from '@zombie/contracts';
import { dayFallsTo, nextMonth, spentThisMonth, spentToday, type Spend } from './spend';

export interface Period {
  cap: 'daily' | 'monthly';
  dollars: number | undefined;
  spent: number;
  /** When its spend has fallen to `nanos`, if nothing more is spent. */
  fallsTo: (nanos: number) => number;
}

/** Where some accounts stand together, in the UTC month and in the rolling day. */
export function periodsOf(
  caps: InstallationCaps,
  spends: readonly Spend[],
  now: number,
): Record<Period['cap'], Period> {
  const sum = (spent: typeof spentToday): number => spends.reduce((total, spend) => total + spent(spend, now), 0);
  return {
    monthly: {
      cap: 'monthly',
      dollars: caps.monthly_dollars,
      spent: sum(spentThisMonth),
      fallsTo: () => nextMonth(now),
    },
    daily: {
      cap: 'daily',
      dollars: caps.daily_dollars,
      spent: sum(spentToday),
      fallsTo: (nanos) => dayFallsTo(spends, nanos, now),
    },
  };
}
