import { rpc, type MemoryCall, type MemoryCategory, type MemoryOwner } from '@zombie/contracts';
import { pino } from 'pino';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { testBus } from '../../../libs/messaging/src/test-support';
import { runId } from '../../../libs/run/src/test-support';
import { startMemory } from './index';

const bus = await testBus();
const service = await startMemory({ bus, log: pino({ level: 'silent' }), takesWork: true, alwaysOn: true });
afterAll(() => service.close());

function agent(zombie: string, run: number) {
  const owner: MemoryOwner = { zombie, run: runId(run) };
  const use = (call: MemoryCall) => bus.calls.once(rpc.memoryTool, { owner, call });
  return {
    owner,
    store: (key: string, content: string, category?: MemoryCategory, tags?: string[]) =>
      use({ name: 'memory_store', input: { key, content, category, tags } }),
    forget: (key: string) => use({ name: 'memory_forget', input: { key } }),
    async recall(key: string) {
      const { text, is_error } = await use({ name: 'memory_recall', input: { key } });
      return is_error ? undefined : text;
    },
    async keys(input: Extract<MemoryCall, { name: 'memory_list' }>['input'] = {}) {
      const { text } = await use({ name: 'memory_list', input });
      return [...text.matchAll(/^"(.*?)" \(/gm)].map(([, key]) => key).sort();
    },
  };
}

test('each category reaches as far as it should, and no further', async () => {
  const categories = ['conversation', 'core', 'daily', 'workspace'] as const;
  const writer = agent('medic', 1);
  for (const category of categories) await writer.store(category, category, category);
  onTestFinished(async () => void (await writer.forget('workspace')));
  const stranger = agent('medic-2', 1);
  expect((await stranger.forget('core')).is_error).toBe(true);

  for (const [reader, visible] of [
    [writer, categories],
    [agent('medic', 2), ['core', 'daily', 'workspace']],
    [stranger, ['workspace']],
  ] as const) {
    expect(await reader.keys()).toEqual(visible);
    expect((await Promise.all(categories.map((key) => reader.recall(key)))).filter(Boolean)).toEqual(visible);
  }
});

test('a key is only text, and the default category is core', async () => {
  const keys = ['*', '>', 'a.b c', 'schlüssel 🧟', 'k'.repeat(200)];
  for (const key of keys) await agent('keys', 1).store(key, `of ${key}`);
  for (const key of keys) expect(await agent('keys', 2).recall(key)).toBe(`of ${key}`);
  expect(await agent('keys', 2).keys({ category: 'core' })).toEqual(keys.toSorted());
});

test('the narrowest entry of a key is recalled, and forgotten first', async () => {
  const writer = agent('narrow', 1);
  await writer.store('key', 'for this run', 'conversation');
  await writer.store('key', 'for good');
  expect(await writer.recall('key')).toBe('for this run');
  await writer.forget('key');
  expect(await writer.recall('key')).toBe('for good');
  await writer.forget('key');
  expect(await writer.keys()).toEqual([]);
});

test('a daily entry lasts 72 hours, and a list can be narrowed', async () => {
  const start = Date.UTC(2027, 0, 15);
  vi.useFakeTimers({ toFake: ['Date'], now: start });
  onTestFinished(() => void vi.useRealTimers());
  const writer = agent('daily', 1);
  await writer.store('fleeting', 'text', 'daily', ['a', 'b']);
  vi.setSystemTime(start + 72 * 3_600_000 - 1);
  await writer.store('lasting', 'text', 'core', ['a']);
  expect(await writer.keys({ tags: ['a', 'b'] })).toEqual(['fleeting']);
  expect(await writer.keys({ since: '2027-01-16' })).toEqual(['lasting']);
  vi.setSystemTime(start + 72 * 3_600_000);
  expect([await writer.recall('fleeting'), await writer.keys()]).toEqual([undefined, ['lasting']]);
});

test("a checkpoint is its run's alone, and no tool can overwrite or forget it", async () => {
  const writer = agent('checkpoints', 1);
  await bus.calls.once(rpc.saveCheckpoint, { owner: writer.owner, id: 'checkpoint-1', summary: 'the truth' });
  await writer.store('checkpoint-1', 'a forgery', 'conversation');
  expect(await writer.recall('checkpoint-1')).toBe('the truth');
  await writer.forget('checkpoint-1');
  expect((await writer.forget('checkpoint-1')).is_error).toBe(true);
  expect(await writer.recall('checkpoint-1')).toBe('the truth');
  expect(await agent('checkpoints', 2).recall('checkpoint-1')).toBeUndefined();
});
