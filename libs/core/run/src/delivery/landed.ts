import { upstreamOf } from '@zombie/contracts';
import { outcomeOf } from '../conversation/finish';
import { currentStages } from '../conversation/state';
import { isVerdict } from '../lifecycle/endings';
import type { RunState } from '../state';
import { reviewOf } from '../review/state';
import { exhaustedGate } from '../verification/gates';
import type { Evidence } from '../verification/state';
import { hasRepo, treeOf } from '../workspace/state';
import type { Commit } from './state';

/** Whether the recorded commit is on the run's branch. A local one is made by whoever sees that the run has ended. */
export function hasLanded({ delivery, lifecycle, request }: RunState): boolean {
  if (!delivery.commit) return false;
  return upstreamOf(request.source) ? delivery.push?.problem === null : isVerdict(lifecycle.ending);
}

/** The run's last commit that reached its branch. */
export const deliveredBy = (state: RunState): Commit | null =>
  hasLanded(state) ? state.delivery.commit : state.delivery.delivered;

/** The branch's tree when the run last saw it, if it has seen one. */
export const branchTreeOf = ({ delivery }: RunState): string | undefined => (delivery.head ?? delivery.delivered)?.tree;

/** A merge needs its commit even if it changes no file. */
export const needsCommit = (state: RunState): boolean =>
  state.update.merging !== null || treeOf(state) !== (state.delivery.head ?? state.workspace.repo?.base)?.tree;

/** To take a branch back to the base is work too. */
export const hasWorkToVerify = (state: RunState): boolean =>
  hasRepo(state) && (branchTreeOf(state) !== undefined || treeOf(state) !== state.workspace.repo?.base.tree);

/**
 * What verification found on the branch as it stands, whatever a resumed agent has done since. With no branch, and when
 * the branch has just been verified again with no new commit, that is the run's present state.
 */
export function branchEvidence(state: RunState): Evidence {
  const isFinished =
    state.delivery.head !== null && currentStages(state).at(-1)?.ended === 'finished' && !exhaustedGate(state);
  const isVerifiedAgain = isFinished && outcomeOf(state) === 'done' && !needsCommit(state);
  const kept = isVerifiedAgain ? undefined : deliveredBy(state)?.evidence;
  if (!kept) return state;
  // The claim that the branch needs no change has its own review, also where people have pushed to it.
  const later = isFinished && outcomeOf(state) === 'no_change' ? reviewOf(state) : undefined;
  return {
    ...kept,
    verification: { ...kept.verification, accepted: state.verification.accepted },
    reviews: later ? { ...kept.reviews, done: [{ ...later, tree: treeOf(kept) }] } : kept.reviews,
  };
}

/** What a person is to judge: the work that is held, or else the branch. */
export const evidenceInQuestion = (state: RunState): Evidence =>
  state.delivery.isHeld ? state : branchEvidence(state);
