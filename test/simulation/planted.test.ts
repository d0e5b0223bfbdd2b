import type { JsMsg } from '@nats-io/jetstream';
import { QueueWorker } from '@zombie/messaging';
import { afterEach, expect, test, vi } from 'vitest';
import * as line from '../../apps/scheduler/src/line';
import * as turn from '../../apps/scheduler/src/slot-decision';
import { BucketCopy } from '../../libs/adapters/messaging/src/bucket-copy';
import { Streams } from '../../libs/adapters/messaging/src/streams';
import * as account from '../../libs/core/budget/src/account';
import * as rules from '../../libs/core/tools/src/approval-rules';
import * as tools from '../../libs/core/tools/src/calls';
import * as lateSteers from '../../libs/dispatch/intake/src/late-steers';
import { eachMoment, eachWrite, simulate, stormy, type Blow } from './scenarios';

afterEach(() => void vi.restoreAllMocks());

/** What the first simulation to break anything broke. */
async function firstBroken(kind: Blow | 'storm') {
  for (let seed = 1; seed <= 5; seed++) {
    const { broken } = await simulate(seed, kind === 'storm' ? stormy : eachWrite(kind));
    if (broken.length > 0) return broken.join('\n');
  }
  return 'nothing';
}

test('it catches a POST that is sent again after a crash', async () => {
  vi.spyOn(tools, 'isRepeatable').mockReturnValue(true);
  expect(await firstBroken('killed before')).toContain('no effect twice');
});

test('it catches an effect that the next stage does not hear of', async () => {
  vi.spyOn(tools, 'effectOf').mockReturnValue(undefined);
  expect((await simulate(1, eachMoment)).broken.join()).toContain('every effect reaches the next stage');
});

test('it catches a late steer that a resume drops', async () => {
  vi.spyOn(lateSteers, 'unreadSteers').mockResolvedValue([]);
  expect((await simulate(1, eachMoment)).broken.join()).toContain('a resume passes a late steer on');
});

test('it catches a call that runs with no approval', async () => {
  vi.spyOn(rules, 'ruleFor').mockReturnValue(undefined);
  expect(await firstBroken('storm')).toContain('approval before an effect');
});

test('it catches work that is acknowledged before it is done', async () => {
  const worker = QueueWorker.prototype as unknown as { take: (message: JsMsg) => void };
  const { take } = worker;
  vi.spyOn(worker, 'take').mockImplementation(function (this: unknown, message) {
    message.ack();
    take.call(this, message);
  });
  expect(await firstBroken('killed before')).toMatch(/everything ends|no trigger is lost/);
});

test('it catches a commit that does not fence', async () => {
  const addAfter = Reflect.get(Streams.prototype, 'addAfter');
  vi.spyOn(Streams.prototype, 'addAfter').mockImplementation(async function (
    this: Streams,
    name,
    key,
    position,
    ...rest
  ) {
    const last = name === 'events' && position > 0 ? (await this.last(name, key))!.position : position;
    return addAfter.call(this, name, key, last, ...rest);
  });
  expect(await firstBroken('paused after')).toContain('one writer');
});

test('it catches a scheduler that overfills the slots', async () => {
  vi.spyOn(turn, 'isFull').mockReturnValue(false);
  vi.spyOn(turn, 'slotDecisionOf').mockReturnValue('start');
  expect(await firstBroken('killed before')).toContain('concurrency');
});

test('it catches a scheduler that serves the newest first', async () => {
  const { lineOf } = line;
  vi.spyOn(line, 'lineOf').mockImplementation(async function* (...given) {
    const places: line.LineEntry[] = [];
    for await (const place of lineOf(...given)) places.push(place);
    yield* places.reverse();
  });
  expect(await firstBroken('killed before')).toContain('order');
});

test("it catches a ledger that overlooks other runs' holds", async () => {
  const { settle } = account;
  vi.spyOn(account, 'settle').mockImplementation((before, settlement, now) => {
    const isOwn = ({ run }: { run: string }) => run === settlement.run;
    const { account, answer } = settle({ ...before, holds: before.holds.filter(isOwn) }, settlement, now);
    return {
      answer,
      account: { ...account, holds: [...account.holds, ...before.holds.filter((hold) => !isOwn(hold))] },
    };
  });
  const { broken } = await simulate(1, {
    copies: 1,
    async play(_sim, users) {
      const poor = await users.install('poor', 3, { daily_dollars: 0.15 });
      await Promise.all([1, 2, 3].map(() => users.trigger(poor, ['get', 'get'])));
    },
  });
  expect(broken.join()).toContain('caps');
});

test("it catches a ledger that overlooks another ledger's grant to another zombie", async () => {
  const put = Reflect.get(BucketCopy.prototype, 'put');
  vi.spyOn(BucketCopy.prototype, 'put').mockImplementation(function (this: BucketCopy<unknown>, key, value) {
    return put.call(this, key, value, 'key');
  });
  const { broken } = await simulate(1, {
    copies: 2,
    async play({ network, world }, users) {
      const zombies = await Promise.all(
        [1, 2, 3, 4, 5, 6].map((at) => users.install(`z${at}`, 1, { daily_dollars: 50 })),
      );
      await Promise.all(zombies.map((zombie) => users.trigger(zombie, [])));
      await world.sleep(5000);
      await users.cap(0.13 + (await users.readAccounts())!.daily.spent_dollars);
      const isOfAccount = (subject: string) => subject.startsWith('$KV.zombie_accounts');
      network.weather = {
        sent: ({ subject }) => (isOfAccount(subject) ? world.between(100, 300) : undefined),
        delivered() {},
      };
      await Promise.all(zombies.map((zombie) => users.trigger(zombie, ['get', 'get'])));
      await world.sleep(20_000);
    },
  });
  expect(broken.join()).toContain("the installation's cap");
});

test('it catches a ledger that books a repeated settlement twice', async () => {
  const { settle } = account;
  vi.spyOn(account, 'settle').mockImplementation((before, settlement, now) => {
    const forgetful = { run: settlement.run, nanos: 0, position: 0, requests: 0 };
    return settle(
      { ...before, holds: [...before.holds.filter(({ run }) => run !== settlement.run), forgetful] },
      settlement,
      now,
    );
  });
  expect(await firstBroken('killed after')).toContain('ledger equals logs');
});
