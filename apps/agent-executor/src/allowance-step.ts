import { setTimeout as sleep } from 'node:timers/promises';
import { rpc, type HoldRequest } from '@zombie/contracts';
import { Fenced } from '@zombie/event-store';
import type { EventBody } from '@zombie/log';
import { endedRequests } from '@zombie/run';
import { ownerOf, type StepContext } from './step-context';

const ASK_AGAIN_MS = 200;

export async function settle(
  { bus, state, position, signal }: StepContext,
  ask: HoldRequest | null,
): Promise<EventBody[]> {
  const waiting = state.money.allowance.kind === 'awaited';
  if (waiting && ask) await sleep(ASK_AGAIN_MS, undefined, { signal });
  const settlement = {
    ...ownerOf(state),
    position,
    requests: endedRequests(state),
    charges: [...state.money.unsettled],
    ask,
  };
  const answer = await bus.calls.persistently(rpc.settle, settlement, signal);
  switch (answer.kind) {
    case 'held':
      return [{ type: 'allowance_held', data: { nanos: answer.nanos } }];
    case 'returned':
      return [{ type: 'allowance_returned', data: {} }];
    case 'wait':
      return waiting ? [] : [{ type: 'allowance_awaited', data: {} }];
    case 'breach':
      return [{ type: 'budget_breach', data: answer.breach }];
    case 'stale':
      throw new Fenced('The ledger has seen a newer holder of the run.');
  }
}
