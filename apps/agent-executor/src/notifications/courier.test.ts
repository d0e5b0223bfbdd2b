import 'reflect-metadata';
import type { Notification } from '@zombie/notify';
import { Vault } from '@zombie/vault';
import { Echoes } from '@zombie/zombies';
import { pino } from 'pino';
import { afterEach, expect, test, vi } from 'vitest';
import { testBus } from '../../../../libs/messaging/src/test-support';
import { runId } from '../../../../libs/run/src/test-support';
import { service } from '../../../../test/support/loopback';
import type { ExecutorSettings } from '../settings';
import { Courier } from './courier';

const bus = await testBus();
afterEach(() => void vi.useRealTimers());

test('a channel gets each message once, and one for all that are over its limit', async () => {
  const at = '2030-01-31T09:10:00.000Z';
  vi.setSystemTime(at);
  const slack = await service((_seen, response) => response.end('ok'));
  const vault = await Vault.open(bus, () => Buffer.alloc(32));
  await vault.change(() => [{ name: 'ops', host: null, fields: { url: slack.url }, added_at: at }]);
  const echoes = await Echoes.open(bus);
  const courier = new Courier(bus, vault, echoes, {} as ExecutorSettings, pino({ level: 'silent' }));
  const deliver = (number: number) => {
    const run = { id: runId(number), title: '', status: 'FAILED', cost_dollars: 0 } as Notification['run'];
    const target: Notification['target'] = { type: 'slack', credential: 'ops', on: ['failure'] };
    return courier.deliver(
      { id: `msg_${number}`, at, zombie: 'night', target, topic: 'failure', run },
      AbortSignal.abort(),
    );
  };

  const answers = [];
  for (const number of [1, 1, 2, 3, 4, 5, 6, 7, 7, 8]) answers.push(await deliver(number));
  expect([answers.filter((answer) => answer !== 'done'), slack.seen.length]).toEqual([[50 * 60_000], 5]);
  vi.setSystemTime('2030-01-31T10:00:00.000Z');
  expect([await deliver(6), await deliver(6), slack.seen.length]).toEqual(['done', 'done', 6]);
  expect(slack.seen[5]!.body).toMatch(new RegExp(`${runId(6)}.*2 more like this`));
  expect(await echoes.isOwn('night', [JSON.parse(slack.seen[0]!.body).text])).toBe(true);
});
