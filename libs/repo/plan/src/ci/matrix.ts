import { isMapping } from '@zombie/bundle';
import { dig, entriesOf } from '../repo-files';

type Entry = Record<string, unknown>;

const MAX_ENTRIES = 256;
const UNUSUAL =
  /nightly|beta|alpha|dev|pypy|graal|head|canary|next|\brc|-ea\b|\dt\b|min|old|low|msrv|arm|32|musl|wasm|clang|san\b/gi;

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
const listed = (value: unknown): Entry[] => (Array.isArray(value) ? value.filter(isMapping) : []);

/** A matrix's entries, as GitHub makes them. The most ordinary comes first, and of equals the newest. */
export function entriesOfMatrix(matrix: unknown): Entry[] {
  const axes = entriesOf(matrix).filter(([key]) => key !== 'include' && key !== 'exclude');
  let product: Entry[] = axes.length > 0 ? [{}] : [];
  for (const [key, values] of axes) {
    const all: unknown[] = Array.isArray(values) ? values : ['\ufffd'];
    product = product.flatMap((entry) => all.map((value) => ({ ...entry, [key]: value }))).slice(0, MAX_ENTRIES);
  }
  const fits = (entry: Entry, part: Entry, keys: string[]): boolean => keys.every((key) => same(entry[key], part[key]));
  product = product.filter(
    (entry) => !listed(dig(matrix, 'exclude')).some((part) => fits(entry, part, Object.keys(part))),
  );
  const added: Entry[] = [];
  for (const part of listed(dig(matrix, 'include')).slice(0, MAX_ENTRIES)) {
    const keys = axes.map(([key]) => key).filter((key) => key in part);
    const extended = product.filter((entry) => fits(entry, part, keys));
    for (const entry of extended) Object.assign(entry, part);
    if (extended.length === 0) added.push(part);
  }
  const textOf = (entry: Entry): string => JSON.stringify(Object.values(entry));
  const oddness = (entry: Entry): number =>
    (textOf(entry).match(UNUSUAL)?.length ?? 0) + (entry.experimental ? 2 : 0) + (product.includes(entry) ? 0 : 0.5);
  const all = [...product, ...added];
  all.sort((a, b) => oddness(a) - oddness(b) || textOf(b).localeCompare(textOf(a), 'en', { numeric: true }));
  return all.length > 0 ? all : [{}];
}
