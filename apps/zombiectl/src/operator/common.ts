import { BadInput, ZombieName } from '@zombie/contracts';
import type { Common } from '../commands/common';
import { note, print, printJson, table } from '../display/output';

export function zombiePath(name: string): string {
  const [issue] = ZombieName.safeParse(name).error?.issues ?? [];
  if (issue) throw new BadInput(`${JSON.stringify(name)} is not a zombie's name: ${issue.message}.`);
  return `/v1/zombies/${name}`;
}

export function printList<Item>(
  items: readonly Item[],
  { json }: Common,
  view: { heads: string[]; rows: (item: Item) => string[][]; none: string },
): void {
  if (json) printJson({ items }, 2);
  else if (items.length === 0) note(view.none);
  else
    print(
      table([view.heads, ...items.flatMap(view.rows)]).map((text, row) => ({ text, tone: row ? 'plain' : 'quiet' })),
    );
}
