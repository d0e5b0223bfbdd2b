import 'reflect-metadata';
import { Account } from '@zombie/budget';
import { EventStore, openIndex } from '@zombie/event-store';
import type { EventBody } from '@zombie/log';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { testBus } from '../../../libs/adapters/messaging/src/test-support';
import { runId, runRequest } from '../../../libs/core/run/src/test-support';
import { Books } from './books';
import { Ledger } from './ledger';

const bus = await testBus();
const events = new EventStore(bus.streams);
const accounts = await openIndex(bus, 'accounts', Account);
const log = { info() {}, warn() {} } as never;
const ledgers = [accounts, await openIndex(bus, 'accounts', Account)].map((each) => new Ledger(bus, each, events, log));
const caps = { daily_dollars: 50 };
const COST = 1_000_000;
let [runs, zombies] = [0, 0];

/** A run whose stage has begun. */
async function begin(zombie: string, ledger: Ledger) {
  const run = runId(++runs);
  await bus.streams.add('arrivals', `${zombie}.${run}`, {});
  await events.begin(runRequest({ run, source: { kind: 'scratch' } }, { name: zombie, tools: [] }), 'trace');
  const journal = (await events.load(run))!;
  const commit = (...bodies: EventBody[]) => (journal.add(...bodies), journal.commit());
  const settle = (asks: boolean, nanos = COST) => {
    const { requests, unsettled, costNanos: run_spent } = journal.state.money;
    const ask = asks ? { minimum: nanos, full: nanos, caps, run_spent } : null;
    return ledger.settle({ zombie, run, position: journal.position, requests, charges: [...unsettled], ask });
  };
  await commit(
    { type: 'run_claimed', data: { epoch: 1, stage: 1, worker: 'test' } },
    { type: 'prompt_set', data: { system: '', tools: [] } },
    { type: 'stage_started', data: { stage: 1, actor: 'test', opening: 'Go', fixed_tokens: 1 } },
  );
  return { commit, settle };
}

/** An executor's part for one run, which pauses after each write or call: two holds, with a request under each. */
async function* work(zombie: string, ledger: Ledger) {
  const { commit, settle } = await begin(zombie, ledger);
  yield;
  for (const request of [1, 2]) {
    expect(await settle(true)).toEqual({ kind: 'held', nanos: 2 * COST });
    yield;
    const sent = { request, max_tokens: 1, input_bound: 1, worst_case_nanos: COST, renderer: 1 };
    const lost = { request, cause: 'transient', message: 'Lost.', maybe_billed: true } as const;
    yield await commit(
      { type: 'allowance_held', data: { nanos: 2 * COST } },
      { type: 'model_requested', data: { ...sent, request_hash: '0'.repeat(64) } },
      { type: 'model_failed', data: { ...lost, cost_nanos: COST, estimated: true } },
    );
  }
  yield void (await settle(false));
  await commit(
    { type: 'allowance_returned', data: {} },
    { type: 'run_ended', data: { status: 'CANCELLED', failure_label: null, message: null } },
  );
}

test('wherever the account is dropped, two ledgers book each charge once and leave nothing held', async () => {
  const drops = fc.array(fc.constantFrom('keep', 'keep', 'drop', 'drop and read'), { minLength: 7, maxLength: 7 });
  await fc.assert(
    fc.asyncProperty(drops, async (steps) => {
      const zombie = `zombie-${++zombies}`;
      const workers = ledgers.map((ledger) => work(zombie, ledger));
      for (const step of steps) {
        await Promise.all(workers.map((worker) => worker.next()));
        if (step !== 'keep') await accounts.delete(zombie);
        if (step === 'drop and read') await Promise.all(ledgers.map((ledger) => ledger.statement(zombie, caps)));
      }
      const statement = await ledgers[0]!.statement(zombie, undefined);
      expect(statement).toMatchObject({ daily: { cap_dollars: 50, spent_dollars: 0.004 }, held_dollars: 0 });
    }),
    { seed: 5, numRuns: 8, examples: [[['keep', 'keep', 'keep', 'keep', 'keep', 'drop and read', 'keep']]] },
  );
});

test('money that was granted and is not in the log yet stays held', async () => {
  const worker = work('granted', ledgers[0]!);
  await worker.next();
  await worker.next();
  await accounts.delete('granted');
  expect((await ledgers[1]!.statement('granted', caps))?.held_dollars).toBeGreaterThanOrEqual(0.002);
});

/** Gives the installation that much more room than is spent and held. */
async function leaveRoom(ledger: Ledger, dollars: number) {
  onTestFinished(async () => void (await ledger.setCaps({ daily_dollars: null })));
  const { daily, held_dollars } = await ledger.installation();
  await ledger.setCaps({ daily_dollars: daily.spent_dollars + held_dollars + dollars });
}

test("two ledgers give out the installation's last money once, to zombies that ask at the same moment", async () => {
  const asking = await Promise.all(
    [0, 1, 2, 3, 4, 5, 6, 7].map((at) => begin(`zombie-${++zombies}`, ledgers[at % 2]!)),
  );
  // These have learnt that there is no cap.
  for (const { settle } of asking) await settle(false);
  await leaveRoom(ledgers[0]!, 3.5);
  const answers = await Promise.all(asking.map(({ settle }) => settle(true, 1e9)));
  expect(answers.filter(({ kind }) => kind === 'held')).toHaveLength(3);
  for (const { settle } of asking) await settle(false);
});

test.each(['known', 'new'])('a cap that is set while a ledger decides for a %s zombie holds', async (kind) => {
  const { settle } = await begin(`zombie-${++zombies}`, ledgers[0]!);
  if (kind === 'known') await settle(false);
  const head = events.head.bind(events);
  const heads = vi.spyOn(events, 'head');
  onTestFinished(() => heads.mockRestore());
  heads.mockImplementationOnce(async (run) => (await leaveRoom(ledgers[1]!, 0.5), head(run)));
  expect((await settle(true, 40e9)).kind).toBe('breach');
});

test('with no cap, a settlement does not look for one', async () => {
  const { settle } = await begin(`zombie-${++zombies}`, ledgers[0]!);
  await settle(true);
  const looks = vi.spyOn(Books.prototype, 'caps');
  onTestFinished(() => looks.mockRestore());
  expect((await settle(false)).kind).toBe('returned');
  expect(looks).not.toHaveBeenCalled();
});
