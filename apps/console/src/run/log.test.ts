import type { RunEvent } from '@zombie/log';
import { stateAt } from '@zombie/run';
import { expect, test } from 'vitest';
import { turnWithSubagents } from '../../../../libs/core/run/src/outside/test-support';
import stored from '../../../../test/fixtures/signed/repaired.jsonl?raw';
import { LogCollector, recordOf } from './log';
import { rowText } from './row-text';

const events: RunEvent[] = stored
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line))
  .map((line) => line.event ?? line)
  .filter(({ seq, type }) => seq && type);

function view(all: readonly RunEvent[]) {
  const log = new LogCollector();
  for (const event of all) log.add(event);
  return log.view();
}

test('each event of a stored run is in exactly one entry, and the charts end at its cost', () => {
  const { entries, points, state, underWay } = view(events);
  expect(entries.flatMap(({ start, end }) => (end ? [start, end] : [start]))).toEqual(events);
  expect(entries.map(rowText).map(({ label }) => label)).toContain('Repair 1 of 3 for test');
  expect([points.at(-1)?.spentNanos, underWay.size]).toEqual([state.money.costNanos, 0]);
});

test('an entry is under way until its end', () => {
  const started = events.findIndex(({ type }) => type === 'gate_started');
  expect(view(events.slice(0, started + 1)).underWay).toEqual(new Set([events[started]]));
  expect(view(events.slice(0, started + 2)).underWay.size).toBe(0);
});

test("events of a later release get a line, and any step's state is that of the known ones", () => {
  const unknown = { ...events[0], type: 'widget_tuned', data: { by: 2 } } as unknown as RunEvent;
  const padded = events.flatMap((event) => [event, ...Array<RunEvent>(9).fill(unknown)]);
  const log = view(padded.map((event, index) => ({ ...event, seq: index + 1 })));
  expect(rowText(log.entries[1]!)).toMatchObject({ label: 'Widget tuned', detail: '{"by":2}' });
  for (const { seq } of events) expect(log.stateAt(seq * 10)).toEqual(stateAt(events, seq));
});

test("calls that are open at once each get their own end, and a server's tool is named with its server", () => {
  const at = events.findIndex(({ type }) => type === 'model_replied');
  const reply = events[at]!;
  const like = (type: string, data: object) => ({ ...reply, type, data }) as RunEvent;
  const calls = [7, 8].map((issue) => ({
    type: 'tool_call',
    id: `c${issue}`,
    name: 'tracker__close',
    input: { issue },
  }));
  const { entries, underWay } = view([
    ...events.slice(0, at),
    like('model_replied', { ...reply.data, blocks: calls }),
    ...calls.map(({ id, name }) => like('tool_started', { call_id: id, name })),
    like('tool_finished', { call_id: 'c7', name: 'tracker__close', is_error: true, text: 'No.' }),
  ]);
  expect(entries.slice(-2).map((entry) => ({ ...rowText(entry), isOpen: underWay.has(entry.start) }))).toEqual([
    { label: 'tracker › close', detail: '{"issue":7}', verdict: 'Error', isOpen: false },
    { label: 'tracker › close', detail: '{"issue":8}', isOpen: true },
  ]);
});

test('a run that needs review names the gate that fails with the judge files as they were', () => {
  const at = events.findIndex(({ type }) => type === 'judges_found') + 1;
  const failed = events.find(({ type, data }) => type === 'gate_finished' && data.outcome === 'FAIL')!;
  const guardPass = { ...failed, data: { ...failed.data, purpose: 'guard' } } as RunEvent;
  const raised = { ...failed, type: 'guard_raised', data: { gate: 'test', text: 'Say why.' } } as RunEvent;
  expect(recordOf(view(events)).review).toBeNull();
  expect(recordOf(view(events.toSpliced(at, 0, guardPass, raised, guardPass))).review).toMatchObject({ gate: 'test' });
});

test("the context is an outside agent's own, and the spend is its sub-agents' too", () => {
  const log = view(turnWithSubagents);
  expect(log.points.map(({ tokens, spentNanos }) => [tokens, spentNanos])).toEqual([
    [1000, 1],
    [1000, 2],
    [1000, 3],
  ]);
  expect([recordOf(log).agent, recordOf(view(events)).agent]).toEqual(['claude-code', 'builtin']);
});
