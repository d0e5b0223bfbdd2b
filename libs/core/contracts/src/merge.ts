import { z } from 'zod';
import { GitId, RunId } from './names';

/** The base's branch has gone on without the run. */
export const BaseMoved = z.object({
  ref: z.string().describe("The base's branch."),
  commit: GitId.describe('Where that is now.'),
  merges: z
    .boolean()
    .nullable()
    .describe("Whether the run's branch merges with it cleanly. Null if git could not tell."),
  conflicts: z.array(z.string()).describe('The first 100 files that conflict.'),
  conflict_count: z.int().nonnegative().describe('How many there are.'),
});
export type BaseMoved = z.infer<typeof BaseMoved>;

export const MergeConflict = z.object({
  path: z.string().describe('The file.'),
  kind: z.string().describe("Git's name for the conflict, such as `contents` or `modify/delete`."),
  note: z.string().describe("Git's words for it."),
});
export type MergeConflict = z.infer<typeof MergeConflict>;

/** A three-way merge of a run's work and a newer base. */
export const Merge = z.object({
  ancestor: GitId.describe('The tree that both sides come from.'),
  run: GitId.describe("The tree of the run's work."),
  base: GitId.describe("The new base's tree."),
  merged: GitId.describe('The tree that git made of them, with markers at the conflicts.'),
  conflicts: z.array(MergeConflict).describe('What git could not merge.'),
});
export type Merge = z.infer<typeof Merge>;

/** A merge that the work is held to. */
export const WatchedMerge = Merge.extend({
  /** Only these files still count. */
  only: z.array(z.string()).optional(),
  /** The agent was in mid-work, so outside conflicts it may still undo its own. */
  is_unfinished: z.boolean(),
});
export type WatchedMerge = z.infer<typeof WatchedMerge>;

export const MergeSide = z.enum(['run', 'base']);
export type MergeSide = z.infer<typeof MergeSide>;

export const MergeCheck = z.object({
  markers: z.array(z.string()).describe('The first 100 files that still have conflict markers.'),
  dropped: z
    .array(
      z.object({
        path: z.string().describe('The file.'),
        side: MergeSide.describe('Whose change it lacks.'),
        merged: GitId.describe("The merge's own tree."),
      }),
    )
    .describe('The first 100 changes that are thrown away.'),
});
export type MergeCheck = z.infer<typeof MergeCheck>;

export const UnchangedBase = z
  .enum(['current', 'merged'])
  .describe("`current`: the run has all of the base. `merged`: the base has all of the run's branch.");

/** The run that another goes on from. */
export const EarlierRun = z.object({
  run: RunId.describe('Its id.'),
  branch: z.string().describe('Its branch.'),
  url: z.string().optional().describe('Where that was pushed, if it was. The base is then fetched from there.'),
  account: z.string().describe('What the agent is told that it did.'),
});
export type EarlierRun = z.infer<typeof EarlierRun>;

/** What conflict markers call the two sides. */
export const MERGE_LABELS = { run: 'this-run', base: 'new-base' } as const;

/** A ref as people write it. */
export const shortRef = (ref: string): string => ref.replace(/^refs\/(heads|remotes|tags)\//, '');
