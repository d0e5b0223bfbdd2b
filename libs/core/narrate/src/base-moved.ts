import { oneLine, someOf, type BaseMoved } from '@zombie/contracts';
import { short } from './format';

const NAMED_FILES = 8;

export const namePaths = (paths: readonly string[], count = paths.length): string =>
  someOf(
    paths.map((path) => oneLine(path, 120)),
    NAMED_FILES,
    count,
  );

export function describeBaseMoved({ ref, commit, merges, conflicts, conflict_count }: BaseMoved): string {
  const moved = `${oneLine(ref, 120)} has moved to ${short(commit)}`;
  if (merges === null) return `${moved}, and git could not tell whether the branch merges`;
  return `${moved}, and the branch ${merges ? 'still merges cleanly' : `conflicts in ${namePaths(conflicts, conflict_count)}`}`;
}

export const updateCommand = (run: string): string => `zombiectl run resume ${run} --update`;
