import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runCommand } from '@zombie/sandbox';
import { say, startScriptedModel, type Script } from '@zombie/scripted-model';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { configWith, sandboxWith, writeFiles } from '../../libs/adapters/sandbox/src/test-support';
import { calls, ensureAgents, inSteps, isSubagent, pinned, type AgentName } from '../support/agents';
import { smallServer } from '../support/mcp';

let folders: Record<AgentName, string[]>;
beforeAll(async () => void (folders = await ensureAgents()), 600_000);

/** The real program in a sandbox that reaches only the scripted model and an MCP server. */
async function start(name: AgentName, script: Script, { model: id = pinned[name].model, flags = '', env = {} } = {}) {
  const [model, mcp, session] = [await startScriptedModel({ script }), await smallServer(), randomUUID()];
  onTestFinished(() => model.close());
  const sandbox = sandboxWith({ PATH: folders[name].join(':') });
  const { path, readOnly, interpreter = '' } = sandbox.locate!(pinned[name].program)!;
  const config = { ...configWith({ 'old.txt': 'old\n' }), readOnly, allow: [model.url, mcp.origin] };
  config.env = {
    ...{ ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: model.apiKey },
    ...{ CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1', PI_OFFLINE: '1', PI_TELEMETRY: '0', ...env },
  };
  writeFiles(config.home, {
    'mcp.json': JSON.stringify({ mcpServers: { zombie: { type: 'http', url: mcp.url } } }),
    '.pi/agent/mcp.json': JSON.stringify({ mcpServers: { zombie: { url: mcp.url, exposure: 'direct' } } }),
    '.pi/agent/models.json': JSON.stringify({ providers: { anthropic: { baseUrl: model.url } } }),
    '.codex/config.toml': `model_provider = "scripted"
model_providers.scripted = { name = "scripted", base_url = "${model.url}/v1", env_key = "ANTHROPIC_API_KEY" }
mcp_servers.zombie = { url = "${mcp.url}", required = true }
web_search = "disabled"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false`,
  });
  let turns = 0;
  async function ask(prompt: string) {
    const again = turns++ > 0;
    const args = {
      'claude-code': `-p --dangerously-skip-permissions --mcp-config ~/mcp.json --${again ? 'resume' : 'session-id'} ${session}`,
      codex: `exec ${again ? 'resume --last' : ''} --dangerously-bypass-approvals-and-sandbox -`,
      pi: `-p --provider anthropic --session-id ${session}`,
    };
    const script = `${interpreter} ${path} ${args[name]} --model ${id} ${flags}`;
    const done = await runCommand(sandbox, config, { script, stdin: Buffer.from(prompt), timeoutMs: 100_000 });
    expect(model.rejections).toEqual([]);
    expect(done.exitCode, done.stderr.toString()).toBe(0);
    return model.exchanges.map(({ turn }) => turn);
  }
  return { ask, mcp, model, read: (file: string) => readFileSync(join(config.checkout, file), 'utf8') };
}

test.each(['claude-code', 'codex', 'pi'] as const)('%s carries out its scripted calls, and resumes', async (name) => {
  const { shell, write, mcp } = calls[name];
  const thinks = { thinking: 'Let me see', text: 'Looking.' };
  const steps = [
    write('old.txt', 'né\n\n"new"\n'),
    { ...shell('echo one; echo two'), ...thinks },
    mcp('find', { a: 1 }),
  ];
  const agent = await start(name, inSteps(...steps));
  await agent.ask('Fix the build');
  const turns = await agent.ask('The gate failed');

  expect(agent.read('old.txt')).toBe('né\n\n"new"\n');
  expect(agent.mcp.of('tools/call')).toMatchObject([{ params: { name: 'find', arguments: { a: 1 } } }]);
  const having = (text: string) => expect.stringContaining(text);
  expect(turns).toMatchObject([
    { step: 0, latest: having('Fix the build'), tools: expect.arrayContaining([shell('').calls![0]!.name]) },
    { step: 1 },
    { step: 2, results: [{ text: having('one\ntwo'), isError: false }] },
    { step: 3, results: [{ text: having('found') }] },
    { step: 4, opening: having('Fix the build'), latest: 'The gate failed', results: [] },
  ]);
  expect(turns.some(isSubagent)).toBe(false);
});

test.each(['claude-code', 'codex'] as const)('%s runs sub-agents together, and hears from each', async (name) => {
  const { shell, subagents } = calls[name];
  // Neither ends unless the other has begun.
  const meet = (me: string, other: string) => shell(`touch ${me}; until [ -e ${other} ]; do sleep 0.05; done`);
  const agent = await start(name, (turn) => {
    if (!isSubagent(turn)) return inSteps(subagents('Task left', 'Task right'))(turn);
    const [me, other] = turn.opening.includes('Task left') ? ['left', 'right'] : ['right', 'left'];
    return inSteps(meet(me, other), say(`Did ${me}`))(turn);
  });
  const turns = await agent.ask('Fix the build');
  expect(turns.filter(isSubagent).map(({ step }) => step)).toEqual([0, 0, 1, 1]);
  expect(
    JSON.stringify(turns.at(-1)?.body.messages)
      .match(/Did \w+/g)
      ?.sort(),
  ).toEqual(['Did left', 'Did right']);
});
