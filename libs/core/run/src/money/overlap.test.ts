import { emptyAccount, settle, statementOf, toDollars, toNanos } from '@zombie/budget';
import type { EventBody } from '@zombie/log';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { endedRequests, evolve, fold, fundedRequest, modelEvent } from '../index';
import { blob, model, runId, runRequest } from '../test-support';

const at = '2027-01-15T12:00:00Z';
const budget = { daily_dollars: 0.5 };

test('however the requests of several runs overlap and end, the ledger holds all that is open, and books each once', () => {
  const move = fc.record({
    run: fc.nat(2),
    ends: fc.option(fc.nat(5), { freq: 2 }),
    share: fc.constantFrom(0, 0.2, 1),
  });
  fc.assert(
    fc.property(fc.array(move, { minLength: 40, maxLength: 120 }), (moves) => {
      let [account, position] = [emptyAccount, 0];
      const states = [0, 1, 2].map((run) =>
        fold([
          { type: 'run_requested', at, data: runRequest({ run: runId(run) }, { budget, agent: { name: 'codex' } }) },
          { type: 'stage_started', at, data: { stage: 1, actor: 'test', opening: 'Go.', fixed_tokens: 1 } },
        ]),
      );
      const add = (run: number, event: EventBody) => (states[run] = evolve(states[run], { ...event, at }));
      const ask = (run: number, ask: Parameters<typeof settle>[1]['ask']) => {
        const state = states[run]!;
        const charges = [...state.money.unsettled];
        const settlement = {
          zombie: 'coder',
          run: runId(run),
          position: ++position,
          requests: endedRequests(state),
          charges,
          ask,
        };
        const { answer } = ({ account } = settle(account, settlement, Date.parse(at)));
        add(
          run,
          answer.kind === 'held' ? { type: 'allowance_held', data: answer } : { type: 'allowance_returned', data: {} },
        );
      };
      const end = (run: number, index: number, share: number) => {
        const open = states[run]!.money.open[index];
        if (!open) return;
        const usage = {
          input_tokens: 0,
          cache_read_tokens: 0,
          cache_write_tokens: 1000,
          output_tokens: Math.floor(open.max_tokens * share),
        };
        add(
          run,
          modelEvent(
            states[run]!,
            open.request,
            { reply: { blocks: [], stop: 'finished', provider_stop: '', usage } },
            model,
          ),
        );
      };

      for (const { run, ends, share } of moves) {
        const step = fundedRequest(states[run]!, { inputBound: 1000, wanted: 4000, least: 100 }, model);
        if (ends !== null) end(run, ends % (states[run]!.money.open.length || 1), share);
        else if (step.kind === 'settle') ask(run, step.ask);
        else {
          const bounds = { max_tokens: step.maxTokens, input_bound: 1000, worst_case_nanos: step.worstCaseNanos };
          add(run, {
            type: 'model_requested',
            data: { ...bounds, request: states[run]!.money.requests + 1, request_hash: blob.blob, renderer: 1 },
          });
        }
        const atStake = states.flatMap(({ money }) => [
          money.costNanos,
          ...money.open.map((open) => open.worst_case_nanos),
        ]);
        expect(atStake.reduce((sum, nanos) => sum + nanos)).toBeLessThanOrEqual(toNanos(budget.daily_dollars));
      }

      for (const run of states.keys()) {
        while (states[run]!.money.open.length > 0) end(run, 0, 1);
        ask(run, null);
      }
      const spent = states.reduce((sum, { money }) => sum + money.costNanos, 0);
      expect(statementOf(account, budget, Date.parse(at))).toMatchObject({
        daily: { spent_dollars: toDollars(spent) },
        held_dollars: 0,
      });
    }),
    { seed: 1, numRuns: 200 },
  );
});
