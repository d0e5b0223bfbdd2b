import 'reflect-metadata';
import { dropIndexes, EventStore } from '@zombie/event-store';
import type { EventBody } from '@zombie/log';
import { expect, test, vi } from 'vitest';
import { testBus } from '../../../adapters/messaging/src/test-support';
import { blob, runId, runRequest } from '../../../core/run/src/test-support';
import { spendCsv, SpendReports } from './spend-reports';

const bus = await testBus();
const events = new EventStore(bus.streams);
const END: EventBody = { type: 'run_ended', data: { status: 'COMPLETED', failure_label: null, message: null } };
const STAGE: EventBody = { type: 'stage_started', data: { stage: 1, actor: '', opening: 'Go.', fixed_tokens: 1 } };

const dollar = (request: number): EventBody[] => [
  {
    type: 'model_requested',
    data: { request, max_tokens: 1, input_bound: 1, worst_case_nanos: 1e9, request_hash: blob.blob, renderer: 2 },
  },
  {
    type: 'model_failed',
    data: { request, cause: 'transient', message: '', maybe_billed: true, cost_nanos: 1e9, estimated: true },
  },
];

async function add(number: number, ...bodies: EventBody[]) {
  const journal = (await events.load(runId(number)))!;
  journal.add(...bodies);
  await journal.commit();
}

async function begin(number: number, actor: string, ...bodies: EventBody[]) {
  await bus.streams.add('arrivals', `coder.${runId(number)}`, {});
  await events.begin(runRequest({ run: runId(number), actor }), 'trace');
  await add(number, STAGE, ...bodies);
}

test('reports follow running, resumed and large runs, in any process, and after the index is dropped', async () => {
  const warm = new SpendReports(bus);
  async function expectSpent(people: Record<string, number>, completed: number) {
    for (const reports of [warm, new SpendReports(bus)]) {
      const { rows, total } = await reports.report({ by: 'person' });
      expect(Object.fromEntries(rows.map(({ key, dollars }) => [key, dollars]))).toEqual(people);
      expect(total.completed).toBe(completed);
    }
  }
  const large = 'x'.repeat(4000);
  await expectSpent({}, 0);
  await begin(0, 'ana', ...dollar(1));
  await begin(1, large, ...dollar(1), END);
  await Promise.all(Array.from({ length: 128 }, (_, index) => begin(2 + index, 'bo', ...dollar(1), END)));
  await bus.streams.add('arrivals', `coder.${runId(999)}`, {});
  await expectSpent({ ana: 1, bo: 128, [large]: 1 }, 129);
  await add(0, ...dollar(2), END);
  await expectSpent({ ana: 2, bo: 128, [large]: 1 }, 130);

  await bus.streams.add('arrivals', `coder.${runId(0)}-1`, {});
  await expectSpent({ ana: 2, bo: 128, [large]: 1 }, 130);
  const order = {
    number: 1,
    id: 'a',
    actor: 'resume:cy',
    message: 'More',
    budget: { daily_dollars: 9 },
    inbox_position: 0,
  };
  await add(0, { type: 'run_resumed', data: order }, STAGE, ...dollar(3));
  await expectSpent({ ana: 2, bo: 128, [large]: 1, cy: 1 }, 129);
  await add(0, END);
  await expectSpent({ ana: 2, bo: 128, [large]: 1, cy: 1 }, 130);

  // Only the run that has no log yet is looked for.
  const reads = vi.spyOn(bus.streams, 'after');
  await expectSpent({ ana: 2, bo: 128, [large]: 1, cy: 1 }, 130);
  expect(new Set(reads.mock.calls.map(([, key]) => key))).toEqual(new Set([runId(999)]));
  await dropIndexes(bus);
  await expectSpent({ ana: 2, bo: 128, [large]: 1, cy: 1 }, 130);

  await begin(200, 'cy', ...dollar(1));
  await bus.streams.add('events', runId(200), [{ type: 'nonsense' }]);
  expect(await warm.report({ by: 'day' })).toMatchObject({ total: { dollars: 133 }, unreadable: [runId(200)] });
});

test('no name is a formula or leaves its cell, and amounts are exact', async () => {
  const figures = { dollars: 3e-9, estimated_dollars: 0, runs: 100, completed: 0, dollars_per_completed: null };
  const keys = ['=1+1', ' +1', '\t-1', '\r@a', 'a",=b', 'a\n=b', 'a;=b', '\x1b[2J=é', null];
  const lines = (await spendCsv({ by: 'repo', rows: keys.map((key) => ({ key, ...figures })) })).split('\n');
  const cells = [`"'=1+1"`, `"'+1"`, `"'-1"`, `"'@a"`, '"a"",=b"', '"a =b"', '"a;=b"', `"'=é"`, ''];
  expect(lines.slice(1, -1)).toEqual(cells.map((cell) => `${cell},0.000000003,0,100,0,`));
});
