import { mayPass } from '../conversation/model-problems';
import { openStage } from '../conversation/state';
import { present } from '../present';
import type { Slice } from '../slice';
import type { Lifecycle } from './state';

/** A parked run's time limit stands still. */
const clockStopped = ({ startedAt, ranMs }: Lifecycle, at: string): Partial<Lifecycle> => ({
  startedAt: null,
  ranMs: ranMs + Date.parse(at) - Date.parse(startedAt ?? at),
});

const progress = (): Partial<Lifecycle> => ({ faults: [] });
const untroubled = { startedAt: null, ranMs: 0, outage: null, refusal: null, stop: null, faults: [], ending: null };

export const lifecycle: Slice<Lifecycle> = {
  initial: (request, at) => ({
    ...untroubled,
    requestedAt: at,
    leg: { number: 0, stage: 1 },
    claim: { epoch: 0, stage: 1 },
    awaitsInheritance: request.fork !== undefined,
    resumed: null,
    attended: request.attended ?? request.trigger?.attended ?? false,
  }),
  on: {
    run_claimed: ({ startedAt, outage }, claim, { at }) => ({
      claim,
      startedAt: startedAt ?? at,
      outage: outage && { ...outage, parked: false },
    }),
    run_refused: (_own, refusal) => ({ refusal }),
    stop_requested: (_own, stop) => ({ stop }),
    fault_recorded: ({ faults }, { message }) => ({ faults: [...faults, message] }),
    run_ended: (_own, ending, { at }) => ({ ending: { ...ending, at } }),

    approval_requested: (own, _data, { at }) => clockStopped(own, at),
    approval_decided: ({ leg, stop }, { status, decided_by }, { before }) => ({
      leg: { number: leg.number + 1, stage: openStage(before).number },
      stop: status === 'withdrawn' ? { reason: 'cancel', actor: decided_by ?? 'runtime' } : stop,
    }),
    provider_awaited: (own, data, { at }) => ({
      // A probe that failed is part of the wait.
      ...(own.outage ? { startedAt: null } : clockStopped(own, at)),
      outage: { ...data, since: own.outage?.since ?? at, parked: true },
    }),
    // To find fault with the request is to answer.
    model_failed: ({ outage }, failure) => ({ outage: mayPass(failure) ? outage : null }),
    model_replied: () => ({ ...progress(), outage: null, attended: false }),

    repo_inspected: progress,
    setup_finished: progress,
    stage_started: progress,
    side_started: progress,
    side_ended: progress,
    review_finished: progress,
    tool_finished: progress,
    gate_finished: progress,
    judges_found: progress,
    change_checked: progress,
    files_recorded: progress,
    agent_ended: progress,
    branch_rejoined: progress,
    base_merged: progress,
    base_unchanged: progress,
    merge_checked: progress,
    commit_recorded: progress,
    push_finished: progress,
    pull_request_finished: progress,
  },
  resume: ({ leg, ending }, order, { before, at }) => ({
    ...untroubled,
    resumed: { ...order, at, after: present(ending, 'end') },
    leg: { number: leg.number + 1, stage: before.conversation.closedStages.length + 1 },
    attended: order.attended ?? false,
  }),
  fork: () => ({ ...progress(), awaitsInheritance: false }),
};
