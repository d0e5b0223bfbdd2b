import { EntryPage, MessageAccepted, ThreadAnswer, ThreadPage } from '@zombie/api';
import { Bus } from '@zombie/messaging';
import { say, type Turn } from '@zombie/scripted-model';
import { threadAt, Threads } from '@zombie/threads';
import { expect, onTestFinished, test } from 'vitest';
import { Installation } from '../support/installation';
import { eventually, latch } from '../support/processes';
import { change, createBundle, install, post, recordOf } from '../support/zombies';

const json = async (response: Promise<Response>) => JSON.parse(await (await response).text());
const lastWord = ({ latest }: Turn) => [...latest.matchAll(/Say (\w+)/g)].at(-1)?.[1] ?? '';

test('with no server, a thread goes on from its last answer, and a command shows only its own part', async () => {
  const zr = new Installation();
  const model = await zr.model((turn) => say(`I say ${lastWord(turn)}.`));
  await zr.cli(['install', '--from', createBundle('helper')]);
  const first = await zr.json(['steer', 'helper', 'Say apple', '--thread', 'a/b é']);
  expect(first).toMatchObject({ result: 'I say apple.', thread: { title: 'Say apple', url: null } });

  const second = await zr.cli(['steer', 'helper', 'Say pear', '--thread', first.thread.id]);
  expect(second).toMatchObject({ code: 0, stdout: expect.stringContaining('I say pear.') });
  expect(second.stdout).toContain(first.thread.id);
  expect(second.stderr).toContain('I say pear.');
  expect(second.stderr).not.toContain('apple');
  expect(JSON.stringify(model.exchanges.at(-1)!.turn.body.messages)).toContain('I say apple.');

  const printed = await zr.cli(['threads', 'helper', 'a/b é']);
  expect(printed.stdout).toMatch(/Say apple\n[^]*I say apple\.\n[^]*Say pear\n[^]*I say pear\.\n$/);
});

test('each message gets its own answer, and threads are listed and read in pages', async () => {
  const zr = new Installation();
  const [asked, failing] = [latch(), latch()];
  await zr.model(async (turn) => {
    const word = lastWord(turn);
    if (word === 'wait') return new Promise<never>(() => {});
    if (word !== 'nothing') return say(`I say ${word}.`);
    asked.open();
    await failing.opened;
    return { status: 400, message: 'No.' };
  });
  const nats = await zr.externalNats();
  await zr.serve();
  await install(zr, createBundle('helper'));
  const send = (body: object) => post(zr, '/v1/zombies/helper/messages', body);
  const entries = async (query = '') =>
    EntryPage.parse(await json(zr.http(`/v1/zombies/helper/threads/one/entries${query}`)));
  const answerTo = async ({ thread_id, message_id }: MessageAccepted, wait = 60) =>
    ThreadAnswer.parse(
      await json(zr.http(`/v1/zombies/helper/threads/${thread_id}/entries/${message_id}/answer?wait=${wait}`)),
    ).answer?.entry;

  // The second joins a run that ends before its agent reads it.
  const first = zr.start(['steer', 'helper', 'Say nothing', '--thread', 'one', '--json']);
  await asked.opened;
  const second = zr.start(['steer', 'helper', 'Say plum', '--thread', 'one', '--json']);
  await eventually(async () => expect((await entries()).items).toHaveLength(2));
  const body = { message: 'Say fig', thread: 'one', event_id: 'fig' };
  const fig = MessageAccepted.parse(await json(send(body)));
  expect(await answerTo(fig, 0)).toBeUndefined();
  failing.open();
  const [failed, answered] = await Promise.all([first.exited, second.exited]);
  expect([failed.code, JSON.parse(failed.stdout)]).toMatchObject([1, { status: 'FAILED', id: fig.run_id }]);
  expect([answered.code, JSON.parse(answered.stdout)]).toMatchObject([0, { result: 'I say fig.', id: fig.run_id }]);
  expect(await answerTo(fig)).toMatchObject({ status: 'COMPLETED', text: 'I say fig.' });

  expect(await json(send(body))).toEqual(fig);
  expect((await send({ ...body, message: 'Say lime' })).status).toBe(409);
  expect((await send({ ...body, run_id: fig.run_id })).status).toBe(400);
  expect((await send({ ...body, thread: `thr_${'0'.repeat(20)}` })).status).toBe(404);

  const newest = await entries('?limit=3');
  const all = [...newest.items, ...(await entries(`?cursor=${newest.next_cursor}`)).items];
  expect(all.map(({ entry }) => entry.kind)).toEqual(['report', 'report', 'message', 'message', 'message']);
  expect((await entries(`?after=${all[2]!.position}`)).items).toEqual(all.slice(0, 2));

  const other = MessageAccepted.parse(await json(send({ message: 'Say kiwi', thread: 'two' })));
  await answerTo(other);
  const listed = async (query: string) => ThreadPage.parse(await json(zr.http(`/v1/threads?${query}`)));
  const page = await listed('limit=1');
  expect(page.items).toMatchObject([{ title: 'Say kiwi', run: { id: other.run_id, status: 'COMPLETED' } }]);
  expect(await listed(`cursor=${page.next_cursor}`)).toMatchObject({
    items: [{ id: fig.thread_id }],
    next_cursor: null,
  });
  expect((await listed('zombie=nobody')).items).toEqual([]);

  const bus = await Bus.connect(nats.url);
  onTestFinished(() => bus.close());
  const place = { kind: 'slack', channel: 'C1', ts: '1.2' } as const;
  const slack = { ...threadAt('helper', place), place, title: 'In Slack', url: null, repo: null };
  await (await Threads.open(bus)).begin(slack);
  const { token } = await json(
    post(zr, '/v1/tokens', { name: 'alerts', role: 'trigger', zombie: 'helper', request_id: 'a' }),
  );
  const trigger = (to: object) =>
    zr.http('/v1/zombies/helper/messages', {
      method: 'POST',
      body: JSON.stringify({ message: 'Say yam', ...to }),
      headers: { authorization: `Bearer ${token}` },
    });
  expect((await trigger({ thread: slack.id })).status).toBe(403);
  const inSlack = MessageAccepted.parse(await json(send({ message: 'Say nut', thread: slack.id })));
  expect(await answerTo(inSlack)).toMatchObject({ text: 'I say nut.' });
  expect((await trigger({ run_id: inSlack.run_id })).status).toBe(403);
  expect(await answerTo(await json(trigger({ thread: 'two' })))).toMatchObject({ text: 'I say yam.' });

  // Ctrl-C cancels what the command set going, and a kill leaves nobody waiting.
  const waiting = zr.start(['steer', 'helper', 'Say wait', '--thread', 'one']);
  await waiting.shows('resumed by');
  expect((await listed('zombie=helper')).items.map(({ id }) => id)).toEqual([fig.thread_id, other.thread_id, slack.id]);
  expect(await waiting.kill('SIGINT')).toMatchObject({ code: 1, stdout: expect.stringContaining('CANCELLED') });
  await change(zr, 'helper', 'stop');
  const late = MessageAccepted.parse(await json(send({ message: 'Say date', thread: 'two' })));
  await change(zr, 'helper', 'kill');
  expect(await answerTo(late)).toMatchObject({ status: 'CANCELLED' });
  expect((await recordOf(zr, late.run_id)).thread?.id).toBe(other.thread_id);
});
