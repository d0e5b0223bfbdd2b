import type { AgentApi } from '@zombie/contracts';
import { bodyOf, RelayedRequests } from '@zombie/transcript';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { model } from '../../../core/run/src/test-support';
import { bytesOf, DIALECTS, headersToPass, readRequest, RequestHistory, serveMcp, Unpriced } from './index';

const mask = (text: string) => text.replaceAll('hunter2', '[masked]');
const user = (content: unknown) => ({ role: 'user', content });
const ask = (messages: unknown[], more: object = {}) => ({ model: 'm', messages, max_tokens: 1000, ...more });

/** One run's gateway and log. `send` gives what would leave, and checks that the log rebuilds it. */
function gateway(api: AgentApi = 'messages', noCharge: string[] = []) {
  let history = new RequestHistory();
  const [logged, log] = [new RelayedRequests(), [] as Parameters<RelayedRequests['add']>[]];
  return {
    send(body: object | string, promptTokens?: number) {
      const raw = Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
      const request = readRequest(raw, history.all, { api, noCharge, mask });
      const { delta, inputBound } = history.compare(request, model);
      const [id, relayed] = [log.length + 1, JSON.parse(JSON.stringify({ api, model: 'm', by: 'agent', ...delta }))];
      log.push([id, relayed]);
      history.add(id, delta, () => request);
      if (promptTokens) history.answered(id, promptTokens);
      const sent = bytesOf(request, 500).toString();
      expect(bodyOf(logged.add(id, relayed), 500)).toBe(sent);
      return { request, sent, inputBound, stored: JSON.stringify(delta).length };
    },
    takeOver() {
      const add = (history = new RequestHistory()).restorer({ api, noCharge });
      for (const entry of log) add(...entry);
    },
  };
}

test('however conversations grow, fork, are edited and are spelt, what leaves is what came but for the limit', () => {
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('same', '\ud800', '"},{"', 'hunter2'));
  const move = fc.record({
    from: fc.nat(),
    cut: fc.tuple(fc.nat(6), fc.nat(2)),
    add: fc.array(text, { maxLength: 3 }),
    system: fc.constantFrom('a', 'b', undefined),
    indent: fc.constantFrom(0, 0, 0, 1),
    isTakenOver: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(move, { maxLength: 12 }), (moves) => {
      const [run, conversations] = [gateway(), [[] as unknown[]]];
      for (const { from, cut, add, system, indent, isTakenOver } of moves) {
        const messages = [...conversations[from % conversations.length]!.toSpliced(...cut), ...add.map(user)];
        conversations.push(messages);
        if (isTakenOver) run.takeOver();
        const body = { ...(system === 'a' && { system }), ...ask(messages), ...(system === 'b' && { system }) };
        expect(run.send(JSON.stringify(body, null, indent)).sent).toBe(
          mask(JSON.stringify({ ...body, max_tokens: 500 })),
        );
      }
    }),
    { seed: 1 },
  );
});

test('a request stores only what is new, through moving cache marks, many sub-agents and a takeover', () => {
  const run = gateway();
  const fixed = { system: 'S'.repeat(20_000) };
  const step = (conversation: string[], text: string) => {
    conversation.push(text.padEnd(1000, '.'));
    const blocks = conversation.map((text, at) => [
      { type: 'text', text, ...(at === conversation.length - 1 && { cache_control: { type: 'ephemeral' } }) },
    ]);
    return run.send(ask(blocks.map(user), fixed)).stored;
  };
  const [main, helpers] = [[] as string[], Array.from({ length: 10 }, (): string[] => [])];
  step(main, 'task');
  const sizes = Array.from({ length: 100 }, (_, at) => step(main, `main ${at}`));
  for (let at = 0; at < 300; at++) sizes.push(step(helpers[at % 10]!, `helper ${at}`));
  sizes.push(step(main, 'back'));
  run.takeOver();
  main[3] = 'cleared';
  sizes.push(step(main, 'again'));
  expect(Math.max(...sizes)).toBeLessThan(5000);
});

test("a prompt's bound is the last count and the new bytes, and all its bytes where that count may not hold", () => {
  const long = user('x'.repeat(100_000));
  const boundAfter = (next: object, first: object = ask([long])) => {
    const run = gateway();
    expect(run.send(first, 25_000).inputBound).toBeGreaterThan(100_000);
    return run.send(next).inputBound;
  };
  expect(boundAfter(ask([long, user('y'.repeat(1000))]))).toSatisfy(
    (bound: number) => bound > 26_000 && bound < 29_000,
  );
  expect(boundAfter(ask([long, long]))).toBeGreaterThan(125_000);
  expect(boundAfter(ask([long], { model: 'other' }))).toBeGreaterThan(100_000);
  const tools = { tools: [{ name: 'a', description: 'd'.repeat(50_000), defer_loading: true }] };
  expect(boundAfter(ask([long, user([{ type: 'tool_reference' }])], tools), ask([long], tools))).toBeGreaterThan(
    75_000,
  );
  const media = (media_type: string, size: number) =>
    user([{ type: 'image', source: { type: 'base64', media_type, data: 'A'.repeat(size) } }]);
  expect(boundAfter(ask([long, media('image/png', 10)]))).toBeGreaterThan(35_000);
  expect(boundAfter(ask([long, media('image/png', 1_000_000)]))).toBeLessThan(50_000);
  expect(boundAfter(ask([long, media('application/pdf', 10)]))).toBeGreaterThan(model.context_tokens);
});

const input = (...items: object[]) => ({ model: 'm', input: items });
const deep = JSON.parse(`${'['.repeat(200)}${']'.repeat(200)}`);

test.for<[AgentApi, object | string, string]>([
  ['messages', ask([], { tools: [{ type: 'code_execution_20250825' }] }), 'code_execution_20250825'],
  ['messages', ask([user([{ type: 'tool_addition', tool: { type: 'web_fetch_20250910' } }])]), 'web_fetch_20250910'],
  ['messages', ask([user([{ type: 'image', source: { type: 'url', url: 'x' } }])]), '"url"'],
  ['messages', ask([user([{ type: ['text'] }])]), '["text"]'],
  ['messages', ask([], { cache_control: { type: 'ephemeral', ttl: '24h' } }), '24h'],
  ['messages', ask([], { context_management: { edits: [{ type: 'compact_20260112' }] } }), 'compact_20260112'],
  ['messages', ask([], { mcp_servers: [] }), 'mcp_servers'],
  ['messages', ask([], { inference_geo: 'us' }), 'inference_geo'],
  ['messages', ask([], { max_tokens: -1 }), 'limit'],
  ['messages', ask([user([{ type: 'tool_use', input: deep }])]), 'nested'],
  ['messages', '{"model":', 'not a JSON object'],
  ['responses', { ...input(), previous_response_id: 'a' }, 'previous_response_id'],
  ['responses', { ...input(), reasoning: { mode: 'pro' } }, '"pro"'],
  ['responses', { ...input(), tools: [{ type: 'tool_search' }] }, 'tool_search'],
  ['responses', input({ id: 'msg_1' }), 'neither a type nor a role'],
  ['responses', input({ type: 'additional_tools', tools: [{ type: 'namespace', tools: [{ type: 'mcp' }] }] }), '"mcp"'],
  ['responses', input(user([{ type: 'input_image', image_url: 'https://a.test/b.png' }])), 'by its URL'],
])('%s refuses %j by name', ([api, body, name]) => {
  const refusal = expect(() => gateway(api).send(body));
  refusal.toThrow(Unpriced);
  refusal.toThrow(name);
});

test("what a model wrote is not taken for a setting, a repeated key counts once, and a profile's names pass", () => {
  const run = gateway('messages', ['diagnostics', 'novel']);
  const call = {
    role: 'assistant',
    content: [{ type: 'tool_use', input: { type: 'web_search', ttl: '1h', speed: 9 } }],
  };
  expect(run.send(ask([call, user([{ type: 'novel' }])], { diagnostics: {} })).request.items[0]).toMatchObject({
    asksForAnHour: false,
  });
  expect(run.send('{"speed":"fast","model":"dear","messages":[],"model":"m","speed":"standard"}').sent).not.toMatch(
    /dear|fast/,
  );
  const given = {
    'anthropic-beta': 'effort-2025-11-24, fast-mode-2026-02-01,novel-2027-01-01',
    'x-api-key': 'a',
    'anthropic-workspace-id': 'b',
    'x-app': 'cli',
  };
  expect(headersToPass(given, DIALECTS.messages, ['novel']).headers).toEqual({
    'x-app': 'cli',
    'anthropic-beta': 'effort-2025-11-24,novel-2027-01-01',
  });
});

test('the MCP endpoint answers what it does not know with an error, and a notification with nothing', async () => {
  const send = (body: string) =>
    serveMcp(Buffer.from(body), { definitions: [], call: () => Promise.reject(new Error('Not called.')) });
  expect(await send('{"id":1,"method":"resources/list"}')).toMatchObject({ id: 1, error: { code: -32601 } });
  expect(await send('[')).toMatchObject({ error: { code: -32600 } });
  expect(await send('{"method":"tools/call","params":{"name":"finish"}}')).toBeUndefined();
});
