import { formatDollars, toDollars } from '@zombie/budget';

/** To the cent, unless that would hide most of it. */
export const dollars = (amount: number): string => (amount >= 0.1 ? `$${amount.toFixed(2)}` : formatDollars(amount));
export const nanos = (amount: number): string => dollars(toDollars(amount));

export const number = (value: number): string => value.toLocaleString('en');
export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${number(count)} ${count === 1 ? one : many}`;

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
export const compact = (value: number): string => COMPACT.format(value).replace('K', 'k');

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (minutes === 0) return `${seconds} s`;
  if (hours === 0) return `${minutes} min ${seconds % 60} s`;
  return hours < 24 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

export const between = (from: string, to: string): number => Date.parse(to) - Date.parse(from);

/** As a stopwatch shows it. */
export function clock(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const two = (part: number): string => String(Math.floor(part) % 60).padStart(2, '0');
  const minutes = seconds < 3600 ? Math.floor(seconds / 60) : `${Math.floor(seconds / 3600)}:${two(seconds / 60)}`;
  return `${minutes}:${two(seconds)}`;
}

/** `ms` is negative for the past. */
export function relative(ms: number): string {
  const minutes = Math.floor(Math.abs(ms) / 60_000);
  if (minutes === 0) return ms > 5000 ? 'in a moment' : 'just now';
  const hours = Math.round(minutes / 60);
  const span = minutes < 60 ? `${minutes} min` : hours < 48 ? `${hours} h` : `${Math.round(hours / 24)} days`;
  return ms > 0 ? `in ${span}` : `${span} ago`;
}

/** `gate_exhausted` is "Gate exhausted". */
export const inWords = (name: string): string =>
  name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll('_', ' ');

export const short = (id: string): string => id.slice(0, 10);

export const json = (value: unknown): string => JSON.stringify(value, null, 2) ?? '';
