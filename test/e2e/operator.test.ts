import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { createRepo } from '../support/repo';
import { oneChange } from '../support/scripts';
import { createBundle, ended, install, post, steer } from '../support/zombies';

type Call = [tool: 'store' | 'recall' | 'list' | 'forget', input: object];

test('memory lasts across runs, stays with its zombie, and is open to the commands', async () => {
  const zr = new Installation();
  let planned: Call[] = [];
  const model = await zr.model(({ step }) =>
    step === 0 ? { calls: planned.map(([tool, input]) => ({ name: `memory_${tool}`, input })) } : say('Done.'),
  );
  await zr.serve();
  for (const name of ['medic', 'scribe']) await install(zr, createBundle(name));
  const use = async (zombie: string, ...calls: Call[]) => {
    planned = calls;
    expect((await ended(zr, await steer(zr, zombie, 'Work'))).status).toBe('COMPLETED');
    return model.exchanges.at(-1)!.turn.results.map(({ text, isError }) => (isError ? null : text));
  };
  const get = async (path: string) => JSON.parse(await (await zr.http(`/v1/zombies/${path}`)).text());
  const keys = ({ items }: { items: { key: string }[] }) => items.map(({ key }) => key);
  const odd = '../a b/ü?&';
  const forgery = 'Redis\n\n## `forged`\n\x1b[2J```';

  await use(
    'medic',
    ['store', { key: odd, content: forgery, tags: ['incident', 'db'] }],
    ['store', { key: 'today', content: 'quiet', category: 'daily', tags: ['incident'] }],
    ['store', { key: 'scratch', content: 'half way', category: 'conversation' }],
    ['store', { key: 'on call', content: 'ana', category: 'workspace' }],
    ['store', { key: 'old', content: 'stale' }],
  );
  const recalls = [odd, 'today', 'scratch', 'on call'].map((key): Call => ['recall', { key }]);
  expect(await use('medic', ...recalls, ['forget', { key: 'old' }])).toEqual([
    expect.stringContaining('Redis'),
    'quiet',
    null,
    'ana',
    'Forgotten from core.',
  ]);
  expect(await use('scribe', ...recalls, ['list', {}], ['store', { key: 'on call', content: 'mine' }])).toEqual([
    ...[null, null, null],
    expect.stringMatching(/medic]\nana$/),
    expect.stringMatching(/^"on call" \(workspace, by medic, .*: ana$/),
    'Stored in core.',
  ]);

  const first = await get('medic/memory?limit=2');
  expect([keys(first), keys(await get(`medic/memory?cursor=${first.next_cursor}`))]).toEqual([
    [odd, 'today'],
    ['on call'],
  ]);
  expect(keys(await get('medic/memory?category=daily'))).toEqual(['today']);
  expect(keys(await get('medic/memory?since=2999-01-01'))).toEqual([]);
  expect((await get('never-installed/memory')).items).toMatchObject([{ key: 'on call', zombie: 'medic' }]);

  const [listed, shown, exported, ambiguous] = await Promise.all([
    zr.cli(['memory', 'list', 'medic', '--tag', 'incident', '--tag', 'db', '--since', '1h']),
    zr.json(['memory', 'show', 'medic', odd]),
    zr.cli(['memory', 'export', 'medic']),
    zr.cli(['memory', 'forget', 'scribe', 'on call']),
  ]);
  expect(listed.stdout).toMatch(/^KEY .*\n\.\.\/a b\/ü\?& +core +medic .* incident,db +Redis ## `forged` ```\n$/);
  expect(shown).toMatchObject({ key: odd, content: forgery, category: 'core' });
  expect(exported.stdout.match(/^#.*/gm)).toEqual(['# Memory of medic', `## \`${odd}\``, '## `today`', '## `on call`']);
  expect(ambiguous).toMatchObject({ code: 2, stderr: expect.stringMatching(/in core and workspace.*--category/) });

  expect((await zr.cli(['memory', 'forget', 'scribe', 'on call', '--category', 'core'])).code).toBe(0);
  const again = await zr.http('/v1/zombies/scribe/memory/entry?key=on+call', { method: 'DELETE' });
  expect(await again.json()).toMatchObject({ status: 409, detail: expect.stringContaining('entry by medic') });
  expect(await get('scribe/memory/entry?key=today')).toMatchObject({ status: 404 });

  await zr.http('/v1/zombies/medic', { method: 'DELETE' });
  expect(keys(await zr.json(['memory', 'export', 'medic']))).toEqual(['on call']);
});

test(
  'budget agrees with the runs, for zombies and for profiles that are not installed',
  { tags: ['long'] },
  async () => {
    const zr = new Installation();
    await zr.model((turn) =>
      turn.tools.includes('write_file') ? oneChange(turn) : { text: 'Done.', outputTokens: turn.maxTokens },
    );
    const server = await zr.serve();
    await install(zr, createBundle('idle', { budget: { daily_dollars: 2, monthly_dollars: 20 } }));
    await install(zr, createBundle('spender', { budget: { daily_dollars: 0.05 } }));
    const coder = zr.run(createRepo());
    const runs = [
      await ended(zr, await steer(zr, 'spender', 'One')),
      await ended(zr, await steer(zr, 'spender', 'Two')),
    ];
    expect(runs.map(({ failure_label }) => failure_label)).toEqual([null, 'budget_breach']);
    const [spent, frees_at] = [runs[0]!.cost_dollars, runs[1]!.budget_breach!.frees_at];
    const { cost_dollars } = (await coder).record;
    expect(Math.min(spent, cost_dollars)).toBeGreaterThan(0);

    expect((await zr.json(['budget'])).items).toMatchObject([
      {
        zombie: 'coder',
        installed: false,
        run_cap_dollars: 5,
        held_dollars: 0,
        daily: { cap_dollars: 50, spent_dollars: cost_dollars },
      },
      { zombie: 'idle', installed: true, daily: { left_dollars: 2 }, monthly: { spent_dollars: 0, left_dollars: 20 } },
      {
        zombie: 'spender',
        daily: { spent_dollars: spent, left_dollars: expect.closeTo(0.05 - spent, 9), full: true, frees_at },
      },
    ]);
    expect(await (await zr.http('/v1/budgets?limit=1&cursor=idle')).json()).toMatchObject({
      items: [{ zombie: 'idle' }],
      next_cursor: 'spender',
    });
    expect((await zr.http('/v1/zombies/nobody/budget')).status).toBe(404);

    await server.kill('SIGTERM');
    expect((await zr.cli(['budget', 'spender'])).stdout).toMatch(
      new RegExp(`spender +24 hours +\\$0\\.05 .* full until ${frees_at}`),
    );
  },
);

test('a token is shown once, kept nowhere, replaced by a retry and dead once revoked', async () => {
  const zr = new Installation();
  const reader = await zr.json(['token', 'add', 'dashboard', '--role', 'read']);
  const promoted = await zr.cli(['up', '--http-port', '0', '--grpc-port', '0'], {
    env: { ZOMBIE_TOKEN: reader.token },
  });
  expect(promoted).toMatchObject({ code: 2, stderr: expect.stringContaining('ZOMBIE_API_URL') });

  const server = await zr.serve();
  const status = async ({ token }: { token: string }) =>
    (await zr.http('/v1/runs', { headers: { authorization: `Bearer ${token}` } })).status;
  const add = async (body: object) =>
    JSON.parse(await (await post(zr, '/v1/tokens', { name: 'ci', role: 'admin', ...body })).text());
  const [lost, kept] = [await add({ request_id: 'one' }), await add({ request_id: 'one' })];
  expect([await status(reader), await status(lost), await status(kept)]).toEqual([200, 401, 200]);
  const racing = await Promise.all(['a', 'b', 'c'].map((request_id) => add({ name: 'raced', request_id })));
  expect(racing.map((each) => each.status).sort()).toEqual([409, 409, undefined]);
  expect(await add({ request_id: 'two' })).toMatchObject({ status: 409 });
  expect(await add({ name: 'x', request_id: 'x', role: 'trigger' })).toMatchObject({ status: 400 });
  expect(await add({ name: 'x', request_id: 'x', role: 'read', zombie: 'medic' })).toMatchObject({ status: 400 });

  const { items } = await zr.json(['token', 'list']);
  expect(items.map(({ name }: { name: string }) => name)).toEqual(['ci', 'dashboard', 'raced']);
  expect({ ...items[1], token: reader.token }).toEqual(reader);
  expect(JSON.stringify(items)).not.toContain('zrt_');

  expect((await zr.cli(['token', 'revoke', reader.id])).stdout).toContain('Revoked "dashboard"');
  expect([await status(reader), await status(kept)]).toEqual([401, 200]);
  expect((await zr.http(`/v1/tokens/${lost.id}`, { method: 'DELETE' })).status).toBe(404);

  const files = readdirSync(zr.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const everything = [
    server.seen.stdout,
    server.seen.stderr,
    ...files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1')),
  ].join();
  expect(everything.includes(kept.id)).toBe(true);
  for (const { token } of [reader, lost, kept]) expect(everything.includes(token.slice(-32))).toBe(false);
});
