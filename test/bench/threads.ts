// What a thread's length costs: the time from a message to its answer in a long thread, beside that in short ones.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { say, startScriptedModel } from '@zombie/scripted-model';
import { median, rounded, send } from './support/load.mjs';
import { fileBytes, launch, newFolder } from './support/processes.mjs';

const [SHORT, LONG, SAMPLES, COLD_SAMPLES] = [
  5,
  Number(process.env.MESSAGES ?? 500),
  Number(process.env.ROUNDS ?? 15),
  3,
];
const program = resolve(process.env.ZOMBIE_DIST ?? 'dist', 'zombiectl.js');
const folder = newFolder();
const bundle = {
  skill: '---\nname: bench\ndescription: Answers questions.\nversion: 1.0.0\n---\nAnswer each question.',
  trigger: `---\nname: bench\nx-usezombie:\n  tools: []\n  budget: { daily_dollars: 100000 }\n  trigger: { type: api }\n---`,
};

const answerTo = (question: string) => `The answer to ${[...question.matchAll(/question \d+/g)].at(-1)?.[0]}.`;
const model = await startScriptedModel({
  script: ({ latest }) => ((model.exchanges.length = 0), say(answerTo(latest))),
});
const { PATH, HOME, XDG_CACHE_HOME, PROFILE } = process.env;
const env = {
  ...{ PATH, HOME, XDG_CACHE_HOME, ZOMBIE_HOME: folder },
  ...{ ANTHROPIC_API_KEY: model.apiKey, ANTHROPIC_BASE_URL: model.url },
};

async function start() {
  const ports = ['--http-port', '0', '--grpc-port', '0', '--nats-port', '0'];
  const profiling = PROFILE ? ['--cpu-prof', `--cpu-prof-dir=${resolve(PROFILE)}`] : [];
  const server = launch(folder, [process.execPath, ...profiling, program, 'up', ...ports], { env });
  await server.firstLine();
  const { api_url, token } = JSON.parse(readFileSync(join(folder, 'connection.json'), 'utf8'));
  const call = (method: string, path: string, body?: object) =>
    send(method, `${api_url}/v1${path}`, body, { authorization: `Bearer ${token}` });
  return { call, stop: server.stop };
}

let server: Awaited<ReturnType<typeof start>> | undefined = await start();
let asked = 0;

async function ask(say: (message: string) => Promise<string>) {
  const message = `Here is question ${++asked}. What do you make of it?`;
  const answer = await say(message);
  if (answer !== answerTo(message)) throw new Error(`"${message}" was answered with "${answer}"`);
}

const byHttp = (thread: string) =>
  ask(async (message) => {
    const { thread_id, message_id } = await server!.call('POST', '/zombies/bench/messages', { message, thread });
    const path = `/zombies/bench/threads/${thread_id}/entries/${message_id}/answer?wait=60`;
    return (await server!.call('GET', path)).answer?.entry.text;
  });

const byCommand = (thread: string) =>
  ask(async (message) => {
    const args = [program, 'steer', 'bench', message, '--thread', thread, '--json'];
    return JSON.parse((await promisify(execFile)(process.execPath, args, { env })).stdout).result;
  });

const storedBytes = () => fileBytes(join(folder, 'nats'), /\.blk$/);
const rows: Record<string, object> = {};
let shortThreads = 0;

async function grow(thread: string, messages: number) {
  for (let count = 0; count < messages; count++) await byHttp(thread);
  return thread;
}

/** A new one for each sample, so that all are as short. */
async function newShort(count: number) {
  const threads: string[] = [];
  while (threads.length < count) threads.push(await grow(`short-${++shortThreads}`, SHORT));
  return threads;
}

/** Takes turns, so that both meet the same machine. The scripted model runs in this process, and checks all it is sent. */
async function compare(name: string, threads: string[], work: (thread: string) => Promise<unknown>, withParts = false) {
  const samples: Record<'ms' | 'model' | 'kb', number>[][] = [[], []];
  for (const short of threads) {
    for (const [side, thread] of [short, 'long'].entries()) {
      const bytes = storedBytes();
      const [began, cpu] = [performance.now(), process.cpuUsage()];
      await work(thread);
      const [ms, { user, system }] = [performance.now() - began, process.cpuUsage(cpu)];
      await sleep(100);
      samples[side]!.push({ ms, model: (user + system) / 1000, kb: (storedBytes() - bytes) / 1024 });
    }
  }
  const parts = { ms: `${name}, ms`, model: '  of which the model and the client, ms', kb: '  added to the store, KB' };
  for (const key of withParts ? (['ms', 'model', 'kb'] as const) : (['ms'] as const)) {
    const [short = 0, long = 0] = samples.map((side) => median(side.map((sample) => sample[key])));
    rows[parts[key]] = { short: rounded(short), long: rounded(long), 'long / short': rounded(long / short, 2) };
  }
}

try {
  await server.call('POST', '/zombies', bundle);
  await grow('long', LONG);
  await compare('A message to its answer, by HTTP', await newShort(SAMPLES), byHttp, true);
  const threads = await newShort(SAMPLES);
  await compare('steer --thread', threads, byCommand);
  await compare('Its newest 10 entries', threads, (thread) =>
    server!.call('GET', `/zombies/bench/threads/${thread}/entries?limit=10`),
  );
  await server.stop();
  server = undefined;
  await compare('steer --thread, with no server', threads.slice(0, COLD_SAMPLES), byCommand);
  console.log(`Short is ${SHORT} messages and their answers, and long is ${LONG}. These are medians.`);
  console.table(rows);
} finally {
  await Promise.all([server?.stop(), model.close()]);
}
