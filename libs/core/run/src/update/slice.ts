import type { WatchedMerge } from '@zombie/contracts';
import { outcomeOf } from '../conversation/finish';
import { hasLanded } from '../delivery/landed';
import type { Slice } from '../slice';
import type { RunState } from '../state';
import type { Update } from './state';

/** Later work may undo any earlier change, so a merge goes on counting only for the files that are still in doubt. */
function narrowed(merges: Update['merges'], doubted: (merge: WatchedMerge) => string[]): WatchedMerge[] {
  return merges
    .map((merge) => ({
      ...merge,
      only: [...new Set(doubted(merge))].filter((path) => merge.only?.includes(path) ?? true),
    }))
    .filter(({ only }) => only.length > 0);
}

const droppedIn = ({ check }: Update): string[] => check?.dropped.map(({ path }) => path) ?? [];

/** The earlier merges that still count after another one. */
export const unsettledMerges = ({ update, delivery }: RunState): WatchedMerge[] =>
  narrowed(update.merges, ({ only, conflicts }) => [
    ...(only ?? conflicts.map(({ path }) => path)),
    ...droppedIn(update),
    ...delivery.overridden,
  ]);

const delivered = (own: Update): Partial<Update> => ({
  merging: null,
  merges: narrowed(own.merges, () => droppedIn(own)),
});

const outdated = ({ check }: Update): Update['check'] => check && { ...check, isFresh: false };

export const update: Slice<Update> = {
  initial: () => ({
    moved: null,
    isDue: false,
    ref: null,
    latest: null,
    merging: null,
    merges: [],
    check: null,
    hasFinished: false,
  }),
  on: {
    commit_recorded: () => ({ moved: null }),
    base_moved: (_own, moved) => ({ moved }),
    base_unchanged: ({ ref, moved }, { reason }, { before }) => ({
      isDue: false,
      ref: before.lifecycle.resumed?.update?.ref ?? ref,
      moved: reason === 'merged' ? null : moved,
    }),
    base_merged(own, { repo, name, merge, needs_commit }, { before }) {
      const is_unfinished = !own.hasFinished && !before.delivery.delivered;
      const hasNewRules = repo.agents_md !== before.workspace.repo?.agents_md;
      return {
        isDue: false,
        ref: before.lifecycle.resumed?.update?.ref ?? own.ref,
        latest: { conflicts: merge.conflicts, hasNewRules },
        merging: needs_commit ? name : null,
        moved: needs_commit ? own.moved : null,
        merges: [...unsettledMerges(before), { ...merge, is_unfinished }],
        check: outdated(own),
      };
    },
    branch_rejoined: (own, { landed }) => (landed ? delivered(own) : {}),
    merge_checked: ({ check }, found) => ({ check: { ...found, number: (check?.number ?? 0) + 1, isFresh: true } }),
    check_raised: (own, { check }) => (check === 'markers' ? { check: outdated(own) } : {}),
    stage_ended: (_own, _data, { before }) => ({
      hasFinished: before.conversation.stage?.answered === true && outcomeOf(before) !== 'blocked',
    }),
  },
  resume(own, order, { before, onlyDelivers }) {
    if (onlyDelivers) return { isDue: false };
    const isOnBranch = hasLanded(before) || before.lifecycle.ending?.status === 'COMPLETED';
    return { ...(isOnBranch && delivered(own)), isDue: order.update !== undefined, latest: null, check: outdated(own) };
  },
  fork: ({ update: { ref, merges, check } }) => ({ ref, merges, check }),
};
