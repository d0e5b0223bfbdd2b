import { upstreamOf, type Resumption } from '@zombie/contracts';
import { present } from '../present';
import type { Slice } from '../slice';
import { guardOf } from '../verification/guard';
import type { Evidence } from '../verification/state';
import { branchEvidence, branchTreeOf, deliveredBy, evidenceInQuestion, hasLanded } from './landed';
import type { Delivery } from './state';

const only = ({ request, workspace, conversation, verification, reviews, update }: Evidence): Evidence => ({
  request,
  workspace,
  conversation,
  verification,
  reviews,
  update,
});

/** A later guard pass holds the agent to the judge files as they were accepted. */
function acceptedJudges({ accepted }: Resumption, evidence: Evidence): Delivery['byPeople'] {
  const guard = accepted?.findings.some(({ check }) => check === 'guard') ? guardOf(evidence) : undefined;
  return guard ? [{ from: guard.tree, to: guard.tree, accepted: guard.files.map(({ path }) => path) }] : [];
}

export const delivery: Slice<Delivery> = {
  initial: () => ({
    isHeld: false,
    commit: null,
    push: null,
    pullRequest: null,
    delivered: null,
    pullRequestUrl: null,
    unconfirmed: null,
    head: null,
    rejoining: false,
    overridden: [],
    byPeople: [],
  }),
  on: {
    delivery_held: () => ({ isHeld: true }),
    commit_recorded: (_own, commit, { before }) => ({ commit: { ...commit, evidence: only(before) } }),
    push_finished: (_own, push) => ({ push }),
    pull_request_finished: (_own, pullRequest) => ({ pullRequest }),
    branch_rejoined(own, { head, overridden, landed }, { before }) {
      const delivered = landed ? own.unconfirmed : own.delivered;
      const from = present(landed ? delivered?.tree : branchTreeOf(before), 'branch');
      const byPeople = from === head.tree ? own.byPeople : [...own.byPeople, { from, to: head.tree }];
      return { delivered, unconfirmed: null, head, overridden, byPeople, rejoining: false };
    },
    base_merged: (_own, { by_people }) => ({ byPeople: by_people }),
    branch_absent: () => ({ unconfirmed: null, rejoining: false }),
  },
  resume(own, order, { before, onlyDelivers }) {
    const landed = hasLanded(before);
    const again = { isHeld: false, pullRequest: null, pullRequestUrl: own.pullRequest?.url ?? own.pullRequestUrl };
    const byPeople = [...own.byPeople, ...acceptedJudges(order, evidenceInQuestion(before))];
    if (onlyDelivers) return { ...again, byPeople, push: landed ? own.push : null };
    const last = deliveredBy(before);
    const delivered = last && { ...last, evidence: only(branchEvidence(before)) };
    const unconfirmed = !upstreamOf(before.request.source) || landed ? null : (own.commit ?? own.unconfirmed);
    const rejoining = (delivered ?? unconfirmed) !== null;
    return { ...again, commit: null, push: null, delivered, unconfirmed, head: landed ? null : own.head, rejoining };
  },
  // A fork gets a branch of its own.
  fork: (past) => ({ byPeople: past.delivery.byPeople }),
};
