import { MERGE_LABELS, type MergeSide } from '@zombie/contracts';

// Whether the resolution of a text file throws one side's change away. To rework both into something new does not.

/** Replaces the lines from `start` up to `end` of the old text. */
export type Hunk = { start: number; end: number; added: string[] };
export type Differ = (from: string, to: string) => Promise<Hunk[]>;

const { run, base } = MERGE_LABELS;
const CONFLICT = new RegExp(
  `^<{7} ${run}.*\\r?\\n([^]*?)^\\|{7}.*\\r?\\n([^]*?)^={7}\\r?\\n([^]*?)^>{7} ${base}.*\\r?\\n?`,
  'gm',
);
/** For `git grep -E`. */
export const LABELLED_MARKER = `^(<{7,} ${run}|>{7,} ${base})`;

export const otherSide = (side: MergeSide): MergeSide => (side === 'run' ? 'base' : 'run');

export const hasConflict = (merged: string): boolean => merged.search(CONFLICT) >= 0;

/** With each conflict decided for one side. */
export const favouring = (side: MergeSide, merged: string): string =>
  merged.replace(CONFLICT, side === 'run' ? '$1' : '$3');

/** Whether `work` has more lines that look like markers than both sides have between them. */
export function hasStrayMarker(work: string, sides: string[]): boolean {
  const count = (text: string): number => text.match(/^(?:[<>|]{7}(?: .*)?|={7})\r?$/gm)?.length ?? 0;
  return count(work) > count(sides.join('\n'));
}

/** Indentation, blank lines and lone brackets say nothing about whose work is there. */
const telling = (lines: string[]): string[] =>
  lines.map((line) => line.trim()).filter((line) => /[^\s()[\]{};,]/.test(line));

function tally(text: string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const line of telling(text.split('\n'))) counts.set(line, (counts.get(line) ?? 0) + 1);
  return counts;
}

/** The lines that `text` has more often than `other`. */
export function surplus(text: string, other: string): string[] {
  const known = tally(other);
  return [...tally(text)].flatMap(([line, count]) => (count > (known.get(line) ?? 0) ? [line] : []));
}

export type Resolution = {
  /** The file as the other side has it. */
  other: string;
  /** As git merged it, perhaps with markers. */
  merged: string;
  work: string;
  /** Lines that the agent has added to any file, since a change may follow its code to another. */
  ported: ReadonlySet<string>;
};

/** True if, in some place that `side` changed, the work lacks that change and has nothing new in its stead. */
export async function dropsSide(
  side: MergeSide,
  { other, merged, work, ported }: Resolution,
  differ: Differ,
): Promise<boolean> {
  const wanted = favouring(side, merged);
  // To decide a conflict for one side also undoes the other's change there, which is not that side's doing.
  const theirs = [...merged.matchAll(CONFLICT)].map(([, ours = '', ancestor = '', newer = '']) => {
    const [own, rival] = side === 'run' ? [ours, newer] : [newer, ours];
    const added = new Set(surplus(own, ancestor));
    return { kept: telling(own.split('\n')).filter((line) => !added.has(line)), added: surplus(rival, ancestor) };
  });
  const [kept, rivals] = [new Set(theirs.flatMap(({ kept }) => kept)), new Set(theirs.flatMap(({ added }) => added))];
  const missing = new Set(surplus(wanted, work).filter((line) => !kept.has(line) && !ported.has(line)));
  const revived = new Set(surplus(work, wanted).filter((line) => !rivals.has(line)));
  if (missing.size + revived.size === 0) return false;

  const lines = other.split('\n');
  const old = new Set(telling([...merged.matchAll(CONFLICT)].flatMap(([, , ancestor = '']) => ancestor.split('\n'))));
  const made = (await differ(other, work)).filter(({ added }) => telling(added).some((line) => !old.has(line)));
  const brought = await differ(other, wanted);
  return brought.some(
    ({ start, end, added }) =>
      !made.some((hunk) => hunk.start <= end && start <= hunk.end) &&
      (telling(added).some((line) => missing.has(line)) ||
        telling(lines.slice(start, end)).some((line) => revived.has(line))),
  );
}

/** Reads a patch of one file that has no lines of context. */
export function hunksOf(patch: string): Hunk[] {
  return [...patch.matchAll(/(?<=\n)@@ -(\d+)(?:,(\d+))? [^\n]*\n((?:[-+\\][^\n]*\n)*)/g)].map(
    ([, first, count = '1', body = '']) => {
      const start = Number(first) - (count === '0' ? 0 : 1);
      const added = body.split('\n').flatMap((line) => (line.startsWith('+') ? [line.slice(1)] : []));
      return { start, end: start + Number(count), added };
    },
  );
}
