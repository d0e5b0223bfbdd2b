import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { call, say, type Turn } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { eventually, latch } from '../support/processes';
import { createRepo } from '../support/repo';
import { oneChange, shell } from '../support/scripts';
import {
  bundleFiles,
  change,
  createBundle,
  ended,
  install,
  post,
  receipts,
  recordOf,
  statusOf,
  steer,
} from '../support/zombies';

const jsonLines = (text: string) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

const taskOf = ({ opening }: Turn) => /task-[\w-]+/.exec(opening)?.[0] ?? '';

/** Holds the model's replies to the tasks whose names start with `task-held`, each until the test lets it go. */
function holds() {
  const held = new Map<string, ReturnType<typeof latch>>();
  return {
    at(task: string) {
      if (!task.startsWith('task-held')) return undefined;
      if (!held.has(task)) held.set(task, latch());
      return held.get(task)?.opened;
    },
    reached: (task: string) => eventually(() => expect([...held.keys()]).toContain(task)),
    open: (task: string) => held.get(task)?.open(),
  };
}

async function refusal(request: Promise<Response>) {
  const response = await request;
  return `${response.status} ${((await response.json()) as { detail: string }).detail}`;
}

const putCredential = (zr: Installation, name: string, fields: object) =>
  zr.http(`/v1/credentials/${name}`, { method: 'PUT', body: JSON.stringify({ fields }) });

test(
  'with no server, a zombie is installed and steered; stopped, it keeps its triggers across a restart',
  { tags: ['long'] },
  async () => {
    const zr = new Installation();
    const story = `${'A long thought. '.repeat(40)}The end of it.`;
    const model = await zr.model((turn) =>
      taskOf(turn) === 'task-look' && turn.step === 0
        ? { ...shell('echo "files: $(ls | wc -l)"; echo kept > note; cat note'), text: story }
        : say(`Answer to ${taskOf(turn)}.`),
    );
    const triggers = [{ type: 'webhook', source: 'github', signature: { secret_ref: 'hook' } }];
    const bundle = createBundle('ops', { tools: ['shell'], triggers }, 'Post to {{channel}} about {{branch}}.');

    const installed = await zr.cli(['install', '--from', bundle, '--set', 'channel=#ops'], {
      env: { ZOMBIE_MODEL: 'claude-opus-5-6' },
    });
    expect(installed.stdout).toMatch(
      /version 1, on claude-opus-5-6[^]*\/v1\/webhooks\/ops[^]*--set branch=VALUE[^]*credential add hook/,
    );
    expect(installed).toMatchObject({ code: 0, stderr: expect.stringContaining('No server is running') });

    const detached = await zr.cli(['steer', 'ops', 'task-never', '--detach']);
    expect(detached).toMatchObject({ code: 2, stderr: expect.stringContaining('--detach needs a server') });
    const steered = await zr.cli(['steer', 'ops', 'task-look', '--json']);
    expect(steered).toMatchObject({ code: 0, stderr: expect.stringContaining(story) });
    expect(JSON.parse(steered.stdout)).toMatchObject({
      actor: 'steer:ana',
      result: 'Answer to task-look.',
      repo: null,
    });
    expect(model.exchanges[0]!.turn.system).toContain('Post to #ops about {{branch}}.');
    expect(model.exchanges[1]!.turn.results).toEqual([
      { text: expect.stringContaining('files: 0\nkept'), isError: false },
    ]);

    const logs = zr.start(['logs', 'ops', '--follow']);
    await logs.shows('Waiting for a server');
    expect(logs.seen.stdout).toContain(story);
    const first = await zr.serve();
    expect((await zr.cli(['stop', 'ops'])).stdout).toContain('zombiectl resume ops');
    const waiting = await zr.cli(['steer', 'ops', 'task-1', '--detach', '--json']);
    expect(waiting.stderr).toContain('ops is stopped');
    const runs = [JSON.parse(waiting.stdout).id, await steer(zr, 'ops', 'task-2'), await steer(zr, 'ops', 'task-3')];
    await first.kill('SIGTERM');

    await zr.serve();
    expect(await install(zr, bundle)).toMatchObject({ state: 'stopped', version: 2, running: 0, waiting: 3 });
    const interrupted = zr.start(['steer', 'ops', 'task-regretted']);
    await interrupted.shows('run_');
    expect(await interrupted.kill('SIGINT')).toMatchObject({ code: 1, stdout: expect.stringContaining('CANCELLED') });
    expect((await zr.cli(['status', 'ops'])).stdout).toMatch(
      /ops: stopped[^]*0 running, 3 waiting[^]*COMPLETED[^]*http:\/\/127.0.0.1:\d+\/v1\/webhooks\/ops[^]*--set channel=/,
    );
    expect(model.exchanges).toHaveLength(2);
    await zr.cli(['resume', 'ops']);
    await ended(zr, runs[2]);
    expect(model.exchanges.slice(2).map(({ turn }) => taskOf(turn))).toEqual(['task-1', 'task-2', 'task-3']);
    await logs.shows('Answer to task-3.');
    expect(logs.seen.stdout.split('\n').filter((line) => !/^(run_\w{20} |$)/.test(line))).toEqual([]);
  },
);

test('installs are checked and versioned, and kill and delete end what is under way', async () => {
  const zr = new Installation();
  const hold = holds();
  await zr.model(async (turn) => {
    const task = taskOf(turn);
    await hold.at(task);
    if (turn.step > 0) return say(turn.latest);
    if (task === 'task-store') return call('memory_store', { key: 'fact', content: 'the disk is full' });
    return task === 'task-recall' ? call('memory_recall', { key: 'fact' }) : say(/Edition \w+/.exec(turn.system)![0]);
  });
  await zr.serve();

  await putCredential(zr, 'loose', { token: 'a-planted-token' });
  const refused = (settings: Record<string, unknown>, set?: object) =>
    refusal(post(zr, '/v1/zombies', { ...bundleFiles(createBundle('bad', settings, '{{team}}')), set }));
  expect(await refused({}, { teem: 'x' })).toMatch(/^400 .*Did you mean "team"/);
  expect(await refused({ model: 'claude-unheard-of' })).toMatch(/^400 .*claude-unheard-of/);
  expect(await refused({ context: { context_cap_tokens: 100 } })).toMatch(/^400 .*Raise context_cap_tokens/);
  expect(await refused({ repo: { url: '../shop' } })).toMatch(/^400 repo.url: .*whole path/);
  expect(await refused({ repo: { url: 'https://me:pw@localhost/shop' } })).toMatch(/^400 repo.url: .*password/);
  const loose = (...allow: string[]) => ({ credentials: ['loose'], network: { allow } });
  expect(await refused(loose('a.test', 'b.test'))).toMatch(/^400 .*zombiectl credential add loose --host/);
  expect(await refusal(zr.http('/v1/zombies/bad'))).toMatch(/^404 There is no zombie "bad"/);
  const yearly = { ...loose('a.test'), triggers: [{ type: 'cron', schedule: '0 9 29 2 *' }] };
  expect((await zr.cli(['install', '--from', createBundle('leap', yearly)])).stdout).toMatch(/next at \d+-02-29 09:00/);

  const bundle = createBundle('ops', {}, 'Edition {{edition}}.');
  await install(zr, bundle, { edition: 'one' });
  const [begun, waited] = [await steer(zr, 'ops', 'task-held-1'), await steer(zr, 'ops', 'task-next')];
  await hold.reached('task-held-1');
  expect(await install(zr, bundle, { edition: 'two' })).toMatchObject({ version: 2, running: 1, waiting: 1 });
  await change(zr, 'ops', 'stop');
  hold.open('task-held-1');
  expect(await ended(zr, begun)).toMatchObject({ status: 'COMPLETED', zombie_version: 1, result: 'Edition one' });
  expect((await recordOf(zr, waited)).status).toBe('QUEUED');
  await change(zr, 'ops', 'resume');
  expect(await ended(zr, waited)).toMatchObject({ zombie_version: 2, result: 'Edition two' });
  await ended(zr, await steer(zr, 'ops', 'task-store'));

  const doomed = [await steer(zr, 'ops', 'task-held-2'), await steer(zr, 'ops', 'task-never')];
  await hold.reached('task-held-2');
  expect((await zr.cli(['kill', 'ops'])).code).toBe(0);
  expect(await refusal(post(zr, '/v1/zombies/ops/messages', { message: 'Hello' }))).toMatch(/^409 .*was killed/);
  expect(await refusal(post(zr, '/v1/zombies/ops/resume'))).toMatch(/^409 .*Install it again/);
  expect(await install(zr, bundle, { edition: 'three' })).toMatchObject({ state: 'active', version: 3 });
  for (const run of doomed) expect((await ended(zr, run)).status).toBe('CANCELLED');
  expect((await ended(zr, await steer(zr, 'ops', 'task-recall'))).result).toContain('the disk is full');

  const last = await steer(zr, 'ops', 'task-held-3');
  await hold.reached('task-held-3');
  expect((await zr.cli(['delete', 'ops'])).stdout).toContain('Its logs and its spend stay');
  expect((await ended(zr, last)).status).toBe('CANCELLED');
  expect(await refusal(post(zr, '/v1/zombies/ops/messages', { message: 'Hello' }))).toMatch(/^404/);
  expect((await zr.json(['list'])).items).toMatchObject([{ name: 'leap', warnings: [] }]);
  expect((await receipts(zr, 'ops')).map(({ outcome, status }) => status ?? outcome).join(' ')).toBe(
    'COMPLETED COMPLETED COMPLETED CANCELLED CANCELLED rejected COMPLETED CANCELLED',
  );
  expect(await install(zr, bundle, { edition: 'four' })).toMatchObject({ state: 'active', version: 4 });
  const fresh = await ended(zr, await steer(zr, 'ops', 'task-recall'));
  expect(fresh.status).toBe('COMPLETED');
  expect(fresh.result).not.toContain('the disk is full');

  await install(zr, createBundle('poor', { budget: { daily_dollars: 0.0001 } }));
  expect((await zr.cli(['steer', 'poor', 'task-dear'])).code).toBe(1);
  expect((await zr.cli(['events', 'poor'])).stdout).toMatch(/steer:ana .*accepted .*FAILED \(budget_breach\)/);
});

test('a message starts one run however often it is sent, or arrives at the next turn of one', async () => {
  const zr = new Installation();
  const hold = holds();
  const model = await zr.model(async (turn) => {
    const task = taskOf(turn);
    await hold.at(task);
    if (task === 'task-held-code') return oneChange(turn);
    if (task !== 'task-held-long') return say(turn.step === 0 ? 'First answer.' : `Heard: ${turn.latest}`);
    if (turn.opening.includes('Half way')) return say(turn.opening);
    return turn.step === 0 ? call('memory_list', {}) : call('stage_checkpoint', { summary: 'Half way' });
  });
  const turnsOf = (task: string) => model.exchanges.map(({ turn }) => turn).filter((turn) => taskOf(turn) === task);
  await zr.serve();
  await putCredential(zr, 'db', { password: 'a-planted-password' });
  await install(zr, createBundle('ops', { concurrency: 2 }));
  await install(zr, createBundle('other'));

  const { api_url, token } = JSON.parse(readFileSync(join(zr.home, 'connection.json'), 'utf8'));
  const curl = async () => {
    const headers = ['-H', `Authorization: Bearer ${token}`, '-H', 'Content-Type: application/json'];
    const body = JSON.stringify({ message: 'task-once', event_id: 'e1' });
    const args = ['-qsf', '--noproxy', '*', ...headers, '-d', body, `${api_url}/v1/zombies/ops/messages`];
    return JSON.parse((await promisify(execFile)('curl', args)).stdout);
  };
  const answers = await Promise.all([curl(), curl(), curl()]);
  const once = answers[0].run_id;
  expect(answers).toEqual(Array(3).fill({ accepted: true, run_id: once }));
  expect(await ended(zr, once)).toMatchObject({ actor: 'steer:api', result: 'First answer.' });
  expect(turnsOf('task-once')).toHaveLength(1);

  const refused = (path: string, body: object) => refusal(post(zr, `/v1/${path}/messages`, body));
  expect(await refused('zombies/ops', { message: ' \n' })).toMatch(/^400 message: it is empty/);
  expect(await refused('zombies/ops', { message: 'é'.repeat(600_000) })).toMatch(/^400 .*limit of 1 MiB/);
  expect(await refused(`runs/${once}`, { message: 'Late' })).toMatch(/^409 .*has ended/);
  expect(await refused('zombies/other', { message: 'Astray', run_id: once })).toMatch(/^404/);

  const logs = zr.start(['logs', 'ops', '--follow', '--json']);
  await logs.shows('run_ended');
  const [short, long] = [await steer(zr, 'ops', 'task-held-short'), await steer(zr, 'ops', 'task-held-long')];
  const queued = await steer(zr, 'ops', 'task-queued');
  await Promise.all([hold.reached('task-held-short'), hold.reached('task-held-long')]);
  const twice = { run_id: short, event_id: 'm1' };
  await steer(zr, 'ops', 'Try a-planted-password', twice);
  await steer(zr, 'ops', 'Try a-planted-password', twice);
  await steer(zr, 'ops', 'Mind the cache', { run_id: long });
  await steer(zr, 'ops', 'Before you start', { run_id: queued });
  hold.open('task-held-short');
  hold.open('task-held-long');

  const reopened = (await ended(zr, short)).result;
  expect(reopened?.match(/From steer:api: Try/g)).toHaveLength(1);
  expect(reopened).not.toContain('a-planted-password');
  expect(await steer(zr, 'ops', 'Try a-planted-password', twice)).toBe(short);
  expect(await ended(zr, long)).toMatchObject({ continuations: 1, result: expect.stringContaining('Mind the cache') });
  expect(turnsOf('task-held-long')[1]!.latest).toContain('Mind the cache');
  await ended(zr, queued);
  expect(turnsOf('task-queued').map(({ latest }) => latest)).toEqual([expect.stringContaining('Before you start')]);

  await eventually(() => expect(logs.seen.stdout.match(/"run_ended"/g)).toHaveLength(4));
  for (const run of [once, short, long, queued]) {
    const { items } = (await (await zr.http(`/v1/runs/${run}/events`)).json()) as { items: object[] };
    const printed = jsonLines(logs.seen.stdout).filter(({ run_id }) => run_id === run);
    expect(printed).toEqual(items.map((event) => ({ run_id: run, ...event })));
  }

  const coding = zr.startRun(createRepo(), [], { stdin: 'task-held-code' });
  await hold.reached('task-held-code');
  const sent = zr.start(['steer', 'coder', 'Keep it short', '--run', await coding.id()]);
  await sent.shows('stage 1');
  hold.open('task-held-code');
  expect(await sent.exited).toMatchObject({ code: 0, stderr: expect.not.stringContaining('before its agent saw') });
  expect((await coding.ended()).record.status).toBe('COMPLETED');
  expect(turnsOf('task-held-code')[1]!.latest).toContain('From steer:ana: Keep it short');
});

test('a thousand waiting triggers keep their order and hold up no other zombie', { tags: ['long'] }, async () => {
  const zr = new Installation();
  const hold = holds();
  const model = await zr.model(async (turn) => {
    await hold.at(taskOf(turn));
    return say('Done.');
  });
  await zr.serve();
  await install(zr, createBundle('busy'));
  await install(zr, createBundle('calm'));
  const tasks = ['task-held-first', ...Array.from({ length: 19 }, (_, at) => `task-${at}`), 'task-held-later'];
  for (const task of tasks) await steer(zr, 'busy', task);
  const flood = async () => {
    for (let sent = 0; sent < 49; sent++) await steer(zr, 'busy', 'task-flood', { actor: 'script' });
  };
  await Promise.all(Array.from({ length: 20 }, flood));
  await hold.reached('task-held-first');

  expect((await ended(zr, await steer(zr, 'calm', 'task-calm'))).status).toBe('COMPLETED');
  expect(await statusOf(zr, 'busy')).toMatchObject({ running: 1, waiting: 1000 });

  const events = async (...args: string[]) => jsonLines((await zr.cli(['events', 'busy', '--json', ...args])).stdout);
  const all = await events('--since', '2h');
  expect(new Set(all.map(({ run_id }) => run_id)).size).toBe(1001);
  expect(all.map(({ status }) => status)).toEqual([...Array(1000).fill('QUEUED'), 'RUNNING']);
  expect(await events('--actor', '*:api', '--limit', '5')).toEqual(all.slice(980, 985));
  expect(await (await zr.http('/v1/zombies/busy/events?since=2999-01-01T00:00:00Z')).json()).toMatchObject({
    items: [],
  });

  hold.open('task-held-first');
  await hold.reached('task-held-later');
  const answered = model.exchanges.map(({ turn }) => taskOf(turn)).filter((task) => /^task-\d/.test(task));
  expect(answered).toEqual(tasks.slice(1, -1));
  expect(await statusOf(zr, 'busy')).toMatchObject({ running: 1, waiting: 980 });
});
