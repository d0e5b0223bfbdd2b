import { readdirSync, readFileSync } from 'node:fs';
import { vi } from 'vitest';

export const eventually = <T>(look: () => T | Promise<T>, interval = 50) =>
  vi.waitFor(look, { timeout: 60_000, interval });

/** The command lines of live processes that hold `text`. */
export function processesNaming(text: string) {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ');
      } catch {
        return [];
      }
    })
    .filter((line) => line.includes(text));
}

/** A promise that the test resolves, to hold a scripted model at a known point. */
export function latch() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}
