import { describe, expect, onTestFinished, test } from 'vitest';
import { call, say, startScriptedModel, type Script } from './index';

/* eslint-disable @typescript-eslint/no-explicit-any -- these tests bend requests out of shape */

async function start(script: Script = () => say('Hi')) {
  const model = await startScriptedModel({ script });
  onTestFinished(() => model.close());
  async function post(path: string, body: object, headers: object): Promise<any> {
    const options = { method: 'POST', headers: { ...headers }, body: JSON.stringify(body) };
    return (await fetch(model.url + path, options)).json();
  }
  const anthropic = { 'x-api-key': model.apiKey, 'anthropic-version': '2023-06-01' };
  return {
    model,
    messages: (body: object, beta = '', more = {}, path = '') =>
      post(`/v1/messages${path}?beta=true`, body, { ...anthropic, 'anthropic-beta': beta, ...more }),
    responses: (body: object) => post('/v1/responses', body, { authorization: `Bearer ${model.apiKey}` }),
  };
}

describe('the Messages API', () => {
  const tool = (name: string, more = {}) => ({ name, input_schema: { type: 'object' }, ...more });
  const task = { role: 'user', content: 'Fix the build' };
  const opening = { model: 'claude-sonnet-5-6', max_tokens: 100, tools: [tool('shell')], messages: [task] };
  const told = (content: unknown, more = {}) => ({ messages: [task, { role: 'system', content, ...more }] });
  const addition = { type: 'tool_addition', tool: { type: 'tool_definition', definition: tool('find') } };
  const edits = { context_management: { edits: [{ type: 'clear_thinking_20251015', keep: 'all' }] } };
  const drops = { thinking: { type: 'adaptive', block_binding: { prefix_mismatch_behavior: 'drop_block' } } };

  test.each([
    ['per-turn-control', told('Be brief.')],
    ['mid-conversation-output-config', told([], { output_config: { effort: 'low' } })],
    ['inline-tools', told([addition])],
    ['advanced-tool-use', { tools: [tool('find', { defer_loading: true })] }],
    ['context-management', edits],
    ['thinking-display-updates', { thinking: { type: 'adaptive', display: 'updates' } }],
    ['thinking-binding-controls', drops],
  ])('takes a feature of %s only with that beta', async (beta, feature) => {
    const { messages } = await start();
    expect((await messages({ ...opening, ...feature }, 'effort-2025-11-24')).error.message).toContain(beta);
    expect(await messages({ ...opening, ...feature }, `a, ${beta}-2026-07-01`)).toMatchObject({ type: 'message' });
  });

  test('a system message is part of the system prompt, and may change the tools', async () => {
    const { model, messages } = await start();
    const removal = { type: 'tool_removal', tool: { type: 'tool_reference', name: 'shell' } };
    await messages({ ...opening, ...told([{ type: 'text', text: 'Be brief.' }, addition, removal]) }, 'inline-tools');
    expect(model.exchanges).toMatchObject([
      {
        turn: { system: 'Be brief.', tools: ['find'], latest: 'Fix the build' },
        headers: { 'anthropic-beta': 'inline-tools' },
      },
    ]);
  });

  test('answers without a stream, counts tokens and checks x-api-key', async () => {
    const { model, messages } = await start(() => ({ ...call('shell', { command: 'ls' }), text: 'Looking.' }));
    expect(await messages(opening)).toMatchObject({
      content: [{ type: 'thinking' }, { text: 'Looking.' }, { name: 'shell', input: { command: 'ls' } }],
      stop_reason: 'tool_use',
      usage: model.exchanges[0]!.usage,
    });
    expect(await messages({ ...opening, max_tokens: undefined }, '', {}, '/count_tokens')).toEqual({
      input_tokens: model.exchanges[0]!.turn.promptTokens,
    });
    expect((await messages(opening, '', { 'x-api-key': 'wrong' })).error.type).toBe('authentication_error');
  });

  test.each([
    ['a deferred tool that is added', { tools: [tool('shell'), tool('find', { defer_loading: true })] }, task, true],
    ['a billing note', { system: 'x-anthropic-billing-header: cc_version=2;' }, task, true],
    [
      'a summary',
      edits,
      { role: 'user', content: 'This session is being continued from a previous conversation' },
      true,
    ],
    ['another task, where stale blocks are dropped', drops, { role: 'user', content: 'Other' }, true],
    ['another task', edits, { role: 'user', content: 'Other' }, false],
  ])('thinking after %s', async (_, change, first, holds) => {
    const { messages } = await start();
    const { role, content } = await messages(opening);
    const betas = 'advanced-tool-use,context-management,thinking-binding-controls';
    const reply = await messages({ ...opening, ...change, messages: [first, { role, content }, task] }, betas);
    expect(reply.error?.message).toEqual(holds ? undefined : expect.stringContaining('different conversation'));
  });
});

describe('the Responses API', () => {
  const message = (role: string, text: string) => ({ type: 'message', role, content: [{ type: 'input_text', text }] });
  const sleep = { type: 'function', name: 'sleep', strict: false, parameters: { type: 'object', properties: {} } };
  const tools = [
    { type: 'namespace', name: 'functions', tools: [{ type: 'custom', name: 'exec' }] },
    { type: 'namespace', name: 'clock', tools: [sleep] },
  ];
  const input = [
    { type: 'additional_tools', role: 'developer', tools },
    ...[message('developer', 'Be brief.'), message('user', 'In /repo'), message('user', 'Fix the build')],
  ];
  const request = (...more: object[]) => ({ model: 'gpt-6.2-sol', store: false, input: [...input, ...more] });

  test('calls custom tools and tools in namespaces, with no stream and no output limit', async () => {
    const calls = [{ name: 'exec', input: 'text("a")' }, { name: 'clock.sleep' }];
    const { model, responses } = await start(() => ({ calls }));
    const { output } = await responses(request());
    expect(output.slice(1)).toMatchObject([
      { type: 'custom_tool_call', name: 'exec', input: 'text("a")' },
      { type: 'function_call', namespace: 'clock', name: 'sleep', arguments: '{}' },
    ]);
    const results = output
      .slice(1)
      .map(({ type, call_id }: any) => ({ type: `${type}_output`, call_id, output: 'ok' }));
    await responses(request(...output, ...results, message('developer', 'Be kind.')));
    expect(model.exchanges[1]?.turn).toMatchObject({
      step: 1,
      system: 'Be brief.\nBe kind.',
      tools: ['exec', 'clock.sleep'],
      opening: 'In /repo\nFix the build',
      latest: 'ok\nok',
    });
  });

  test('takes the start of a broken reply from Codex alone', async () => {
    const { model, responses } = await start();
    const broken = request((await responses(request())).output[0]);
    expect((await responses(broken)).error.message).toContain('required following item');
    await responses({ ...broken, client_metadata: {} });
    expect(model.exchanges.map(({ turn }) => turn.step)).toEqual([0, 0]);
  });
});
