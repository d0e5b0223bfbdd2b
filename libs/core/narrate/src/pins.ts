import { oneLine, type Pin } from '@zombie/contracts';

/** A line for each pin that is not met, and one for the rest. */
export function pinLines(pins: readonly Pin[] = []): string[] {
  const met = pins.filter(({ mismatch }) => !mismatch).map(({ tool, used, from }) => `${tool} ${used} (${from})`);
  const lines = [
    ...(met.length > 0 ? [`pinned: ${[...new Set(met)].join(', ')}`] : []),
    ...pins.flatMap(({ mismatch }) => mismatch ?? []),
  ];
  return lines.map((line) => oneLine(line, 400));
}
