import type { ReplyBlock } from '@zombie/contracts';
import type { EventBody } from '@zombie/log';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fold, fundedRequest, isRepeating, lostRequestsStep } from './index';
import { blob, runRequest } from './test-support';

const at = '2027-01-15T00:00:00.000Z';
const usage = { input_tokens: 1, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 1 };

const stateAfter = (...events: EventBody[]) =>
  fold(
    [
      { type: 'run_requested', data: runRequest({}, { allow: ['a.test'] }) } as const,
      { type: 'stage_started', data: { stage: 1, actor: 'test', opening: 'Go.', fixed_tokens: 1 } } as const,
      ...events,
    ].map((event) => ({ ...event, at })),
  );
const requested = (request: number, worst_case_nanos = 0): EventBody => ({
  type: 'model_requested',
  data: { request, max_tokens: 1, input_bound: 1, worst_case_nanos, request_hash: blob.blob, renderer: 2 },
});
const replied = (request: number, blocks: ReplyBlock[], cost_nanos = 0): EventBody => ({
  type: 'model_replied',
  data: { request, blocks, stop: 'tool_calls', provider_stop: '', usage, cost_nanos, overrun_nanos: 0 },
});
const call = (id: string, name: string, input: object): ReplyBlock => ({ type: 'tool_call', id, name, input });
const post = (id: string) => call(id, 'http_request', { method: 'POST', url: `https://a.test/${id}` });
const started = (call_id: string): EventBody => ({ type: 'tool_started', data: { call_id, name: 'http_request' } });
const finished = (call_id: string, text: string, is_error = false): EventBody => ({
  type: 'tool_finished',
  data: { call_id, name: 'http_request', text, is_error, output: { text: `all of ${text}` } },
});

test('calls that run at once may finish in any order', () => {
  const ids = ['a', 'b', 'c', 'd'];
  fc.assert(
    fc.property(fc.shuffledSubarray(ids, { minLength: 4 }), (order) => {
      const { calls, transcript } = stateAfter(
        ...[requested(1), replied(1, ids.map(post)), ...ids.map(started)],
        ...order.map((id) => finished(id, id)),
      );
      expect(transcript.messages.at(-1)!.blocks).toEqual(
        ids.map((id) => ({ type: 'tool_result', call_id: id, content: [{ type: 'text', text: id }], is_error: false })),
      );
      expect(calls.effects.map(({ line }) => line)).toEqual(
        ids.map((id, index) => `${index + 1}. http_request POST https://a.test/${id} -> "${id}"`),
      );
      expect(calls.outputs).toContainEqual({ call: 3, payload: { text: 'all of c' } });
      expect(calls).toMatchObject({ open: [], closed: 4 });
    }),
    { seed: 1, numRuns: 24 },
  );
});

test('calls that share an id are answered in order', () => {
  const calls = [post('same'), call('same', 'read_file', { path: 'a' })];
  const state = stateAfter(requested(1), replied(1, calls), started('same'), finished('same', 'posted'));
  expect(state.calls.open).toMatchObject([{ name: 'read_file', number: 2, progress: 'waiting' }]);
});

test('each open request keeps its share of the allowance, and is charged by its id', () => {
  const size = { inputBound: 100, wanted: 1000, least: 1000 };
  const held: EventBody = { type: 'allowance_held', data: { nanos: 25_000_000 } };
  const [one, two] = [requested(1, 10_000_000), requested(2, 11_000_000)];
  expect(fundedRequest(stateAfter(held, one), size).kind).toBe('call_model');
  expect(fundedRequest(stateAfter(held, one, two), size).kind).toBe('settle');

  const state = stateAfter(held, one, two, requested(3, 5), replied(2, [], 7));
  expect(state.money.unsettled).toEqual([{ request: 1, at, nanos: 7 }]);
  expect(lostRequestsStep(state)).toMatchObject({
    events: [{ data: { request: 1, cost_nanos: 10_000_000 } }, { data: { request: 3, cost_nanos: 5 } }],
  });
});

test('an outside effect is done, not sent or unknown, also in a log that names no abandoned call', () => {
  const calls = [
    ...['done', 'refused', 'unanswered'].map(post),
    call('read', 'http_request', { url: 'https://a.test' }),
    call('command', 'shell', { command: 'curl a.test' }),
    ...['cut', 'waiting'].map(post),
  ];
  const { effects } = stateAfter(
    ...[requested(1), replied(1, calls), ...['done', 'refused', 'unanswered', 'read', 'command', 'cut'].map(started)],
    finished('done', 'HTTP 500', true),
    finished('refused', 'Not sent: no connection to a.test.', true),
    finished('unanswered', 'The outcome of this request is unknown: it may have been carried out.', true),
    finished('read', 'HTTP 200'),
    finished('command', 'Exit code: 0'),
    { type: 'stage_ended', data: { stage: 1, ended: 'cancelled', exit_ok: false, checkpoint_id: 'c' } },
  ).calls;
  expect(effects.map(({ number, kind, outcome }) => [number, kind, outcome])).toEqual([
    [1, 'certain', 'done'],
    [2, 'certain', 'not_sent'],
    [3, 'certain', 'unknown'],
    [5, 'possible', 'done'],
    [6, 'certain', 'unknown'],
    [7, 'certain', 'not_sent'],
  ]);
});

test('the call after an abandoned one has a number of its own', () => {
  const abandoned = [{ call_id: 'a', name: 'http_request', outcome: 'unknown' as const }];
  const state = stateAfter(
    ...[requested(1), replied(1, [post('a')]), started('a')],
    { type: 'stage_ended', data: { stage: 1, ended: 'cancelled', exit_ok: false, checkpoint_id: 'c', abandoned } },
    { type: 'stage_started', data: { stage: 2, actor: 'test', opening: 'Go on.', fixed_tokens: 1 } },
    ...[requested(2), replied(2, [post('b')])],
  );
  expect(state.calls.open).toMatchObject([{ id: 'b', number: 2 }]);
});

test('a message is unread until the model has replied to it', () => {
  const events: EventBody[] = [
    { type: 'steer_received', data: { position: 1, id: 'm', actor: 'ana', text: 'Stop.' } },
    { type: 'notice_added', data: { reason: 'steer', text: 'From ana: Stop.' } },
    requested(1),
  ];
  expect(stateAfter(...events).inbox).toMatchObject({ steers: [{ text: 'Stop.' }], answeredSteers: 0 });
  expect(stateAfter(...events, replied(1, [])).inbox.answeredSteers).toBe(1);
});

test.each([
  ['read_file', 'path', 'errors'],
  ['memory_recall', 'no_such_field', 'errors'],
  // An agent may well ask which of many things it has seen before.
  ['memory_recall', 'key', undefined],
  ['read_output', 'id', undefined],
])('twelve misses of %s with another %s each are a repetition of: %s', (name, field, repeated) => {
  const ids = Array.from({ length: 12 }, (_, index) => `c${index}`);
  const calls = ids.map((id) => call(id, name, { [field]: id }));
  const state = stateAfter(requested(1), replied(1, calls), ...ids.map((id) => finished(id, 'Not there.', true)));
  expect(isRepeating(state.calls.repeats)).toBe(repeated);
});
