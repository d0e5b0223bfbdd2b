import { readdirSync, readFileSync } from 'node:fs';
import { toNanos } from '@zombie/budget';
import { RunSpend, SpendGroup } from '@zombie/contracts';
import { RunEvent, type DatedEvent, type EventBody } from '@zombie/log';
import { fold } from '@zombie/run';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { turnWithSubagents } from '../../run/src/outside/test-support';
import { blob, model, runId, runRequest } from '../../run/src/test-support';
import { minuteOf, reportOf, spendOf } from './index';

const sum = (amounts: number[]) => amounts.reduce((total, each) => total + each, 0);
const usage = { input_tokens: 1, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 1 };
const bounds = { max_tokens: 1, input_bound: 1, worst_case_nanos: 99, request_hash: blob.blob, renderer: 2 };
const stage = (stage: number): EventBody => ({
  type: 'stage_started',
  data: { stage, actor: '', opening: 'Go.', fixed_tokens: 1 },
});
const turn = (request: number, cost_nanos: number): EventBody[] => [
  { type: 'model_requested', data: { ...bounds, request } },
  {
    type: 'model_replied',
    data: { request, blocks: [], stop: 'finished', provider_stop: '', usage, cost_nanos, overrun_nanos: 0 },
  },
];

test('a charge goes to the minute of its request, the model that was called and whoever asked for that leg', () => {
  const agent = { task: 'Go', model: { ...model, fallback: { ...model, id: 'fallback' } } };
  const side = { role: 'reviewer', prompt: { system: '', tools: [] }, opening: '', fixed_tokens: 1, texts: [] };
  const order = { number: 1, id: 'a', message: 'More', budget: { daily_dollars: 1 }, inbox_position: 0 };
  const lost = { cause: 'transient', message: '', maybe_billed: true, estimated: true };
  const events = [
    {
      type: 'run_requested',
      data: runRequest({
        agent,
        actor: 'steer:ana',
        source: { kind: 'remote', url: 'https://x:secret@github.com/Acme/shop.git' },
      }),
    },
    stage(1),
    ...turn(1, 1),
    { type: 'model_switched', data: { model: 'fallback', reason: 'outage' } },
    ...turn(2, 2),
    { type: 'side_started', data: { ...side, model: { ...model, id: 'reviewer' } } },
    ...turn(3, 4),
    { type: 'side_ended', data: { role: 'reviewer' } },
    { type: 'stage_ended', data: { stage: 1, ended: 'finished', exit_ok: true, checkpoint_id: 'c' } },
    { type: 'run_ended', data: { status: 'COMPLETED', failure_label: null, message: null } },
    { type: 'run_resumed', data: { ...order, actor: 'resume:github:bo' } },
    stage(2),
    turn(4, 0)[0],
    { type: 'model_failed', data: { ...lost, request: 4, cost_nanos: 8 } },
  ].map((body, minute) => ({ ...body, at: new Date(minute * 60_000).toISOString() }) as DatedEvent);

  expect(spendOf(events)).toEqual({
    ...{ run: runId(1), zombie: 'coder', repo: 'github.com/acme/shop', person: 'github:bo', outcome: null },
    charges: [
      { model: 'test-model', person: 'ana', minutes: [2], nanos: [1] },
      { model: 'fallback', person: 'ana', minutes: [5], nanos: [2] },
      { model: 'reviewer', person: 'ana', minutes: [8], nanos: [4] },
      { model: 'fallback', person: 'github:bo', estimated: true, minutes: [15], nanos: [8] },
    ],
  });
  expect(spendOf(events, { after: 1, through: 3 }).charges.flatMap(({ nanos }) => nanos)).toEqual([2, 4]);
  expect(spendOf(turnWithSubagents).charges).toMatchObject([
    { model: 'test-model', nanos: [1] },
    { model: 'small-model', nanos: [2] },
  ]);
});

test("each stored run's summary has its cost and its status, and a fork pays only for itself", () => {
  const folder = new URL('../../../../test/fixtures/format-1/exports/', import.meta.url);
  const costs = readdirSync(folder)
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => {
      const lines = readFileSync(new URL(name, folder), 'utf8').trim().split('\n');
      const events = lines.flatMap((line) => {
        const parsed = JSON.parse(line);
        return RunEvent.safeParse(parsed.event ?? parsed).data ?? [];
      });
      const [{ charges, outcome }, { money, lifecycle }] = [RunSpend.parse(spendOf(events)), fold(events)];
      expect([sum(charges.flatMap(({ nanos }) => nanos)), outcome?.status], name).toEqual([
        money.costNanos,
        lifecycle.ending?.status,
      ]);
      return money.costNanos;
    });
  expect(costs.filter(Boolean).length).toBeGreaterThan(5);
});

const NOON = minuteOf('2027-01-15T12:00:00Z');
const run = (
  number: number,
  status: 'COMPLETED' | 'FAILED' | null,
  charges: [number, number][],
  more = {},
): RunSpend => ({
  ...{ run: runId(number), zombie: 'coder', repo: null, person: 'ana' },
  outcome: status && { status, at: '2027-01-15T12:30:00.000Z' },
  charges: charges.map(([minute, dollars]) => ({
    model: 'm',
    person: 'ana',
    minutes: [NOON + minute],
    nanos: [toNanos(dollars)],
  })),
  ...more,
});

test('a report has what was spent in its period, and the whole cost of a completed run', () => {
  const runs = [
    run(1, 'COMPLETED', [
      [-1, 5],
      [0, 1],
    ]),
    run(2, 'COMPLETED', [[1, 2]]),
    run(3, 'FAILED', []),
    run(4, null, [
      [720, 3],
      [800, 100],
    ]),
    run(5, 'COMPLETED', [], { is_check: true }),
    run(6, null, [[-5, 7]]),
  ];
  expect(reportOf(runs, { since: NOON, until: NOON + 800 }, 'day')).toMatchObject({
    total: { dollars: 6, runs: 4, completed: 2, dollars_per_completed: 3 },
    median_completed_dollars: 4,
    rows: [
      { key: '2027-01-15', dollars: 3, runs: 3 },
      { key: '2027-01-16', dollars: 3, runs: 1, dollars_per_completed: null },
    ],
    outcomes: [
      { outcome: 'COMPLETED', runs: 2, dollars: 3 },
      { outcome: 'FAILED', runs: 1, dollars: 0 },
      { outcome: 'UNFINISHED', runs: 1, dollars: 3 },
    ],
  });
});

test('however it is grouped, the rows, the days and the outcomes each add up to the charges in the period', () => {
  const name = fc.constantFrom('a', 'b', '__proto__');
  const line = fc.record({ model: name, person: name, at: fc.array(fc.tuple(fc.nat(4000), fc.nat(1e10))) });
  const runs = fc.array(
    fc.record({ zombie: name, repo: fc.option(name), lines: fc.array(line, { maxLength: 3 }), isDone: fc.boolean() }),
  );
  fc.assert(
    fc.property(runs, fc.nat(2000), fc.constantFrom(...SpendGroup.options), (given, from, by) => {
      const all = given.map(({ lines, isDone, ...names }, number) => {
        const charges = lines.map(({ at, ...who }) => ({
          ...who,
          minutes: at.map(([minute]) => NOON + minute),
          nanos: at.map(([, nanos]) => nanos),
        }));
        return run(number, isDone ? 'COMPLETED' : null, [], { ...names, charges });
      });
      const due = given
        .flatMap(({ lines }) => lines.flatMap(({ at }) => at))
        .filter(([at]) => at >= from && at < from + 1500);
      const { total, rows, days, outcomes } = reportOf(all, { since: NOON + from, until: NOON + from + 1500 }, by);
      for (const parts of [[total], rows, days, outcomes]) {
        expect(sum(parts.map(({ dollars }) => toNanos(dollars)))).toBe(sum(due.map(([, nanos]) => nanos)));
      }
      expect(sum(outcomes.map(({ runs }) => runs))).toBe(total.runs);
    }),
    { seed: 3, numRuns: 200 },
  );
});
