import type { EventBody } from '@zombie/log';
import { expect, test } from 'vitest';
import { turnWithSubagents } from '../../../libs/core/run/src/outside/test-support';
import { runRequest } from '../../../libs/core/run/src/test-support';
import { Spans } from './spans';

const claim: EventBody = { type: 'run_claimed', data: { epoch: 1, stage: 1, worker: 'one' } };
const awaited: EventBody = { type: 'allowance_awaited', data: {} };

const cancelledInAGate: EventBody[] = [
  { type: 'run_requested', data: runRequest() },
  claim,
  { type: 'stage_started', data: { stage: 1, actor: 'test', opening: 'Go', fixed_tokens: 1 } },
  ...[awaited, claim, awaited],
  { type: 'allowance_held', data: { nanos: 1 } },
  { type: 'gate_started', data: { gate: 'test', command: 'make test', purpose: 'gate' } },
  { type: 'stop_requested', data: { reason: 'cancel', actor: 'ana' } },
  { type: 'stage_ended', data: { stage: 1, ended: 'cancelled', exit_ok: false, checkpoint_id: 'one' } },
  { type: 'run_ended', data: { status: 'CANCELLED', failure_label: null, message: null } },
];

test('every span that could be a parent ends once, also when its step never finishes', () => {
  const spans = new Spans();
  const parents = cancelledInAGate.map((event, second) => {
    spans.add(event, new Date(second * 1000).toISOString());
    return spans.current;
  });
  const ended = spans.take();
  expect(ended.map(({ name, error, began, ended }) => [name, error, Date.parse(ended) - Date.parse(began)])).toEqual([
    ['wait in line', undefined, 1000],
    ['wait for budget', undefined, 3000],
    ['gate test', 'interrupted', 2000],
    ['invoke_agent coder', undefined, 7000],
    ['run coder', undefined, 10_000],
  ]);
  expect(new Set(parents)).toEqual(new Set([...ended.map(({ key }) => key), undefined]));
});

test('calls that run at once have spans side by side', () => {
  const spans = new Spans();
  const blocks = ['a', 'b'].map((id) => ({ type: 'tool_call', id, name: 'read_file', input: { path: id } }));
  const usage = { input_tokens: 1, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 1 };
  const events = [
    ...cancelledInAGate.slice(0, 3),
    { type: 'model_requested', data: { request: 1, max_tokens: 1, worst_case_nanos: 1 } },
    { type: 'model_replied', data: { request: 1, blocks, stop: 'tool_calls', usage, cost_nanos: 1 } },
    ...blocks.map(({ id, name }) => ({ type: 'tool_started', data: { call_id: id, name } })),
    ...blocks.map(({ id, name }) => ({
      type: 'tool_finished',
      data: { call_id: id, name, text: '', is_error: false },
    })),
  ] as EventBody[];
  for (const event of events) spans.add(event, new Date(0).toISOString());
  const tools = spans.take().filter(({ part }) => part === 'tool');
  expect(tools.map(({ key, parent, attributes }) => [key, parent, attributes['gen_ai.tool.call.id']])).toEqual([
    ['tool-6', 'stage-3', 'a'],
    ['tool-7', 'stage-3', 'b'],
  ]);
});

function spansOf(events: readonly EventBody[]) {
  const spans = new Spans();
  events.forEach((event, second) => spans.add(event, new Date(second * 1000).toISOString()));
  const second = (time: string) => Date.parse(time) / 1000;
  return spans
    .take()
    .map(({ name, parent, began, ended, error }) => [name, parent, second(began), second(ended), error]);
}

test("an outside agent's requests and calls lie side by side in its turn, each with its own end", () => {
  expect(spansOf(turnWithSubagents).slice(1)).toEqual([
    ['chat test-model', 'turn-4', 4, 5, undefined],
    ['chat small-model', 'turn-4', 8, 9, undefined],
    ['chat small-model', 'turn-4', 7, 11, undefined],
    ['execute_tool Bash', 'turn-4', 12, 13, 'tool_error'],
    ['chat small-model', 'turn-4', 14, 15, 'transient'],
    ['chat small-model', 'turn-4', 16, 17, 'transient'],
    ['execute_tool unknown', 'turn-4', 10, 18, 'interrupted'],
    ['execute_tool Agent', 'turn-4', 6, 18, 'interrupted'],
    ['invoke_agent claude-code', 'stage-3', 3, 18, 'lost'],
  ]);
});

test("a wait for money ends no call of an outside agent's, and a wait for approval outlasts its turn", () => {
  const approval = { id: 'one', call_id: 'call-2', tool: 'memory_store', input: {}, timeout_ms: 1000 };
  const events: EventBody[] = [
    ...turnWithSubagents.slice(0, 6),
    awaited,
    turnWithSubagents[6]!,
    { type: 'allowance_held', data: { nanos: 1 } },
    { type: 'call_received', data: { call_id: 'call-2', name: 'memory_store', input: '{}' } },
    { type: 'approval_requested', data: approval },
    { type: 'tool_finished', data: { call_id: 'a', name: 'Agent', text: '', is_error: false } },
    { type: 'agent_ended', data: { how: 'stopped', exit_code: 1, output: '' } },
  ];
  expect(spansOf(events).slice(2)).toEqual([
    ['wait for budget', 'turn-4', 6, 8, undefined],
    ['execute_tool Agent', 'turn-4', 7, 11, undefined],
    ['invoke_agent claude-code', 'stage-3', 3, 12, undefined],
  ]);
});
