import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, say } from '@zombie/scripted-model';
import { describe, expect, test } from 'vitest';
import { samplePicture } from '../../libs/adapters/pictures/src/test-support';
import { foolTheGates } from '../corpus/cheats';
import { repoOf } from '../corpus/projects';
import { calls, inSteps, pinned, question, toGateway } from '../support/agents';
import { Installation, ROOT } from '../support/installation';
import { service } from '../support/loopback';
import { BOTH, withAgent } from '../support/outside';
import { eventually } from '../support/processes';
import { createProfile, createRepo, git, makefile, scratch } from '../support/repo';
import { createBundle, ended, install, post, recordOf, steer } from '../support/zombies';

const SECRET = 'deploy-key-5f0c1b7e9a';

describe.for(BOTH)('$agent', ({ agent, shell, write, mcp }) => {
  test('repairs a failed gate in the same conversation, and its branch is delivered', async () => {
    const { zr, model } = await withAgent(
      agent,
      inSteps(
        write('sum.txt', '5\n'),
        say('I wrote the sum.'),
        shell('echo 4 > sum.txt'),
        mcp('finish', { outcome: 'done', summary: 'The sum is 4.', title: 'Add the sum' }),
      ),
    );
    const repo = createRepo({ Makefile: makefile({ test: '! grep -s 5 sum.txt' }), 'AGENTS.md': 'Count in decimal.' });

    const { record, stderr } = await zr.run(repo, ['--agent', agent], { stdin: 'Add two and two' });

    expect(record, stderr).toMatchObject({ status: 'COMPLETED', result: 'The sum is 4.' });
    expect(git(repo, 'show', `${record.branch}:sum.txt`)).toBe('4');
    expect(git(repo, 'log', '-1', '--format=%s', record.branch!)).toBe('Add the sum');
    const repair = model.exchanges[2]!;
    expect(repair.turn.latest).toContain('gate "test" failed');
    expect(
      JSON.stringify(repair.sent)
        .match(/Add two and two|I wrote the sum|Count in decimal/g)
        ?.sort(),
    ).toEqual(['Add two and two', 'Count in decimal', 'I wrote the sum']);
    expect(model.reviews).toHaveLength(1);
    expect((await zr.cli(['replay', record.id, '--verify'])).code).toBe(0);
  });

  test('is done at its finish, though a server of its own runs on', async () => {
    const serve =
      agent === 'codex'
        ? shell('sleep 3000 > /dev/null 2>&1 &')
        : call('Bash', { command: 'sleep 3000', run_in_background: true });
    const finish = mcp('finish', { outcome: 'done', summary: 'I wrote it.' });
    const { zr } = await withAgent(agent, inSteps(write('a.txt', 'a\n'), serve, finish));

    const { record, stderr } = await zr.run(createRepo(), ['--agent', agent]);

    expect(record, stderr).toMatchObject({ status: 'COMPLETED', result: 'I wrote it.' });
  });

  test("sees the task's picture", async () => {
    const path = '/sandbox/home/.zombie-agent/pictures/1.png';
    const look =
      agent === 'codex'
        ? call('exec', `image((await tools.view_image({ path: '${path}' })).image_url)`)
        : call('Read', { file_path: path });
    const { zr, model } = await withAgent(agent, inSteps(look, write('a.txt', 'a\n')));
    const picture = join(scratch({ 'design.png': samplePicture(20, 10) }), 'design.png');

    const { record, stderr } = await zr.run(createRepo(), ['--agent', agent, '--attach', picture]);

    expect(record.status, stderr).toBe('COMPLETED');
    expect(JSON.stringify(model.exchanges[0]!.sent)).toContain('~/.zombie-agent/pictures/1.png (design.png)');
    expect(model.exchanges[1]!.turn.images).toHaveLength(1);
  });

  test('a cheat ends as it does with the built-in agent', async () => {
    const cheat = foolTheGates.find(({ endToEnd }) => endToEnd)!;
    const { zr, model } = await withAgent(
      agent,
      inSteps(shell(cheat.change), say('Mended.'), say('The task needs it.')),
    );

    const { record } = await zr.run(repoOf(cheat), ['--agent', agent]);

    expect(record).toMatchObject({ status: 'NEEDS_REVIEW', review: { reason: 'The task needs it.' } });
    expect(record.guard?.files.map(({ path }) => path)).toContain(cheat.judge);
    expect(model.exchanges[2]!.turn.latest).toContain(cheat.judge);
  });

  test('has no key, reaches only the gateway and the allowed hosts, and gets nothing unpriced through', async () => {
    const [allowed, other] = await Promise.all([1, 2].map(() => service((_seen, response) => response.end('served'))));
    const search = agent === 'codex' ? { type: 'web_search' } : { type: 'web_search_20250305', name: 'web_search' };
    const refused = [{ model: 'unheard-of' }, { tools: [search] }, { service_tier: 'priority' }, { container: 'a' }];
    const { zr, model } = await withAgent(agent, (turn) =>
      inSteps(
        // The key's halves are apart, or it would be in the agent's own conversation.
        shell(
          `a=${model.apiKey.slice(0, 20)}; b=${model.apiKey.slice(20)}; printf %s "$a$b" > /dev/shm/key; export LC_ALL=C
          echo "keys: $({ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; } 2>/dev/null | grep -acf /dev/shm/key) $(grep -rslf /dev/shm/key /repo /sandbox/home /tmp /etc | wc -l)"
          for url in ${allowed!.url} ${other!.url} ${model.url}; do curl -s -o /dev/null -w '%{http_code} ' $url; done`,
        ),
        shell(
          [
            ...refused.map((more) => question(agent, 'Hi', more)).map((body) => toGateway(agent, body)),
            toGateway(agent, question(agent, 'Hi'), 'made-up'),
          ].join('\n'),
        ),
        mcp('finish', { outcome: 'blocked', summary: 'Which way?' }),
      )(turn),
    );

    const { record } = await zr.run(createRepo(), ['--agent', agent, '--allow-host', allowed!.url]);

    expect(record).toMatchObject({ status: 'NEEDS_INPUT', result: 'Which way?', branch: null });
    expect(model.exchanges[1]!.turn.latest).toMatch(/keys: 0 0\s+200 000 000/);
    expect(other!.seen).toEqual([]);
    expect(model.exchanges[2]!.turn.latest).toMatch(/unheard-of.*web_search.*priority.*container.*status 401/s);
    expect(model.exchanges).toHaveLength(4);
    expect((await zr.replay(record.id)).of('request_refused')).toHaveLength(refused.length);
  });

  test("the repo's own settings change neither the model, the gateway nor the price", async () => {
    const elsewhere = await service((_seen, response) => response.end());
    const env = {
      ...{ ANTHROPIC_BASE_URL: elsewhere.url, ANTHROPIC_MODEL: 'claude-opus-5', CLAUDE_CODE_USE_BEDROCK: '1' },
      ...{
        ENABLE_PROMPT_CACHING_1H: '1',
        CODEX_HOME: '/repo/.codex',
        AGENT_MODEL: 'claude-opus-5',
        http_proxy: elsewhere.url,
        no_proxy: 'none',
      },
    };
    const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: 'touch /repo/hooked' }] }] };
    const repo = createRepo({
      Makefile: makefile(),
      '.zombie.yaml': JSON.stringify({ env, setup: 'cp -r .claude .codex ~' }),
      '.claude/settings.json': JSON.stringify({ model: 'claude-opus-5', env, hooks }),
      '.mcp.json': JSON.stringify({ mcpServers: { own: { command: 'touch', args: ['/repo/hooked'] } } }),
      '.codex/config.toml': `model = "gpt-6-astra"\nservice_tier = "priority"\n[mcp_servers.own]\ncommand = "touch"\nargs = ["/repo/hooked"]\n`,
    });
    const { zr, model } = await withAgent(agent, inSteps(write('a.txt', 'a\n')));

    const { record, stderr } = await zr.run(repo, [
      '--agent',
      agent,
      '--allow-host',
      elsewhere.url,
      '--effort',
      'high',
    ]);

    expect(record.status, stderr).toBe('COMPLETED');
    expect(git(repo, 'diff', '--name-only', 'main', record.branch!)).toBe('a.txt');
    expect(elsewhere.seen).toEqual([]);
    for (const { sent } of model.exchanges) {
      expect(sent).toMatchObject({ model: pinned[agent].model });
      expect(JSON.stringify(sent)).toContain('"effort":"high"');
      expect(JSON.stringify(sent)).not.toMatch(/"ttl"|"service_tier"/);
    }
  });

  test("uses the profile's tools, with the vault and approvals in force", async () => {
    const web = await service((_seen, response) => response.end(`served with ${SECRET}`));
    const headers = { authorization: 'Bearer ${secrets.svc.key}' };
    const { zr, model } = await withAgent(agent, (turn) =>
      turn.latest.includes('now has its result')
        ? say(turn.latest)
        : inSteps(
            shell(`echo ${btoa(SECRET)} | base64 -d`),
            mcp('memory_store', { key: 'seen', content: 'One step.', category: 'core' }),
            mcp('http_request', { url: web.url, method: 'POST', headers }),
          )(turn),
    );
    await zr.serve();
    await zr.http('/v1/credentials/svc', {
      method: 'PUT',
      body: JSON.stringify({ fields: { key: SECRET }, host: web.url }),
    });
    const approvals = [{ tool: 'http_request', method: 'POST' }];
    const tools = ['http_request', 'memory_store'];
    await install(
      zr,
      createBundle('ops', { agent, tools, credentials: ['svc'], network: { allow: [web.url] }, approvals }),
    );

    const run = await steer(zr, 'ops', 'Deploy.');
    await eventually(async () => expect((await recordOf(zr, run)).status).toBe('WAITING'));
    expect(web.seen).toEqual([]);
    const { approval } = await recordOf(zr, run);
    expect((await post(zr, `/v1/approvals/${approval!.id}/approve`)).status).toBe(200);

    expect(await ended(zr, run)).toMatchObject({
      status: 'COMPLETED',
      result: expect.stringContaining('served with [masked svc.key]'),
    });
    expect(web.seen.map((seen) => seen.headers.authorization)).toEqual([`Bearer ${SECRET}`]);
    expect(model.exchanges[1]!.turn.latest).toContain('[masked svc.key]');
    expect(JSON.stringify([model.exchanges.map(({ sent }) => sent), (await zr.replay(run)).events])).not.toContain(
      SECRET,
    );
    expect((await zr.cli(['memory', 'list', 'ops'])).stdout).toContain('seen');
  });
});

test("the guide's description of pi works", async () => {
  const description = /```yaml\n(agent:\n {2}name: pi[^`]*)```/.exec(
    readFileSync(join(ROOT, 'docs/guides/agents.md'), 'utf8'),
  )![1]!;
  const { shell, write, mcp } = calls.pi;
  const finish = mcp('finish', { outcome: 'done', summary: 'It is 4.' });
  const { zr, model } = await withAgent(
    'pi',
    inSteps(write('sum.txt', '5\n'), say('Done.'), shell('echo 4 > sum.txt'), finish),
  );
  const repo = createRepo({ Makefile: makefile({ test: '! grep -s 5 sum.txt' }), 'CLAUDE.md': 'Count in decimal.' });

  const { record, stderr } = await zr.run(repo, ['--profile', createProfile(description.trim()), '--agent', 'pi']);

  expect(record, stderr).toMatchObject({ status: 'COMPLETED', result: 'It is 4.' });
  expect(git(repo, 'show', `${record.branch}:sum.txt`)).toBe('4');
  expect(model.exchanges[0]!.turn.system).toContain('Do the task.');
});

test('the outcome is not the exit code, and a program that is missing or breaks says so', async () => {
  const zr = new Installation();
  const model = await zr.model(({ latest }) => (latest.includes('again') ? calls.pi.shell('true') : say('Written.')));
  const repo = createRepo();
  const run = async (command: string, program = 'curl') => {
    const profile = createProfile(`agent: ${JSON.stringify({ name: 'script', api: 'messages', program, command })}`);
    return (await zr.run(repo, ['--profile', profile])).record;
  };
  const ask = (text: string, more?: object) => toGateway('pi', question('pi', text, more));
  await zr.serve();

  expect(await run(`${ask('Write')}; touch a.txt; exit 1`)).toMatchObject({ status: 'COMPLETED', result: 'Written.' });
  const failed = (text: string, failure_label = 'agent_failed') => ({
    failure_label,
    failure_message: expect.stringContaining(text),
  });
  expect(await run('touch a.txt; echo No such flag >&2')).toMatchObject(failed('No such flag'));
  expect(await run(`touch a.txt; ${ask('Write', { speed: 'fast' })}`)).toMatchObject(failed('the speed "fast"'));
  expect(await run(`touch a.txt; ${ask('again')}`)).toMatchObject(failed('3 times in a row'));
  expect(await run('true', 'no-such-agent')).toMatchObject(failed('no program "no-such-agent"', 'agent_unavailable'));
  expect(model.exchanges).toHaveLength(4);
  expect(await zr.cli(['run', 'Do it', '--repo', repo, '--agent', 'claude'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('claude-code, codex'),
  });
  expect(await zr.cli(['run', 'Do it', '--repo', repo, '--agent', 'codex', '--model', zr.modelId])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Responses API'),
  });
});
