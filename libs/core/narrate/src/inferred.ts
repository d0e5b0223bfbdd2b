import { oneLine, type Inferred } from '@zombie/contracts';

/** What was inferred, a line for each source, and what was left out, a line for each reason. */
export function inferredLines(inferred: readonly Inferred[]): string[] {
  const groups = new Map<string, Inferred[]>();
  for (const item of inferred) {
    const key = `${item.from}\0${item.left_out}`;
    groups.set(key, [...(groups.get(key) ?? []), item]);
  }
  return [...groups.values()].flatMap((group) =>
    group.slice(0, 1).map(({ from, left_out }) => {
      const names = group.map(({ what }) => what).join(', ');
      return oneLine(
        left_out ? `left out of ${from}: ${oneLine(names, 160)} (${left_out})` : `${names}: inferred from ${from}`,
        400,
      );
    }),
  );
}
