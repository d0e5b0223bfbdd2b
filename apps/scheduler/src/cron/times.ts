import { Cron, CronPattern } from 'croner';

/** When a schedule fires. Instants are milliseconds since the epoch. */
export type Timing = { expression: string; timezone: string } | { at: number };

export interface Times {
  /** The first instant later than `time`. */
  after(time: number): number | undefined;
  /** The last instant that is `time` or earlier. */
  upTo(time: number): number | undefined;
}

/**
 * Croner fires a time of day once on a daylight-saving night only if no field has a wildcard or a step, and keeps the
 * pace of the rest. Spelling the hours out makes that depend on what they mean, not on how they were written.
 */
function withPlainHours(expression: string): string {
  const fields = expression.split(' ');
  if (fields.length === 1) return expression;
  const hours = new CronPattern(expression).hour.flatMap((chosen, hour) => (chosen ? [hour] : []));
  fields[fields.length === 5 ? 1 : 2] = hours.length === 24 ? '*' : hours.join();
  return fields.join(' ');
}

export function timesOf(timing: Timing): Times {
  if ('at' in timing) {
    const { at } = timing;
    return { after: (time) => (at > time ? at : undefined), upTo: (time) => (at <= time ? at : undefined) };
  }
  const cron = new Cron(withPlainHours(timing.expression), { timezone: timing.timezone, fixedTimeRule: 'no-wildcard' });
  const second = (time: number): number => Math.floor(time / 1000) * 1000;
  return {
    after: (time) => cron.nextRun(new Date(second(time)))?.getTime(),
    upTo: (time) => cron.previousRuns(1, new Date(second(time) + 1000))[0]?.getTime(),
  };
}

export const iso = (time: number): string => new Date(time).toISOString();

/** As in "2027-03-28T01:00:00Z (Sun 2027-03-28 03:00:00 in Europe/Berlin)". */
export function describeInstant(time: number, timeZone: string): string {
  const weekday = new Date(time).toLocaleDateString('en', { timeZone, weekday: 'short' });
  // Swedish dates are written as ISO 8601's.
  const local = new Date(time).toLocaleString('sv', { timeZone });
  return `${iso(time).replace(/\.\d+Z$/, 'Z')} (${weekday} ${local} in ${timeZone})`;
}
