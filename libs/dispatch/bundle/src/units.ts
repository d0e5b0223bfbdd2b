import { BadInput } from '@zombie/contracts';
import type { Form } from './fields';
import { quoted } from './problems';

const DAY_MS = 86_400_000;
const UNIT_MS = [DAY_MS, 3_600_000, 60_000, 1000];
const DURATION = new RegExp(`^${[...'dhms'].map((unit) => `(?:(\\d+(?:\\.\\d+)?) ?${unit} ?)?`).join('')}$`, 'i');
// A longer delay overflows Node's timers, which then fire at once.
const MAX_DAYS = 24;

export const A_DURATION: Form = { name: 'duration', pattern: DURATION };

/** Milliseconds, zero included. */
export function parseDelay(text: string): number {
  const parts = DURATION.exec(text.trim());
  if (!parts?.[0]) {
    throw new BadInput(`${quoted(text)} is not a duration. Write a number and its unit, as in 90s, 30m, 2h or 1h30m.`);
  }
  const ms = Math.round(UNIT_MS.reduce((sum, unit, index) => sum + unit * Number(parts[index + 1] ?? 0), 0));
  if (ms > MAX_DAYS * DAY_MS) throw new BadInput(`${quoted(text)} is too long. The limit is ${MAX_DAYS}d.`);
  return ms;
}

/** Milliseconds, more than zero. */
export function parseDuration(text: string): number {
  const ms = parseDelay(text);
  if (ms === 0) throw new BadInput(`${quoted(text)} is no time at all. Write a duration such as 90s or 30m.`);
  return ms;
}

const MIB = 1024 ** 2;
const MEMORY = /^(\d{1,7}(?:\.\d+)?) ?([mg])i?b?$/i;
const MIN_MEMORY_MIB = 16;

export const A_SIZE: Form = { name: 'size', pattern: MEMORY };

/** Bytes. Units are powers of 1024 however they are spelt, as in Docker. */
export function parseMemory(text: string): number {
  const [, amount, unit] = MEMORY.exec(text.trim()) ?? [];
  if (!unit) throw new BadInput(`${quoted(text)} is not a size. Write a number and its unit, as in 512m or 4g.`);
  const mib = Number(amount) * (unit.toLowerCase() === 'g' ? 1024 : 1);
  if (mib < MIN_MEMORY_MIB || !Number.isSafeInteger(Math.round(mib * MIB))) {
    throw new BadInput(`${quoted(text)} is out of range. Write a size from ${MIN_MEMORY_MIB}m up, such as 4g.`);
  }
  return Math.round(mib * MIB);
}
