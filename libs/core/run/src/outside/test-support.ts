import type { EventBody, Relayed, RunEvent } from '@zombie/log';
import { blob, model, runRequest } from '../test-support';

const TOOLS = JSON.stringify([{ name: 'Agent' }, { name: 'Bash' }]);

const asks = (request: number, relayed: Partial<Relayed>): EventBody => ({
  type: 'model_requested',
  data: {
    ...{ request, max_tokens: 1, input_bound: 1, worst_case_nanos: 1, request_hash: blob.blob, renderer: 1 },
    relayed: { api: 'messages', model: 'small-model', by: 'subagent', fields: [], items: ['{}'], ...relayed },
  },
});

/** A reply to a prompt of 1000 tokens for each of its number, and the start of its call. */
function answers(request: number, id: string, name: string, input: object): EventBody[] {
  const usage = { input_tokens: request * 1000, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 1 };
  const reply = { request, stop: 'tool_calls', provider_stop: '', usage, cost_nanos: 1, overrun_nanos: 0 } as const;
  return [
    { type: 'model_replied', data: { ...reply, blocks: [{ type: 'tool_call', id, name, input }] } },
    { type: 'tool_started', data: { call_id: id, name } },
  ];
}

const failure = { cause: 'transient', message: 'Overloaded', maybe_billed: false, estimated: false } as const;

/** An outside agent's turn, with a step each second. Two sub-agents overtake each other, and two calls never end. */
export const turnWithSubagents: RunEvent[] = (
  [
    { type: 'run_requested', data: runRequest({}, { agent: { name: 'claude-code' } }) },
    { type: 'run_claimed', data: { epoch: 1, stage: 1, worker: 'one' } },
    { type: 'stage_started', data: { stage: 1, actor: 'test', opening: 'Go.', fixed_tokens: 1 } },
    { type: 'agent_started', data: { turn: 1, session_id: 'one' } },
    asks(1, { by: 'agent', model: model.id, fields: [['tools', TOOLS]] }),
    ...answers(1, 'a', 'Agent', { description: 'Help' }),
    asks(2, { like: 1 }),
    asks(3, { like: 2 }),
    ...answers(3, 'b', 'Made up', { command: 'make two' }),
    ...answers(2, 'c', 'Bash', { command: 'make one' }),
    { type: 'tool_finished', data: { call_id: 'c', name: 'Bash', text: 'No rule', is_error: true } },
    asks(4, { like: 3, items: ['{}', '{"tool_use_id":"c"}'] }),
    { type: 'model_failed', data: { ...failure, request: 4, cost_nanos: 0 } },
    asks(5, { like: 4, items: [[0, 2]] }),
    { type: 'model_failed', data: { ...failure, request: 5, cost_nanos: 0 } },
    { type: 'agent_ended', data: { how: 'lost', exit_code: null, output: '' } },
  ] satisfies EventBody[]
).map((body, index) => ({ ...body, seq: index + 1, at: new Date(index * 1000).toISOString() }) as RunEvent);
