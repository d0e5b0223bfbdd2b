import type { BaseMoved, MergeCheck, MergeConflict, WatchedMerge } from '@zombie/contracts';

/** A base that has gone on without the run, and the merges that brought the run up to it. */
export interface Update {
  /** What was seen of the base when the last commit was delivered. */
  moved: BaseMoved | null;
  /** The run was resumed with `--update`, and has yet to merge. */
  isDue: boolean;
  /** The base's ref, if an update named another. */
  ref: string | null;
  /** The merge since the last resume. */
  latest: { conflicts: readonly MergeConflict[]; hasNewRules: boolean } | null;
  /** The next commit has the base as its second parent. This is that base's name. */
  merging: string | null;
  /** Those whose sides must still be in the work, oldest first. */
  merges: readonly WatchedMerge[];
  /** The last look for markers and dropped changes. `isFresh` until the agent is next given a turn for them. */
  check: (MergeCheck & { tree: string; number: number; isFresh: boolean }) | null;
  /** When its last stage ended, the agent had said that it was done. */
  hasFinished: boolean;
}
