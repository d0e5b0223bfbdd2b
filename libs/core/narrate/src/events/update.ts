import { describeBaseMoved, namePaths } from '../base-moved';
import { short } from '../format';
import { inferredLines } from '../inferred';
import type { Wordings } from '../narration';

const BRANCH = { topic: 'branch', level: 'outline' } as const;

export const update: Wordings<'update'> = {
  base_moved: (moved) => ({ ...BRANCH, headline: describeBaseMoved(moved), ...(!moved.merges && { tone: 'warning' }) }),
  base_merged({ name, repo: { base, plan }, merge: { conflicts } }) {
    const paths = conflicts.map(({ path }) => path);
    const how = paths.length > 0 ? `, with conflicts in ${namePaths(paths)}` : ' cleanly';
    return {
      ...BRANCH,
      headline: `merged ${name} at ${short(base.commit)}${how}`,
      ...(plan.inferred?.length && { detail: inferredLines(plan.inferred).join('\n') }),
    };
  },
  base_unchanged: ({ reason }) => ({
    ...BRANCH,
    headline: `nothing to merge: ${reason === 'merged' ? 'the base already has the branch' : 'the base has not moved'}`,
  }),
  merge_checked({ markers, dropped }) {
    const found = [
      markers.length > 0 && `conflict markers in ${namePaths(markers)}`,
      dropped.length > 0 && `a side's change is dropped in ${namePaths([...new Set(dropped.map(({ path }) => path))])}`,
    ].filter(Boolean);
    if (found.length === 0) return { ...BRANCH, headline: 'the merge holds both sides', level: 'steps' };
    return { ...BRANCH, headline: found.join(', and '), tone: 'warning' };
  },
};
