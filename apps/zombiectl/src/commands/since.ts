import { parseDuration } from '@zombie/bundle';
import { BadInput, MemorySince } from '@zombie/contracts';
import { z } from 'zod';

const DAY_MS = 86_400_000;

/** The instant that `--since` names. A date is UTC. A time with no zone is the user's, which the server does not know. */
export function sinceOf(typed: string, now = Date.now(), flag = '--since'): string {
  const text = typed.trim();
  // Date alone would take 30 February for a day in March.
  const isDated = z.iso.date().safeParse(text.slice(0, 10)).success;
  if (isDated && MemorySince.safeParse(text).success) return new Date(text).toISOString();
  // A look back has no timer to overflow, so it may be longer than other durations.
  const days = /^(\d{1,4}) ?d$/i.exec(text)?.[1];
  try {
    return new Date(now - (days ? Number(days) * DAY_MS : parseDuration(text))).toISOString();
  } catch {
    throw new BadInput(`${flag} ${typed}: give a duration such as 2h or 30d, or a date such as 2027-01-15.`);
  }
}
