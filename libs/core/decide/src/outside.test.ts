import { nextStep } from './index';
import type { EventBody, EventData, Relayed } from '@zombie/log';
import { evolve, fold, lostRequestsStep } from '@zombie/run';
import { expect, test } from 'vitest';
import { base, blob, model, runRequest } from '../../run/src/test-support';
import { driverOf, finishProblem, reasonToClose, replyRoom } from '@zombie/agents';

const at = '2027-01-15T12:00:00Z';
const usage = { input_tokens: 1, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 1 };
const DONE = { outcome: 'done', summary: 'All done.' } as const;

/** A run in its first turn, and what the gateway would record of it. */
function turn() {
  const request = runRequest({}, { agent: { name: 'claude-code' }, budget: { daily_dollars: 0.5 } });
  const plan = { setup: null, env: {}, memory_bytes: 1, gates: [] };
  const start: EventBody[] = [
    { type: 'run_requested', data: request },
    { type: 'repo_inspected', data: { base, plan, agents_md: null } },
    { type: 'stage_started', data: { stage: 1, actor: 'test', opening: 'Go.', fixed_tokens: 1 } },
    { type: 'agent_started', data: { turn: 1, session_id: 'one' } },
  ];
  const run = {
    state: fold(start.map((event) => ({ ...event, at }))),
    add: (...events: EventBody[]) =>
      void (run.state = events.reduce((state, event) => evolve(state, { ...event, at }), run.state)),
    ask(by: Relayed['by'] = 'agent') {
      const request = run.state.money.requests + 1;
      const bounds = { max_tokens: 1, input_bound: 1, worst_case_nanos: 1, request_hash: blob.blob, renderer: 1 };
      run.add({
        type: 'model_requested',
        data: { ...bounds, request, relayed: { api: 'messages', model: model.id, by, fields: [], items: [] } },
      });
      return request;
    },
    reply(
      by: Relayed['by'],
      name?: string,
      stop: EventData<'model_replied'>['stop'] = name ? 'tool_calls' : 'finished',
    ) {
      const request = run.ask(by);
      const blocks = [
        name
          ? ({ type: 'tool_call', id: `${request}`, name, input: {} } as const)
          : ({ type: 'text', text: 'Words.' } as const),
      ];
      run.add({
        type: 'model_replied',
        data: { request, blocks, stop, provider_stop: '', usage, cost_nanos: 1, overrun_nanos: 0 },
      });
      return `${request}`;
    },
    call: (by: Relayed['by']) =>
      run.add({
        type: 'tool_finished',
        data: { call_id: run.reply(by, 'Read'), name: 'Read', text: 'Same.', is_error: false },
      }),
    finish(input: object = DONE) {
      run.reply('agent', 'mcp__zombie__finish');
      run.add({ type: 'call_received', data: { call_id: 'f', name: 'finish', input: JSON.stringify(input) } });
      run.add({ type: 'tool_finished', data: { call_id: 'f', name: 'finish', text: 'Recorded.', is_error: false } });
    },
    fail: (request: number, failure: Partial<EventData<'model_failed'>>) =>
      run.add({
        type: 'model_failed',
        data: {
          request,
          cause: 'transient',
          message: 'No.',
          maybe_billed: false,
          cost_nanos: 0,
          estimated: false,
          ...failure,
        },
      }),
    /** Gives `done`, the failure's label, or `again`. */
    end(how: EventData<'agent_ended'>['how'], exit_code: number | null = how === 'exited' ? 0 : null) {
      run.add({ type: 'agent_ended', data: { how, exit_code, output: '' } });
      const driver = driverOf(run.state);
      return driver.failure(run.state)?.failure_label ?? (driver.next(run.state) === 'done' ? 'done' : 'again');
    },
  };
  return run;
}
type Turn = ReturnType<typeof turn>;
const refused = (by: Relayed['by']): EventBody => ({ type: 'request_refused', data: { message: 'Unpriced.', by } });

test.for<[string, (run: Turn) => unknown, Parameters<Turn['end']>, string]>([
  ['an answer', (run) => run.reply('agent'), ['exited', 1], 'done'],
  ['an answer and a late sub-agent', (run) => [run.reply('agent'), run.reply('subagent', 'Read')], ['exited'], 'done'],
  ['an answer and a refused side call', (run) => [run.reply('agent'), run.add(refused('aside'))], ['exited'], 'done'],
  ['words and then a refusal', (run) => [run.reply('agent'), run.add(refused('agent'))], ['exited'], 'agent_failed'],
  ['words and then a kill', (run) => run.reply('agent'), ['exited', 137], 'again'],
  ['words and then a stop', (run) => run.reply('agent'), ['stopped', 0], 'again'],
  ["only a sub-agent's answer", (run) => [run.reply('agent', 'Agent'), run.reply('subagent')], ['exited'], 'again'],
  ['finish and then a stop', (run) => run.finish(), ['stopped'], 'done'],
  ['finish and then more work', (run) => [run.finish(), run.call('agent')], ['stopped'], 'again'],
  ['finish and then a lost gate-runner', (run) => run.finish(), ['lost'], 'again'],
  ['no request', () => {}, ['exited'], 'agent_failed'],
  [
    'no request while the executor was away',
    (run) => run.add({ type: 'run_claimed', data: { epoch: 2, stage: 1, worker: 'b' } }),
    ['exited', 1],
    'again',
  ],
])('a turn with %s', ([, act, ending, expected]) => {
  const run = turn();
  act(run);
  expect(run.end(...ending)).toBe(expected);
});

test('an agent that is blocked stays so through a last call, and a sub-agent cannot finish for it', () => {
  const run = turn();
  run.reply('subagent', 'mcp__zombie__finish');
  expect(finishProblem(run.state, DONE)).toContain('main agent');
  run.finish({ outcome: 'blocked', summary: 'Which way?' });
  run.call('agent');
  run.reply('agent');
  expect(run.end('exited')).toBe('done');
  expect(run.state.conversation).toMatchObject({ finish: { outcome: 'blocked' }, answer: 'Which way?' });
});

test('requests that fail together are one failure, and those that fail one after another end the run', () => {
  const run = turn();
  for (let count = 0; count < 10; count++) run.ask('subagent');
  const lost = lostRequestsStep(run.state);
  run.add(...(lost?.kind === 'record' ? lost.events : []));
  for (const request of [run.ask(), run.ask(), run.ask()]) run.fail(request, { trouble: 'rate_limit' });
  expect(reasonToClose(run.state, true)).toBeUndefined();

  for (let count = 0; count < 7; count++) run.fail(run.ask(), { cause: 'overflow' });
  expect(reasonToClose(run.state, true)).toContain('keeps failing');
  expect(run.end('stopped')).toMatch(/^(agent_failed|model_error)$/);
});

test('sub-agents that make the same call are not stuck, and an agent that does is', () => {
  const run = turn();
  for (let count = 0; count < 8; count++) run.call('subagent');
  expect(reasonToClose(run.state, true)).toBeUndefined();
  for (let count = 0; count < 4; count++) run.call('agent');
  expect(reasonToClose(run.state, true)).toContain('repeating');
});

test('a reply that was cut off has more room on its next try', () => {
  const run = turn();
  expect(replyRoom(run.state)).toBeLessThan(model.max_output_tokens);
  run.reply('agent', undefined, 'truncated');
  expect(replyRoom(run.state)).toBe(model.max_output_tokens);
});

test('a cancel that finds a program running has it stopped and saved first', () => {
  const run = turn();
  run.add({ type: 'stop_requested', data: { reason: 'cancel', actor: 'ana' } });
  expect(nextStep(run.state, driverOf(run.state))).toEqual({ kind: 'run_agent' });
});
