import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { inOrder, say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { eventually, latch, processesNaming } from '../support/processes';
import { createProfile, createRepo, git, makefile } from '../support/repo';
import { oneChange, shell, write } from '../support/scripts';

const nothingLeft = (zombie: Installation, ...marks: string[]) =>
  eventually(() => expect([zombie.home, ...marks].flatMap(processesNaming)).toEqual([]));
const running = (command: string) =>
  eventually(() => expect(processesNaming(command).some((line) => line.startsWith(command))).toBe(true));

test('two commands at once both work, also when the one that hosts leaves first', { tags: ['long'] }, async () => {
  const repo = createRepo();
  const zombie = new Installation();
  const secondIsIn = latch();
  const model = await zombie.model(async (turn) => {
    if (turn.opening.includes('First')) {
      await secondIsIn.opened;
      return oneChange(turn);
    }
    secondIsIn.open();
    // Keeps working for as long as the first command is there.
    return firstLeft ? say('Done.') : shell('echo turn >> turns.txt; sleep 0.3');
  });
  let firstLeft = false;

  const first = zombie.startRun(repo, [], { stdin: 'First' });
  await first.shows('stage 1');
  const second = zombie.startRun(repo, [], { stdin: 'Second' });
  expect((await first.ended()).record.status).toBe('COMPLETED');
  firstLeft = true;
  const { record } = await second.ended();

  expect(record).toMatchObject({ status: 'COMPLETED', estimated_dollars: 0 });
  const log = await zombie.replay(record.id);
  expect(new Set(log.of('run_claimed').map(({ worker }) => worker)).size).toBe(2);
  const requests = model.exchanges.filter(({ turn }) => turn.opening.includes('Second')).length;
  expect(log.of('model_replied')).toHaveLength(requests + 1); // And the reviewer's.
  expect(git(repo, 'show', `${record.branch}:turns.txt`).split('\n')).toHaveLength(requests - 1);
  await nothingLeft(zombie);
  expect(readdirSync(join(zombie.home, 'checkouts/1')).filter((name) => name.startsWith('run_'))).toEqual([]);
});

test("commands that start together all work, and none uses another's key", { tags: ['long'] }, async () => {
  const repo = createRepo();
  const zombie = new Installation();
  const own = await zombie.model(oneChange);
  const first = zombie.startRun(repo);
  const other = await zombie.model(oneChange);
  const results = await Promise.all([
    first.ended(),
    zombie.run(repo),
    zombie.cli(['runs', 'list']),
    zombie.cli(['run', '--check', '--repo', repo]),
  ]);
  expect(results.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  expect([own.exchanges.length, other.exchanges.length]).toEqual([2, 2]);
});

test(
  'after SIGKILL nothing stays behind, reading and other keys leave the run alone, and run wait carries it on',
  { tags: ['long'] },
  async () => {
    const repo = createRepo();
    const zombie = new Installation();
    const model = await zombie.model(inOrder(write('a.txt', 'a'), shell('sleep 876543'), say('Done.')));
    const command = zombie.startRun(repo);
    const id = await command.id();
    await running('sleep 876543');

    await command.kill('SIGKILL');
    await nothingLeft(zombie, 'sleep 876543');

    const before = (await zombie.replay(id)).events;
    expect((await zombie.cli(['run', 'status', id])).stderr).toContain('Nothing is working on it');
    expect((await zombie.json(['runs', 'list', '--status', 'running'])).items).toMatchObject([{ id }]);
    expect((await zombie.cli(['run', 'diff', id])).stdout).toContain('a.txt');
    expect((await zombie.cli(['run', '--check', '--repo', repo])).code).toBe(0);
    const [ownKey, ownUrl] = [zombie.env.ANTHROPIC_API_KEY, zombie.env.ANTHROPIC_BASE_URL];
    // Slow enough for the killed run's lease to run out meanwhile.
    await zombie.model(inOrder(shell('sleep 7; touch b'), say('Done.')));
    expect((await zombie.run(repo)).code).toBe(0);
    Object.assign(zombie.env, { ANTHROPIC_API_KEY: ownKey, ANTHROPIC_BASE_URL: ownUrl });
    expect((await zombie.replay(id)).events).toEqual(before);
    expect(model.exchanges).toHaveLength(2);

    const record = await zombie.json(['run', 'wait', id]);

    expect(model.exchanges[2]?.turn.results[0]?.text).toContain('outcome of this command is unknown');
    expect(git(repo, 'show', `${record.branch}:a.txt`)).toBe('a');
    await nothingLeft(zombie);
  },
);

test('a killed run is cancelled with no server and no key, and its lost request is charged at its worst case', async () => {
  const zombie = new Installation();
  const model = await zombie.model(inOrder({ text: 'Thinking', failMidStream: 'hang' }));
  const command = zombie.startRun(createRepo());
  const id = await command.id();
  await eventually(() => expect(model.exchanges).toHaveLength(1));
  await command.kill('SIGKILL');

  const record = await zombie.json(['run', 'cancel', id], { env: { ANTHROPIC_API_KEY: undefined } });

  expect(record).toMatchObject({ status: 'CANCELLED', stages: [{ ended: 'cancelled' }] });
  const [request] = (await zombie.replay(id)).of('model_requested');
  expect([record.cost_dollars, record.estimated_dollars]).toEqual(Array(2).fill(request.worst_case_nanos / 1e9));
});

test('Ctrl-C cancels the run in mid-gate', async () => {
  const zombie = new Installation();
  await zombie.model(oneChange);
  const command = zombie.startRun(createRepo({ Makefile: makefile({ lint: 'sleep 876544' }) }));
  await running('sleep 876544');

  await command.kill('SIGINT');

  expect(await command.ended()).toMatchObject({ code: 1, record: { status: 'CANCELLED', branch: null } });
  await nothingLeft(zombie, 'sleep 876544');
});

test('a cancel stops a command also while the server is stopping', { tags: ['long'] }, async () => {
  const zombie = new Installation();
  await zombie.model(() => shell('sleep 876547'));
  const server = await zombie.serve();
  const { record } = await zombie.run(createRepo(), ['--detach']);
  await running('sleep 876547');

  const stopped = server.kill('SIGTERM');
  await server.shows('Stopping');

  expect((await zombie.json(['run', 'cancel', record.id])).status).toBe('CANCELLED');
  expect((await stopped).code).toBe(0);
});

test('--timeout ends a run in mid-command', async () => {
  const zombie = new Installation();
  await zombie.model(() => shell('sleep 876545'));
  const { record } = await zombie.run(createRepo(), ['--timeout', '2s']);
  expect(record).toMatchObject({ status: 'FAILED', failure_label: 'timeout' });
  await nothingLeft(zombie, 'sleep 876545');
});

test(
  'up carries detached runs in order, cancels one in line, creates the branches and stops cleanly',
  { tags: ['long'] },
  async () => {
    const repo = createRepo();
    const zombie = new Installation();
    const go = latch();
    const model = await zombie.model(async (turn) => (await go.opened, oneChange(turn)));
    const server = await zombie.serve();
    const connection = join(zombie.home, 'connection.json');
    expect(statSync(connection).mode & 0o777).toBe(0o600);
    expect((await zombie.cli(['up', '--http-port', '0'])).stderr).toContain('already running');

    const detach = ['--detach', '--profile', createProfile('concurrency: 1')];
    const ids: string[] = [];
    for (const stdin of ['One', 'Two', 'Three']) {
      ids.push((await zombie.run(repo, detach, { stdin, env: { ANTHROPIC_API_KEY: undefined } })).record.id);
    }
    const statuses = async () =>
      (await zombie.json(['runs', 'list'])).items.map(({ status }: { status: string }) => status);
    expect(await statuses()).toEqual(['QUEUED', 'QUEUED', 'RUNNING']);
    expect((await zombie.json(['run', 'cancel', ids[1]!])).status).toBe('CANCELLED');
    go.open();

    await eventually(() => expect(git(repo, 'branch', '--list', 'zombie/*').split('\n')).toHaveLength(2));
    expect(await statuses()).toEqual(['COMPLETED', 'CANCELLED', 'COMPLETED']);
    expect(model.exchanges.map(({ turn }) => /One|Two|Three/.exec(turn.opening)?.[0])).toEqual([
      'One',
      'One',
      'Three',
      'Three',
    ]);
    const page = await zombie.json(['runs', 'list', '--limit', '2']);
    expect(await zombie.json(['runs', 'list', '--cursor', page.next_cursor])).toMatchObject({
      items: [{ id: ids[0] }],
      next_cursor: null,
    });

    expect((await server.kill('SIGTERM')).code).toBe(0);
    expect(existsSync(connection)).toBe(false);
    await nothingLeft(zombie);
  },
);

test('a run that is held up says by what, and doctor names the missing service', { tags: ['long'] }, async () => {
  const zombie = new Installation();
  await zombie.externalNats();
  await zombie.model(oneChange);
  await Promise.all(['ingress', 'scheduler', 'agent-executor'].map((name) => zombie.serve(['serve', name])));
  const [repo, profile] = [createRepo(), ['--profile', createProfile('concurrency: 1')]];

  await zombie.startRun(repo, profile).shows('Not running: gate-runner, budget-ledger, memory');
  expect(await zombie.cli(['doctor'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Not running: gate-runner'),
  });
  await zombie.startRun(repo, profile).shows('Waiting in line');
});

test(
  'a stalled executor is fenced, and another finishes its run without repeating the command',
  { tags: ['long'] },
  async () => {
    const repo = createRepo();
    const zombie = new Installation();
    await zombie.externalNats();
    const model = await zombie.model(inOrder(shell('sleep 2.876546; echo once >> count.txt'), say('Done.')));
    const serve = (name: string) => zombie.serve(['serve', name]);
    const [stalled] = await Promise.all(
      ['agent-executor', 'ingress', 'scheduler', 'gate-runner', 'budget-ledger', 'memory'].map(serve),
    );
    const command = zombie.startRun(repo);
    await running('sleep 2.876546');

    process.kill(stalled!.pid!, 'SIGSTOP');
    await serve('agent-executor');
    await command.shows('taken over');
    process.kill(stalled!.pid!, 'SIGCONT');
    const { record } = await command.ended();

    expect(git(repo, 'show', `${record.branch}:count.txt`)).toBe('once');
    expect(model.exchanges).toHaveLength(2);
    expect((await stalled!.kill('SIGTERM')).code).toBe(0);
    expect((await zombie.replay(record.id)).of('tool_finished').filter(({ name }) => name === 'shell')).toHaveLength(1);
  },
);
