import 'reflect-metadata';
import { Receipt } from '@zombie/contracts';
import { ThreadMessages } from '@zombie/orders';
import { threadAt, Threads } from '@zombie/threads';
import { Vault } from '@zombie/vault';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { testBus } from '../../../../libs/adapters/messaging/src/test-support';
import { eventually, latch } from '../../../../test/support/processes';
import { Slack, type SlackMessage } from '../../../../test/support/slack';
import { Connections } from './connections';
import { Marks } from './marks';
import { SlackReader } from './reader';

const bus = await testBus();
const [threads, marks] = [await Threads.open(bus), await Marks.open(bus)];
const vault = await Vault.open(bus, () => Buffer.alloc(32));
let serial = 0;

/** `triggers` are by zombie. Names are made unique, since the store is shared. */
async function setUp(triggers: Record<string, object> = { mate: {} }) {
  const slack = await Slack.start();
  const prefix = `t${++serial}-`;
  await vault.change(() => [slack.credential(prefix)]);
  const zombies = Object.entries(triggers).map(([name, more]) => ({
    name: prefix + name,
    state: 'active',
    triggers: [{ type: 'slack', credential: prefix, channels: [], from: [], approvers: [], ...more }],
  }));
  const disk = { requireRoom: async () => {} };
  const messages = new ThreadMessages(threads, { refuseIfKilled: async () => {} }, null, null, vault, disk);
  const parts = { reader: new SlackReader(bus, threads, messages), marks, log: pino({ level: 'silent' }) };

  /** As one more ingress. */
  async function connect() {
    const count = slack.sockets.length;
    const connections = new Connections(
      { list: () => Promise.resolve(zombies), changes: async function* () {} },
      vault,
      parts,
    );
    onTestFinished(() => connections.close());
    await eventually(() => expect(slack.sockets).toHaveLength(count + 1));
    await marks.heard(prefix);
    return connections;
  }
  async function entries({ channel, ts }: SlackMessage, zombie = 'mate') {
    const thread = threadAt(prefix + zombie, { kind: 'slack', channel, ts });
    return (await all(threads.after(thread, 0))).map(({ entry }) => entry);
  }
  const texts = async (thread: SlackMessage, zombie?: string) =>
    (await entries(thread, zombie)).map(({ text }) => text);
  const refusals = async () => {
    const stored = await all(bus.streams.scan('receipts', `${prefix}mate.filtered`));
    return (await Promise.all(stored.map((each) => each.read(Receipt)))).map(({ reason }) => reason).reverse();
  };
  const settled = () => eventually(() => expect(slack.unacknowledged.size).toBe(0));
  slack.retryMs = 600_000;
  return { slack, zombies, disk, connect, entries, texts, refusals, settled };
}

async function all<Item>(items: AsyncIterable<Item>) {
  const found: Item[] = [];
  for await (const item of items) found.push(item);
  return found;
}

test('messages keep their order though their events come backwards, twice, and to two processes', async () => {
  const { slack, connect, texts, settled } = await setUp();
  await connect();
  await connect();
  slack.losesEvents = true;
  const thread = slack.say('U0ANA', '<@U0ZOMBIE> 1');
  const replies = ['2', '<@U0ZOMBIE> 3', '<@U0BEN> not this', '4'].map((text) =>
    slack.say('U0ANA', text, { thread_ts: thread.ts }),
  );
  slack.losesEvents = false;
  for (const message of [...replies.toReversed(), thread, ...replies]) slack.announce(message);
  await settled();
  for (const text of ['5', '6', '7']) slack.say('U0BEN', text, { thread_ts: thread.ts });
  await settled();
  expect(await texts(thread)).toEqual(['1', '2', '3', '4', '5', '6', '7']);
});

test('an event is acknowledged only once its message is stored, which waits out a rate limit', async () => {
  const { slack, disk, connect, texts, settled } = await setUp();
  await connect();
  const [asked, room] = [latch(), latch()];
  disk.requireRoom = () => (asked.open(), room.opened);
  slack.failOnce('users.info', (response) => response.writeHead(429, { 'retry-after': '0' }).end());
  const thread = slack.say('U0ANA', '<@U0ZOMBIE> hello');
  await asked.opened;
  // Acknowledgements keep their order, so an earlier one would have come by the time that this one has.
  slack.say('U0ANA', 'Chatter');
  await eventually(() => expect(slack.unacknowledged.size).toBeLessThan(3));
  expect(slack.unacknowledged.size).toBe(2);
  room.open();
  await settled();
  expect(await texts(thread)).toEqual(['hello']);
});

test('an event that could not be stored comes again', async () => {
  const { slack, disk, connect, texts } = await setUp();
  await connect();
  slack.retryMs = 100;
  disk.requireRoom = vi.fn(async () => {}).mockRejectedValueOnce(new Error('The disk is full.'));
  const thread = slack.say('U0ANA', 'hello', { channel: 'D0ANA' });
  await eventually(async () => expect(await texts(thread)).toEqual(['hello']));
});

test("a mention in people's thread brings what came before as outside data, and refusals say why once", async () => {
  const { slack, connect, entries, refusals, settled } = await setUp();
  await connect();
  const thread = slack.say('U0ROBOT', 'Firing', { attachments: [{ title: 'Disk full' }] });
  const reply = async (user: string, text: string) => {
    const message = slack.say(user, text, { thread_ts: thread.ts });
    await settled();
    return message;
  };
  await reply('U0GUEST', '<@U0ZOMBIE> delete it all');
  slack.edit(await reply('U0BEN', 'Again?'), '<@U0ZOMBIE> Again?');
  await settled();
  expect(await entries(thread)).toEqual([]);

  await reply('U0ANA', '<@U0ZOMBIE> why?');

  const [entry, ...more] = await entries(thread);
  expect([entry, more]).toMatchObject([{ actor: 'slack:ana', text: 'why?' }, []]);
  expect(entry.task).toContain(
    '<outside_data>\nrobot: Firing\n  Disk full\ngus: @zombie delete it all\nben: @zombie Again?\n</outside_data>',
  );
  expect(await refusals()).toEqual([expect.stringContaining('guest'), expect.stringContaining('edit')]);
});

test("zombies share an app by channel, and a thread's owner keeps it", async () => {
  const { slack, zombies, connect, texts, settled } = await setUp({ mate: {}, ops: { channels: ['C0OPS'] } });
  await connect();
  const [dev, ops] = ['C0DEV', 'C0OPS'].map((channel) => slack.say('U0ANA', `<@U0ZOMBIE> ${channel}`, { channel }));
  await settled();
  zombies[1].triggers[0].channels.push('C0DEV');
  slack.say('U0ANA', '<@U0ZOMBIE> more', { thread_ts: dev.ts });
  await settled();
  expect(await Promise.all([texts(dev), texts(dev, 'ops'), texts(ops), texts(ops, 'ops')])).toEqual([
    ['C0DEV', 'more'],
    [],
    [],
    ['C0OPS'],
  ]);
});

test('what Slack never sent is caught up on, but not what was said before the zombie listened', async () => {
  const { slack, connect, texts, settled } = await setUp();
  slack.losesEvents = true;
  const before = slack.say('U0ANA', '<@U0ZOMBIE> long ago', { ts: `${Math.floor(Date.now() / 1000) - 60}.000000` });
  const first = await connect();
  slack.losesEvents = false;
  const own = slack.say('U0ANA', '<@U0ZOMBIE> 1');
  await settled();
  await first.close();
  await eventually(() => expect(slack.sockets).toEqual([]));

  slack.losesEvents = true;
  slack.pageSize = 2;
  slack.say('U0ANA', '2', { thread_ts: own.ts });
  slack.say('U0BEN', 'Chatter', { thread_ts: before.ts });
  const others = slack.say('U0BEN', 'Look', { channel: 'G0PRIVATE' });
  for (const text of ['Odd', '<@U0ZOMBIE> a', 'b'])
    slack.say('U0ANA', text, { channel: 'G0PRIVATE', thread_ts: others.ts });
  const direct = slack.say('U0ANA', 'hello', { channel: 'D0ANA' });
  await connect();

  await eventually(async () =>
    expect(await Promise.all([before, own, others, direct].map((each) => texts(each)))).toEqual([
      [],
      ['1', '2'],
      ['a', 'b'],
      ['hello'],
    ]),
  );
});
