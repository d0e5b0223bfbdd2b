import 'reflect-metadata';
import { JobResult, type Job, type SandboxCall } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { pino } from 'pino';
import { expect, test, vi } from 'vitest';
import { testBus } from '../../../libs/messaging/src/test-support';
import { base, runRequest } from '../../../libs/run/src/test-support';
import { GateRunner } from './gate-runner';
import type { Workshop } from './workshop';
import { Secrets } from './workshop/secrets';

const bus = await testBus();
const events = new EventStore(bus.streams);
const { run } = runRequest();
await events.begin(runRequest(), 'trace');

const gates = [{ name: 'test', command: 'make test', max_repair_loops: 3, timeout_ms: 1 }];
const workspace = { run, base, plan: { setup: null, env: {}, memory_bytes: 1, gates }, snapshot: null };
const shell: SandboxCall = { name: 'shell', input: { command: 'true' } };
const read: SandboxCall = { name: 'read_file', input: { path: 'a' } };

test.each([
  { id: 'shell', call: shell, begun: false, breaks: false, times: 1, result: 'done' },
  { id: 'shell-redelivered', call: shell, begun: true, breaks: false, times: 0, result: 'interrupted' },
  { id: 'shell-broken', call: shell, begun: false, breaks: true, times: 1, result: 'interrupted' },
  { id: 'read-redelivered', call: read, begun: true, breaks: false, times: 1, result: 'done' },
  { id: 'read-broken', call: read, begun: false, breaks: true, times: 1, result: 'failed' },
])('only what is safe is repeated: $id is $result', async ({ id, call, begun, breaks, times, result }) => {
  const tool = vi.fn(() => (breaks ? Promise.reject(new Error('disk full')) : Promise.resolve({})));
  const job: Job = { run, id, kind: 'tool', input: { workspace, call, max_bytes: 100 } };
  const delivery = { draining: new AbortController().signal };
  const takeWith = (workshop: object) =>
    new GateRunner(
      bus,
      events,
      { ...workshop, secrets: new Secrets(undefined) } as Workshop,
      pino({ level: 'silent' }),
    ).take(job, delivery);
  // This gate-runner never comes back from it.
  if (begun) await new Promise((reached) => void takeWith({ tool: () => new Promise(() => reached(true)) }));
  expect([await takeWith({ tool }), await takeWith({ tool })]).toEqual(['done', 'done']);
  expect(tool).toHaveBeenCalledTimes(times);
  expect((await (await bus.streams.last('results', `${run}.${id}`))?.read(JobResult))?.kind).toBe(result);
});
