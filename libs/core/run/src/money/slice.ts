import type { Slice } from '../slice';
import { endedRequests, openRequest, type Money } from './state';

function charged(own: Money, outcome: { request: number; cost_nanos: number; estimated?: boolean }): Partial<Money> {
  const { request, cost_nanos: nanos, estimated } = outcome;
  const { at } = openRequest({ money: own }, request);
  const { allowance } = own;
  return {
    open: own.open.filter((each) => each.request !== request),
    costNanos: own.costNanos + nanos,
    estimatedNanos: own.estimatedNanos + (estimated ? nanos : 0),
    unsettled:
      nanos > 0 ? [...own.unsettled, { request: endedRequests({ money: own }) + 1, at, nanos }] : own.unsettled,
    allowance: allowance.kind === 'held' ? { kind: 'held', nanos: allowance.nanos - nanos, fresh: false } : allowance,
  };
}

/** A request to the ledger may have been cut short, and granted all the same. */
const inDoubt = (): Partial<Money> => ({ allowance: { kind: 'unknown' } });

export const money: Slice<Money> = {
  initial: () => ({
    requests: 0,
    open: [],
    costNanos: 0,
    estimatedNanos: 0,
    allowance: { kind: 'none' },
    unsettled: [],
    breach: null,
  }),
  on: {
    allowance_held: (_own, { nanos }) => ({ allowance: { kind: 'held', nanos, fresh: true }, unsettled: [] }),
    allowance_awaited: () => ({ allowance: { kind: 'awaited' }, unsettled: [] }),
    allowance_returned: () => ({ allowance: { kind: 'none' }, unsettled: [] }),
    budget_breach: (_own, breach) => ({ allowance: { kind: 'none' }, unsettled: [], breach }),
    model_requested: ({ open }, { relayed, ...data }, { at }) => ({
      open: [...open, { ...data, at, ...(relayed && { by: relayed.by, model: relayed.model }) }],
      requests: data.request,
    }),
    model_replied: charged,
    model_failed: charged,
    // The stage before it ended with no hold.
    stage_started: () => ({ allowance: { kind: 'none' } }),
    // A breach ends only the side conversation that met it.
    side_ended: () => ({ breach: null }),
    run_claimed: inDoubt,
    stop_requested: inDoubt,
    fault_recorded: inDoubt,
  },
  resume: () => ({ breach: null }),
  // A fork pays for its own requests alone.
  fork: () => ({}),
};
