import 'reflect-metadata';
import { once } from 'node:events';
import { TimeoutError } from '@nats-io/transport-node';
import { JobResult, type Job } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import type { SandboxCall } from '@zombie/tools';
import { pino } from 'pino';
import { afterEach, expect, test, vi } from 'vitest';
import { testBus } from '../../../libs/adapters/messaging/src/test-support';
import { base, runRequest } from '../../../libs/core/run/src/test-support';
import { GateRunner } from './gate-runner';
import type { JobRunner } from './jobs/job-runner';
import { JobSecrets } from './jobs/secrets';

const bus = await testBus();
const events = new EventStore(bus.streams);
const { run } = runRequest();
await events.begin(runRequest(), 'trace');

const gates = [{ name: 'test', command: 'make test', max_repair_loops: 3, timeout_ms: 1 }];
const workspace = { run, base, plan: { setup: null, env: {}, memory_bytes: 1, gates }, snapshot: null };
const shell: SandboxCall = { name: 'shell', input: { command: 'true' } };
const read: SandboxCall = { name: 'read_file', input: { path: 'a' } };

function take(id: string, call: SandboxCall, inSandbox: object) {
  const job: Job = { run, id, kind: 'tool', input: { workspace, call, max_bytes: 100 } };
  const whole = { inSandbox, secrets: new JobSecrets(undefined) } as JobRunner;
  return new GateRunner(bus, events, whole, pino({ level: 'silent' })).take(job, {
    draining: new AbortController().signal,
  });
}

const resultOf = async (id: string) =>
  (await (await bus.streams.last('results', `${run}.${id}`))?.read(JobResult))?.kind;

afterEach(() => void vi.restoreAllMocks());

test.each([
  { id: 'shell', call: shell, begun: false, breaks: false, times: 1, result: 'done' },
  { id: 'shell-redelivered', call: shell, begun: true, breaks: false, times: 0, result: 'interrupted' },
  { id: 'shell-broken', call: shell, begun: false, breaks: true, times: 1, result: 'interrupted' },
  { id: 'read-redelivered', call: read, begun: true, breaks: false, times: 1, result: 'done' },
  { id: 'read-broken', call: read, begun: false, breaks: true, times: 1, result: 'failed' },
])('only what is safe is repeated: $id is $result', async ({ id, call, begun, breaks, times, result }) => {
  const tool = vi.fn(() => (breaks ? Promise.reject(new Error('disk full')) : Promise.resolve({})));
  const takeWith = (inSandbox: object) => take(id, call, inSandbox);
  // As when its holder is dead.
  vi.spyOn(bus.liveness, 'isHeld').mockResolvedValue(false);
  // This gate-runner never comes back from it.
  if (begun) await new Promise((reached) => void takeWith({ tool: () => new Promise(() => reached(true)) }));
  expect([await takeWith({ tool }), await takeWith({ tool })]).toEqual(['done', 'done']);
  expect(tool).toHaveBeenCalledTimes(times);
  expect(await resultOf(id)).toBe(result);
});

test('a command is left to its live gate-runner, which stops it once another has answered for it', async () => {
  const tool = vi.fn((_input: unknown, signal: AbortSignal) => once(signal, 'abort'));
  const holding = take('held', shell, { tool });
  await vi.waitUntil(() => tool.mock.calls.length > 0, { timeout: 20_000 });
  expect([await take('held', shell, { tool }), await resultOf('held')]).toEqual(['lost', undefined]);

  vi.spyOn(bus.liveness, 'isHeld').mockResolvedValue(false);
  await take('held', shell, { tool });
  expect([await holding, await resultOf('held'), tool.mock.calls.length]).toEqual(['done', 'interrupted', 1]);
});

test('a command runs once and keeps its result, though acknowledgements are lost', async () => {
  const addOnce = bus.streams.addOnce.bind(bus.streams);
  vi.spyOn(bus.streams, 'addOnce').mockImplementation(async (...write) => {
    if (await addOnce(...write)) throw new TimeoutError();
    return false;
  });
  const tool = vi.fn(() => Promise.resolve({}));
  expect([await take('unsure', shell, { tool }), await resultOf('unsure')]).toEqual(['done', 'done']);
  expect(tool).toHaveBeenCalledOnce();
});

test('a job that meets an outage has not failed', async () => {
  const tool = () => Promise.reject(new TimeoutError());
  expect([await take('outage', read, { tool }), await resultOf('outage')]).toEqual(['later', undefined]);
});
