import { upstreamOf, type BaseMoved, type MergeCheck, type MergeConflict, type WatchedMerge } from '@zombie/contracts';
import type { EventData } from '@zombie/log';
import type { RunState } from '../state';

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

/** Undefined for a remote's default branch, and for a local base that was no branch. */
export function baseRefOf({ request: { source }, update }: Pick<RunState, 'request' | 'update'>): string | undefined {
  return update.ref ?? (upstreamOf(source) ?? (source.kind === 'local' ? source : undefined))?.ref;
}

/** An update that asks for nothing more leaves the agent's last word standing. */
export const onlyUpdates = (before: RunState, { update, message }: EventData<'run_resumed'>): boolean =>
  update !== undefined && !message && before.update.hasFinished;

/** The stage that is about to open has nothing for the agent, unless verification finds something. */
export function needsNoTurn(state: RunState): boolean {
  const { lifecycle, conversation, inbox, update } = state;
  const isFirst = conversation.closedStages.length === conversation.stagesBefore;
  const hasNews = inbox.answeredSteers < inbox.steers.length || Boolean(update.latest?.conflicts.length);
  return isFirst && !hasNews && lifecycle.resumed !== null && onlyUpdates(state, lifecycle.resumed);
}
