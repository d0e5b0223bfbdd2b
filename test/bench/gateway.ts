// What the gateway adds to a request, and what the runtime adds to an outside agent's job.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { removeFolder } from '@zombie/checkout';
import { ensureProgram } from '@zombie/embedded';
import { localSandbox, runCommand } from '@zombie/sandbox';
import { say, startScriptedModel } from '@zombie/scripted-model';
import { calls, ensureAgents, pinned } from '../support/agents';
import { git, makefile, writeFiles } from '../support/repo';

const ROUNDS = Number(process.env.ROUNDS ?? 5);
const CALLS = 30;

const scratch = mkdtempSync(join(tmpdir(), 'zombie-bench-'));
const PATH = [...Object.values(await ensureAgents()).flatMap((folders) => folders.slice(0, 1)), process.env.PATH].join(
  delimiter,
);
const median = (samples: number[]) => samples.toSorted((a, b) => a - b)[samples.length >> 1]!;

function folderWith(files: Record<string, string>) {
  const folder = mkdtempSync(join(scratch, 'case-'));
  writeFiles(folder, files);
  return folder;
}

function repoWith(files: Record<string, string>) {
  const repo = folderWith({ Makefile: makefile(), ...files });
  for (const args of [
    ['init', '-b', 'main'],
    ['add', '.'],
    ['commit', '-m', 'Start'],
  ])
    git(repo, ...args);
  return repo;
}

async function output(program: string, args: string[], env: NodeJS.ProcessEnv) {
  const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  if (child.exitCode !== 0) throw new Error(`${args.join(' ')} failed:\n${stderr}`);
  return stdout;
}

/** A server of its own, as a team would have running. */
async function serve(url: string, key: string) {
  const { HOME, XDG_CACHE_HOME } = process.env;
  const env = {
    ...{ PATH, HOME, XDG_CACHE_HOME, ZOMBIE_HOME: folderWith({}) },
    ...{ ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: url, OPENAI_API_KEY: key, OPENAI_BASE_URL: `${url}/v1` },
  };
  const program = resolve(process.env.ZOMBIE_DIST ?? 'dist', 'zombiectl.js');
  const ports = ['http', 'grpc', 'nats'].flatMap((name) => [`--${name}-port`, '0']);
  const server = spawn(process.execPath, [program, 'up', ...ports], { env });
  await new Promise((ready) => {
    for (const stream of [server.stdout, server.stderr])
      stream.on('data', (line) => String(line).includes('is ready') && ready(0));
  });
  return {
    cli: (...args: string[]) => output(process.execPath, [program, ...args, '--json'], env),
    [Symbol.asyncDispose]: async () => void (server.kill(), await once(server, 'close')),
  };
}

/** Asks with a conversation that grows by a turn each time, with the pause of a quick tool, and prints the median. */
const CLIENT = String.raw`
const [url, key, tokens] = process.argv.slice(2);
const code = require('fs').readFileSync(__dirname + '/code.txt', 'utf8');
const messages = [], times = [];
const add = (n) => messages.push({ role: 'assistant', content: 'Step ' + n }, { role: 'user', content: code.substr((n * 997) % 40000, 2000) });
for (let n = 0; n * 500 < tokens; n++) add(n);
(async () => {
  for (let n = 0; n < 40; n++) {
    add(1000 + n);
    if (tokens < 10000 && n % 5 === 4) messages.splice(2);
    const body = Buffer.from(JSON.stringify({ model: 'claude-sonnet-5-6', messages, max_tokens: 32000, stream: true }));
    await new Promise((done) => setTimeout(done, 80));
    const began = performance.now();
    await new Promise((done) => require('http').request(url + '/v1/messages', { method: 'POST', headers: { 'x-api-key': key } },
      (response) => (response.statusCode === 200 ? response.resume().on('end', done) : process.exit(1))).end(body));
    times.push(performance.now() - began);
  }
  console.log(times.slice(10).sort((a, b) => a - b)[15]);
})();`;

async function requests() {
  const events = [
    { type: 'message_start', message: { usage: { input_tokens: 1000 } } },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: 'Done.' } },
    { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 2 } },
    { type: 'message_stop' },
  ].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  const model = createServer((request, response) => request.resume().on('end', () => response.end(events.join(''))));
  await once(model.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(model.address() as AddressInfo).port}`;
  await using server = await serve(url, 'made-up-key');
  const code = ['docs/architecture.md', 'libs/core/contracts/src/repo.ts', 'package-lock.json'].map((path) =>
    readFileSync(path, 'utf8'),
  );
  const repo = repoWith({ 'client.cjs': CLIENT, 'code.txt': code.join('').slice(0, 50_000) });

  const rows = [];
  for (const tokens of [2000, 200_000]) {
    const command = `"$AGENT_PROGRAM" client.cjs $AGENT_URL $AGENT_TOKEN ${tokens} > ms.txt`;
    const agent = { name: 'client', api: 'messages', program: process.execPath, command };
    const settings = { agent, trigger: 'api', tools: [], budget: { daily_dollars: 1000 } };
    const profile = folderWith({
      'SKILL.md': '---\nname: client\ndescription: Asks.\nversion: 1.0.0\n---\n\nAsk.\n',
      'TRIGGER.md': `---\n${JSON.stringify({ name: 'client', 'x-usezombie': settings })}\n---\n`,
    });
    const [direct, through]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      direct.push(Number(await output(process.execPath, [join(repo, 'client.cjs'), url, 'key', `${tokens}`], {})));
      const { branch } = JSON.parse(
        await server.cli('run', 'Ask away.', '--repo', repo, '--profile', profile, '--no-review'),
      );
      through.push(Number(git(repo, 'show', `${branch}:ms.txt`)));
    }
    const ms = { direct: median(direct), gateway: median(through), added: median(through) - median(direct) };
    rows.push({
      tokens,
      ...Object.fromEntries(Object.entries(ms).map(([name, value]) => [`${name} ms`, +value.toFixed(1)])),
    });
  }
  model.close().closeAllConnections();
  console.table(rows);
}

const BARE = {
  'claude-code': (url: string) =>
    `ANTHROPIC_BASE_URL=${url} ANTHROPIC_API_KEY=$KEY CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 "$PROGRAM" -p --dangerously-skip-permissions`,
  codex: (url: string) =>
    `"$PROGRAM" exec --dangerously-bypass-approvals-and-sandbox -c model_provider=own -c analytics.enabled=false -c features.plugins=false ` +
    `-c web_search=disabled -c 'model_providers.own={name="own",base_url="${url}/v1",env_key="KEY"}'`,
};

async function jobs() {
  const program = await ensureProgram('bwrap', process.env, console.error);
  const sandbox = localSandbox({ program, hostEnv: { ...process.env, PATH }, hidden: [] });
  const rows = [];
  for (const agent of ['claude-code', 'codex'] as const) {
    const { shell, write } = calls[agent];
    let replyMs = 0;
    const model = await startScriptedModel({
      async script({ step }) {
        if (replyMs > 0) await new Promise((done) => setTimeout(done, replyMs));
        if (step >= CALLS) return say('Done.');
        return step % 3 === 0 ? write(`file-${step}.txt`, `Text ${step}\n`) : shell(`cat Makefile; ls; echo ${step}`);
      },
    });
    await using server = await serve(model.url, model.apiKey);
    const located = sandbox.locate!(pinned[agent].program)!;

    async function bare() {
      const [checkout, home] = [repoWith({}), join(folderWith({}), 'home')];
      mkdirSync(home);
      const env = { KEY: model.apiKey, PROGRAM: located.path };
      const config = { checkout, home, gitDir: join(checkout, '.git'), ownsGit: true, env, memoryBytes: 2 ** 32 };
      const script = `began=$(date +%s%N); echo Do the job. | ${BARE[agent](model.url)} --model ${pinned[agent].model} >&2 && echo $(($(date +%s%N) - began))`;
      const done = await runCommand(
        sandbox,
        { ...config, readOnly: located.readOnly, allow: [model.url] },
        { script, timeoutMs: 600_000 },
      );
      if (done.exitCode !== 0) throw new Error(done.stderr.toString());
      return Number(done.stdout) / 1e9;
    }

    async function ours() {
      const [repo, began] = [repoWith({}), performance.now()];
      const { id } = JSON.parse(
        await server.cli('run', 'Do the job.', '--repo', repo, '--agent', agent, '--no-review'),
      );
      const whole = (performance.now() - began) / 1000;
      const log = (await server.cli('replay', id))
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      const at = (wanted: string) => Date.parse(log.find(({ type }) => type === wanted).at);
      return { whole, turn: (at('agent_ended') - at('stage_started')) / 1000 };
    }

    await ours();
    for (replyMs of [0, 200]) {
      const samples = [];
      for (let round = 0; round < ROUNDS; round++) samples.push({ alone: await bare(), ...(await ours()) });
      const [alone, turn, whole] = (['alone', 'turn', 'whole'] as const).map((key) =>
        median(samples.map((each) => each[key])),
      ) as [number, number, number];
      const ratio = (seconds: number) => +(seconds / alone).toFixed(2);
      rows.push({
        agent,
        'reply ms': replyMs,
        'bare s': +alone.toFixed(2),
        'its turn': ratio(turn),
        'whole run': ratio(whole),
      });
    }
    await model.close();
  }
  console.table(rows);
}

try {
  if (process.env.ONLY !== 'jobs') await requests();
  if (process.env.ONLY !== 'requests') await jobs();
} finally {
  await removeFolder(scratch);
}
