import { EntryPage, ThreadPage } from '@zombie/api';
import { finish, say, type Turn } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { eventually, latch } from '../support/processes';
import { createRepo, git, makefile, writeFiles } from '../support/repo';
import { shell, write } from '../support/scripts';
import { createBundle, ended, install, post, recordOf, steer } from '../support/zombies';

const all = ({ body }: Turn) => JSON.stringify(body.messages);

async function entriesOf(zr: Installation, thread = 'talk') {
  const page = EntryPage.parse(await (await zr.http(`/v1/zombies/helper/threads/${thread}/entries?limit=200`)).json());
  return page.items.toSorted((a, b) => a.position - b.position).map(({ entry }) => entry);
}

/** Sends a message, and resolves to the report that follows it. */
async function ask(zr: Installation, message: string, thread = 'talk') {
  await steer(zr, 'helper', message, { thread });
  return eventually(async () => {
    const last = (await entriesOf(zr, thread)).at(-1)!;
    if (last.kind !== 'report') throw new Error(`The last entry is a ${last.kind}.`);
    return last;
  });
}

test('a thread is one conversation, in which each message has its own budget and the newest install', async () => {
  const zr = new Installation();
  const { exchanges } = await zr.model(({ latest }) => ({
    ...(latest.trim().endsWith('colour?')
      ? finish('blocked', 'Which shade?')
      : say(`Heard ${/\w+\W*$/.exec(latest)![0].trim()}`)),
    outputTokens: 2000,
  }));
  await zr.serve();
  // A reply costs two cents, so one budget would not last for all.
  const budget = { daily_dollars: 5, run_dollars: 0.06 };
  await install(zr, createBundle('helper', { budget }, 'Be brief.'));

  const first = await ask(zr, 'My name is Ana');
  expect(first).toMatchObject({ status: 'COMPLETED', text: expect.stringContaining('Heard') });
  expect(await ask(zr, 'A colour?')).toMatchObject({ run: first.run, status: 'NEEDS_INPUT', text: 'Which shade?' });
  expect(await ask(zr, 'Teal')).toMatchObject({ run: first.run, status: 'COMPLETED', text: 'Heard Teal' });
  expect(await ask(zr, 'Again')).toMatchObject({
    status: 'COMPLETED',
    cost_dollars: expect.toSatisfy((cost) => cost > 0.06),
  });
  expect(all(exchanges.at(-1)!.turn)).toMatch(/My name is Ana.*Which shade.*Teal.*Again/);
  expect(all(exchanges.at(-1)!.turn).match(/steer:api: Teal/g)).toHaveLength(1);

  expect((await ask(zr, 'Who am I', 'other')).run).not.toBe(first.run);
  expect(all(exchanges.at(-1)!.turn)).not.toContain('Ana');

  await install(zr, createBundle('helper', { budget }, 'Be formal.'));
  expect(await ask(zr, 'Now')).toMatchObject({ run: first.run, status: 'COMPLETED' });
  expect(exchanges.at(-1)!.turn.system).toContain('Be formal.');
  expect(all(exchanges.at(-1)!.turn)).toMatch(
    /My name is Ana.*You answered.*Which shade.*Teal.*You answered.*Heard Teal.*Now/,
  );
  expect(await recordOf(zr, first.run)).toMatchObject({ zombie_version: 2, title: 'My name is Ana' });
  expect(ThreadPage.parse(await (await zr.http('/v1/threads')).json()).items).toHaveLength(2);
});

test('messages reach the agent once and in order, whenever they come, and a cancel holds back those before it', async () => {
  const zr = new Installation();
  const hold = latch();
  const { exchanges } = await zr.model(
    async ({ latest }) => (latest.endsWith('wish-30\n') && (await hold.opened), say('Heard.')),
  );
  await zr.serve();
  await install(zr, createBundle('helper'));
  const heard = () => all(exchanges.at(-1)!.turn).match(/wish-\d+/g)!;

  // Some find the run in line, some at work, and some just as it ends.
  const runs = await Promise.all(
    Array.from({ length: 24 }, async (_, n) => {
      await new Promise((resolve) => setTimeout(resolve, (n >> 1) * 35));
      return steer(zr, 'helper', `wish-${n}`, { thread: 'talk', event_id: n });
    }),
  );
  await steer(zr, 'helper', 'wish-3', { thread: 'talk', event_id: 3 });
  const sent = (await entriesOf(zr)).flatMap((entry) => (entry.kind === 'message' ? entry.text : []));
  expect(sent).toHaveLength(24);
  await eventually(() => expect(heard()).toEqual(sent));
  expect(new Set(runs).size).toBe(1);
  const run = runs[0]!;
  await ask(zr, 'Settle');

  const asked = exchanges.length;
  await steer(zr, 'helper', 'wish-30', { thread: 'talk' });
  await eventually(() => expect(exchanges.length).toBeGreaterThan(asked));
  await steer(zr, 'helper', 'wish-31', { thread: 'talk' });
  await post(zr, `/v1/runs/${run}/cancel`);
  expect((await ended(zr, run)).status).toBe('CANCELLED');
  hold.open();
  await eventually(async () => expect((await entriesOf(zr)).at(-1)).toMatchObject({ status: 'CANCELLED' }));
  expect(await ask(zr, 'wish-32')).toMatchObject({ run, status: 'COMPLETED' });
  expect([...new Set(heard())].slice(-3)).toEqual(['wish-30', 'wish-31', 'wish-32']);
});

test('a thread outlives a run that was refused, reads the newest code, and merges the base when asked', async () => {
  const zr = new Installation();
  const repo = createRepo({ Makefile: makefile(), '.zombie.yaml': 'setup: exit 1\n', 'price.txt': 'one\n' });
  const commit = (files: Record<string, string>) => (writeFiles(repo, files), git(repo, 'commit', '-am', 'Change'));
  const { exchanges } = await zr.model(({ step, opening, latest }) => {
    const wish = /wish-\w+(?![^]*wish-)/.exec(opening.replace(/## Earlier[^]*?(?=\n# )/, ''))![0];
    if (wish === 'wish-read')
      return step === 0 ? shell('cat price.txt') : finish('no_change', `It is ${/one|two/.exec(latest)?.[0]}.`);
    if (step > 0) return say('Done.');
    return write('price.txt', wish === 'wish-merge' ? 'three and four\n' : 'three\n');
  });
  await zr.serve();
  await install(zr, createBundle('helper', { tools: ['shell', 'write_file'], repo: { url: `file://${repo}` } }));

  const refused = await ask(zr, 'Remember the apples');
  expect(refused).toMatchObject({ status: 'FAILED', text: '', problem: expect.stringMatching(/set-up/i) });
  commit({ '.zombie.yaml': '' });
  const second = await ask(zr, 'wish-read');
  expect(second).toMatchObject({ status: 'COMPLETED', text: 'It is one.', delivered: false });
  expect(second.run).not.toBe(refused.run);
  expect(exchanges[0]!.turn.opening).toMatch(/Earlier in this conversation[^]*Remember the apples/);

  commit({ 'price.txt': 'two\n' });
  expect(await ask(zr, 'wish-read')).toMatchObject({ run: second.run, text: 'It is two.' });
  const { branch } = await ask(zr, 'wish-write');
  commit({ 'price.txt': 'four\n' });
  expect(await ask(zr, 'Please merge main, wish-merge')).toMatchObject({
    status: 'COMPLETED',
    delivered: true,
    branch,
  });
  expect(git(repo, 'show', `${branch}:price.txt`)).toBe('three and four');
  expect(git(repo, 'rev-parse', `${branch}^2`)).toBe(git(repo, 'rev-parse', 'main'));
});
