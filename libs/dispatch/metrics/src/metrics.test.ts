import { EventStore } from '@zombie/event-store';
import type { EventBody } from '@zombie/log';
import { SetAside } from '@zombie/messaging';
import { CapsView, type DiskCheck } from '@zombie/views';
import { expect, test } from 'vitest';
import { testBus } from '../../../adapters/messaging/src/test-support';
import { turnWithSubagents } from '../../../core/run/src/outside/test-support';
import { runId, runRequest } from '../../../core/run/src/test-support';
import { EventMetrics } from './event-metrics';
import { Metrics } from './metrics';

const claim: EventBody = { type: 'run_claimed', data: { epoch: 1, stage: 1, worker: 'one' } };
const cancel: EventBody = { type: 'run_ended', data: { status: 'CANCELLED', failure_label: null, message: null } };

const disk = { report: () => Promise.resolve({ free_bytes: 2, reserve_bytes: 1, problem: null }) } as DiskCheck;
const bus = await testBus();

test('scrapes at once count each event once, a resume too, and a restart counts the same', async () => {
  const events = new EventStore(bus.streams);
  const request = runRequest();
  await events.begin(request, 'trace');
  const journal = (await events.load(request.run))!;
  const metrics = new Metrics(bus, events, await SetAside.open(bus), disk, new CapsView(bus));
  const commit = async (...bodies: EventBody[]) => {
    journal.add(...bodies);
    await journal.commit();
    return (await Promise.all([metrics.text(), metrics.text(), metrics.text()]))[0];
  };
  await commit(claim, cancel);
  const resumption = { number: 1, id: 'one', actor: 'ana', message: null, budget: request.profile.budget };
  expect(await commit({ type: 'run_resumed', data: { ...resumption, inbox_position: 0 } })).toContain(
    'zombie_runs_waiting{zombie="coder"} 1\n',
  );
  const text = await commit(claim, cancel);
  expect(text).toContain('zombie_runs_ended_total{zombie="coder",status="CANCELLED",failure_label=""} 2\n');
  expect(await new Metrics(bus, events, await SetAside.open(bus), disk, new CapsView(bus)).text()).toBe(text);
});

test('a wait ends at the first claim, and a run lasts from there', async () => {
  const eventMetrics = new EventMetrics();
  const log: EventBody[] = [{ type: 'run_requested', data: runRequest() }, claim, claim, cancel];
  log.forEach((event, index) => eventMetrics.add(runId(1), event, index * 7000));
  const text = await eventMetrics.text(0);
  expect(text).toContain('zombie_line_wait_seconds_sum{zombie="coder"} 7\n');
  expect(text).toContain('zombie_run_duration_seconds_sum{zombie="coder"} 14\n');
});

test('names past the limit share one series', async () => {
  const eventMetrics = new EventMetrics();
  for (let number = 0; number < 250; number++) {
    eventMetrics.add(runId(number), { type: 'run_requested', data: runRequest({}, { name: `zombie-${number}` }) }, 0);
  }
  const text = await eventMetrics.text(3000);
  expect(text.match(/^zombie_runs_waiting/gm)).toHaveLength(201);
  expect(text).toContain('zombie_runs_waiting{zombie="(other)"} 50\n');
  expect(text).toContain('zombie_line_oldest_wait_seconds{zombie="zombie-0"} 3\n');
});

test('requests that are open at once each count under their own model, for their own time', async () => {
  const eventMetrics = new EventMetrics();
  for (const event of turnWithSubagents) eventMetrics.add(runId(1), event, Date.parse(event.at));
  expect((await eventMetrics.text(0)).match(/^zombie_model_call(s_total|_duration_seconds_sum).*/gm)).toEqual([
    'zombie_model_calls_total{zombie="coder",model="test-model",outcome="replied"} 1',
    'zombie_model_calls_total{zombie="coder",model="small-model",outcome="replied"} 2',
    'zombie_model_calls_total{zombie="coder",model="small-model",outcome="transient"} 2',
    'zombie_model_call_duration_seconds_sum{model="test-model"} 1',
    'zombie_model_call_duration_seconds_sum{model="small-model"} 5',
  ]);
});
