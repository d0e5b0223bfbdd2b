// How quickly a webhook is acknowledged, and how soon it reaches the model. Each is shown beside a floor: a bare Node
// server that syncs the body to disk, answers, and passes it on.
import { spawn } from 'node:child_process';
import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { say, startScriptedModel } from '@zombie/scripted-model';

const [PER_SECOND, SECONDS, IDLE_SAMPLES, GOAL_MS] = [200, 10, 100, 25];
const WARM_UP_SECONDS = 5;
const SECRET = 'a secret for the benchmark';
const home = mkdtempSync(join(tmpdir(), 'zombie-bench-'));
const agent = new Agent({ keepAlive: true });

let reached = () => {};
let thinkingMs = 0;
const model = await startScriptedModel({ script: () => (reached(), sleep(thinkingMs, say('Seen.'))) });
const { PATH, HOME, XDG_CACHE_HOME } = process.env;
const env = {
  PATH,
  HOME,
  XDG_CACHE_HOME,
  ZOMBIE_HOME: home,
  ANTHROPIC_API_KEY: model.apiKey,
  ANTHROPIC_BASE_URL: model.url,
};

async function start(args: string[]) {
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'ignore'] });
  const [line] = await once(child.stdout, 'data');
  return { line: String(line).trim(), stop: () => (child.kill(), once(child, 'exit')) };
}

const send = (method: string, url: string, body: string, headers: Record<string, string>) =>
  new Promise<void>((resolve, reject) => {
    const sent = request(
      url,
      { method, agent, headers: { 'content-type': 'application/json', ...headers } },
      (response) => {
        const { statusCode = 0 } = response;
        response.resume().on('end', () => (statusCode < 300 ? resolve() : reject(new Error(`${url}: ${statusCode}`))));
      },
    );
    sent.on('error', reject).end(body);
  });

function deliver(url: string) {
  const body = JSON.stringify({ id: randomUUID(), details: 'of the usual size. '.repeat(420) });
  const signature = `sha256=${createHmac('sha256', SECRET).update(body).digest('hex')}`;
  return send('POST', url, body, { 'x-github-event': 'deployment_status', 'x-hub-signature-256': signature });
}

const percentile = (samples: number[], share: number) =>
  samples.sort((a, b) => a - b)[Math.floor(samples.length * share)]!;

async function toModel(url: string) {
  const samples: number[] = [];
  for (let sample = 0; sample < IDLE_SAMPLES; sample++) {
    const began = performance.now();
    const seen = new Promise<number>((resolve) => (reached = () => resolve(performance.now())));
    await deliver(url);
    samples.push((await seen) - began);
    await sleep(100);
  }
  return percentile(samples, 0.5);
}

/** Deliveries leave on schedule whether or not earlier ones were answered, and count from when they were due. */
async function acknowledged(url: string, seconds = SECONDS) {
  const began = performance.now();
  const answers: Promise<number>[] = [];
  for (let sent = 0; sent < PER_SECOND * seconds; sent++) {
    const due = began + (sent * 1000) / PER_SECOND;
    while (performance.now() < due) await sleep(1);
    answers.push(deliver(url).then(() => performance.now() - due));
  }
  return percentile(await Promise.all(answers), 0.99);
}

/** The zombie works through its line all the while. With a model that takes no time, that uses all spare processor time. */
async function measure(url: string) {
  thinkingMs = 0;
  const idle = await toModel(url);
  thinkingMs = 1000;
  await acknowledged(url, WARM_UP_SECONDS);
  const usual = await acknowledged(url);
  thinkingMs = 0;
  return { idle, usual, flatOut: await acknowledged(url) };
}

async function runtime() {
  const program = join(process.env.ZOMBIE_DIST ?? 'dist', 'zombiectl.js');
  const server = await start([program, 'up', '--http-port', '0', '--grpc-port', '0', '--nats-port', '0']);
  try {
    const { api_url, token } = JSON.parse(readFileSync(join(home, 'connection.json'), 'utf8'));
    const admin = (method: string, path: string, body: object) =>
      send(method, api_url + path, JSON.stringify(body), { authorization: `Bearer ${token}` });
    await admin('PUT', '/v1/credentials/hook', { fields: { webhook_secret: SECRET } });
    await admin('POST', '/v1/zombies', {
      skill: '---\nname: bench\ndescription: Reads events.\nversion: 1.0.0\n---\nRead the event.',
      trigger: `---\nname: bench\nx-usezombie:\n  tools: []\n  budget: { daily_dollars: 1000 }
  trigger: { type: webhook, source: github, signature: { secret_ref: hook } }\n---`,
    });
    return await measure(`${api_url}/v1/webhooks/bench`);
  } finally {
    await server.stop();
  }
}

async function floor() {
  const source = `
    const fs = require('node:fs'), file = fs.openSync(process.env.ZOMBIE_HOME + '/floor', 'a');
    const headers = { authorization: 'Bearer ' + process.env.ANTHROPIC_API_KEY, 'anthropic-version': '2026-10-21', 'content-type': 'application/json' };
    let busy = false;
    const server = require('node:http').createServer(async (request, response) => {
      const content = await require('node:stream/consumers').text(request);
      fs.writeSync(file, content);
      fs.fsyncSync(file);
      response.writeHead(202).end();
      if (busy) return;
      busy = true;
      const body = JSON.stringify({ model: 'claude-sonnet-5-6', max_tokens: 100, stream: true, messages: [{ role: 'user', content }] });
      await (await fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', headers, body })).text();
      busy = false;
    }).listen(0, '127.0.0.1', () => console.log('http://127.0.0.1:' + server.address().port));`;
  const server = await start(['-e', source]);
  return measure(server.line).finally(server.stop);
}

const [ours, bare] = [await runtime(), await floor()];
agent.destroy();
await model.close();
rmSync(home, { recursive: true });

const round = (value: number) => Number(value.toFixed(2));
const row = (field: keyof typeof ours) => ({
  runtime: round(ours[field]),
  floor: round(bare[field]),
  'runtime / floor': round(ours[field] / bare[field]),
  'runtime / goal': round(ours[field] / GOAL_MS),
});
console.table({
  [`acknowledged at ${PER_SECOND}/s, p99 ms`]: row('usual'),
  'the same, with a model that takes no time': row('flatOut'),
  'trigger to model when idle, p50 ms': row('idle'),
});
