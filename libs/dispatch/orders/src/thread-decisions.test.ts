import 'reflect-metadata';
import { EventStore } from '@zombie/event-store';
import { Registry } from '@zombie/registry';
import { Threads } from '@zombie/threads';
import { Vault } from '@zombie/vault';
import { Approvals } from '@zombie/views';
import { afterEach, expect, test, vi } from 'vitest';
import { testBus } from '../../../adapters/messaging/src/test-support';
import { askingForApproval, runId, runRequest } from '../../../core/run/src/test-support';
import { Decisions } from './decisions';
import { ThreadMessages } from './thread-messages';

const bus = await testBus();
afterEach(() => void vi.useRealTimers());

test("a decision in a thread is the person's, and counts only in the thread that asked", async () => {
  vi.setSystemTime('2030-01-31T09:00:00.000Z');
  const [events, run] = [new EventStore(bus.streams), runId(1)];
  const approval = `${run.replace('run', 'apr')}_1`;
  const place = { kind: 'forge', repo: 'https://github.com/acme/shop', number: 7, is_pull: false } as const;
  const [own, other] = ['a', 'b'].map((digit) => ({ zombie: 'coder', id: `thr_${digit.repeat(20)}` }));
  const unset = { event: null, message: null, payload: null, not_before: null };
  const thread = { id: own.id, place, url: null, repo: null };
  const trigger = { id: run, source: 'forge', actor: 'github:bo', zombie_version: 1, thread, ...unset };
  const request = runRequest({ trigger });
  await bus.streams.add('arrivals', `coder.${run}`, { run, zombie: 'coder', traceparent: '', origin: { request } });
  await events.begin(request, '');
  const journal = (await events.load(run))!;
  journal.add(...askingForApproval(approval));
  await journal.commit();
  const [approvals, vault] = [new Approvals(bus, events), await Vault.open(bus, () => Buffer.alloc(32))];
  const decisions = new Decisions(bus, approvals, await Registry.open(bus), vault);
  const messages = new ThreadMessages(await Threads.open(bus), null, events, decisions, vault, null);

  await messages.decide(other, 'one', { approval, status: 'approved', person: 'github:eve', place });
  await messages.decide(own, 'two', { approval, status: 'denied', person: 'github:ana', reason: 'No.', place });

  expect((await approvals.find(approval)).approval).toMatchObject({ status: 'denied', decided_by: 'github:ana' });
});
