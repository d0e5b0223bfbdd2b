import { formatDollars } from '@zombie/budget';
import type { CapWarning } from '@zombie/contracts';
import { headedTable, note, print, printJson, progress } from '@zombie/terminal';
import type { CommonOptions } from '../commands/common';

export const dollarsOrDash = (amount: number | null): string => (amount === null ? '-' : formatDollars(amount));

export const printCapWarnings = (warnings: readonly CapWarning[]): void =>
  progress(warnings.map(({ message, full }) => ({ text: message, tone: full ? 'bad' : 'warning' })));

export function printList<Item>(
  items: readonly Item[],
  { json }: CommonOptions,
  view: { heads: string[]; rows: (item: Item) => string[][]; none: string },
): void {
  if (json) printJson({ items }, 2);
  else if (items.length === 0) note(view.none);
  else print(headedTable(view.heads, items.flatMap(view.rows)));
}
