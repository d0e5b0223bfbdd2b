import type { Breach, Charge } from '@zombie/contracts';
import type { EventData, Relayed } from '@zombie/log';
import { present } from '../present';

/** `unknown`: an earlier holder may have left a hold open. `fresh`: nothing was sent since the ledger gave its best. */
export type Allowance = { kind: 'none' | 'unknown' | 'awaited' } | { kind: 'held'; nanos: number; fresh: boolean };

export type OpenRequest = Omit<EventData<'model_requested'>, 'relayed'> &
  Partial<Pick<Relayed, 'by' | 'model'>> & { at: string };

/** What the run's model requests cost, and what the ledger holds for more. */
export interface Money {
  /** The id of the last request. */
  requests: number;
  /** Requests whose outcome is not known yet. Each may cost its worst case. */
  open: readonly OpenRequest[];
  costNanos: number;
  estimatedNanos: number;
  allowance: Allowance;
  /** Charges that the ledger may not have seen. */
  unsettled: readonly Charge[];
  breach: Breach | null;
}

export const openRequest = ({ money }: { money: Money }, id: number): OpenRequest =>
  present(
    money.open.find(({ request }) => request === id),
    `open model request ${id}`,
  );

/** Charges are numbered as their requests end, so the ledger can tell those that it has booked while others are open. */
export const endedRequests = ({ money }: { money: Money }): number => money.requests - money.open.length;

export const mayHoldMoney = ({ money }: { money: Money }): boolean => money.allowance.kind !== 'none';
