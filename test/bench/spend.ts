// How long a spend report takes: a store of 50,000 runs beside one of 500, through the built server.
// With STORES=DIR, the stores are made there once, and kept.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { toNanos } from '@zombie/budget';
import type { SpendReport } from '@zombie/contracts';
import type { EventBody, RunEvent } from '@zombie/log';
import type { Bus } from '@zombie/messaging';
import { blob, model, runId, runRequest } from '../../libs/core/run/src/test-support';
import { chain } from '../../libs/store/event-store/src/chain';
import { append } from '../../libs/store/event-store/src/commits';
import { fill, median, megabytes, timed } from './support/big-store';

const [SMALL, LARGE, GOAL_MS] = [500, Number(process.env.RUNS ?? 50_000), 200];
const [A_DAY, REQUESTS, MINUTE_MS, DAY_MS] = [500, 5, 60_000, 86_400_000];
const program = join(process.env.ZOMBIE_DIST ?? 'dist', 'zombiectl.js');
const folder = process.env.STORES ?? mkdtempSync(join(tmpdir(), 'zombie-bench-'));
const { PATH, HOME, XDG_CACHE_HOME } = process.env;
const now = Date.now();

const costOf = (number: number) => 1_000_003 * (1 + (number % 97));

/** Each request has a minute of its own, which is the most that they can take in the index. */
async function store(bus: Bus, number: number, runs: number) {
  const [run, name] = [runId(number), `zombie-${number % 8}`];
  const source = { kind: 'remote', url: `https://git.example.com/acme/repo-${number % 41}` } as const;
  const agent = { task: 'Work', model: { ...model, id: `model-${number % 3}` } };
  const request = runRequest({ run, source, agent, actor: `steer:person-${number % 23}` }, { name });
  const usage = { input_tokens: 1, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 1 };
  const bounds = { max_tokens: 1, input_bound: 1, worst_case_nanos: 1e9, request_hash: blob.blob, renderer: 2 };
  const reply = {
    blocks: [],
    stop: 'finished' as const,
    provider_stop: '',
    usage,
    cost_nanos: costOf(number),
    overrun_nanos: 0,
  };
  const bodies: EventBody[] = [
    { type: 'run_requested', data: request },
    { type: 'stage_started', data: { stage: 1, actor: request.actor, opening: 'Work', fixed_tokens: 1 } },
    ...Array.from({ length: REQUESTS }, (_, at): EventBody[] => [
      { type: 'model_requested', data: { ...bounds, request: at + 1 } },
      { type: 'model_replied', data: { ...reply, request: at + 1 } },
    ]).flat(),
    { type: 'allowance_returned', data: {} },
    { type: 'run_ended', data: { status: number % 7 ? 'COMPLETED' : 'FAILED', failure_label: null, message: null } },
  ];
  const began = now - 30 * MINUTE_MS - ((runs - number) * DAY_MS) / A_DAY;
  const events: RunEvent[] = [];
  for (const [at, body] of bodies.entries()) {
    events.push(chain(events.at(-1), body, new Date(began + (at * MINUTE_MS) / 2).toISOString(), 'trace'));
  }
  await bus.streams.add('arrivals', `${name}.${run}`, { run, zombie: name, traceparent: 'trace', origin: { request } });
  await append(bus.streams, run, 0, events);
}

async function measure(runs: number) {
  const home = join(folder, String(runs));
  const env = { PATH, HOME, XDG_CACHE_HOME, ZOMBIE_HOME: home };
  const cli = (...args: string[]) =>
    timed(() => execFileSync(process.execPath, [program, ...args], { env, stdio: 'pipe' }));
  const other: Record<string, number> = {};
  if (!existsSync(home)) {
    await fill(home, runs, (bus, number) => store(bus, number, runs));
    other['reindex, ms'] = await cli('reindex');
  }
  other['zombiectl spend with no server, ms'] = await cli('spend');
  other['zombiectl list with no server, ms'] = await cli('list');

  const ports = ['--http-port', '0', '--grpc-port', '0', '--nats-port', '0'];
  const server = spawn(process.execPath, [program, 'up', ...ports], { env, stdio: ['ignore', 'pipe', 'ignore'] });
  const reports: Record<string, number> = {};
  try {
    await once(server.stdout, 'data');
    const { api_url, token } = JSON.parse(readFileSync(join(home, 'connection.json'), 'utf8'));
    const get = async (path: string) => {
      const response = await fetch(`${api_url}/v1/${path}`, { headers: { authorization: `Bearer ${token}` } });
      if (!response.ok) throw new Error(`${path}: ${response.status}`);
      return (await response.json()) as SpendReport;
    };
    const due = Array.from({ length: runs }, (_, number) => REQUESTS * costOf(number)).reduce((a, b) => a + b);
    const all = async (by: string) => {
      const { total } = await get(`spend?since=2000-01-01&by=${by}`);
      if (total.runs !== runs || toNanos(total.dollars) !== due) throw new Error(`Wrong: ${JSON.stringify(total)}`);
    };
    await median(() => get('caps'));
    reports['7 days, the first time, ms'] = await timed(() => get('spend'));
    reports['7 days, p50 ms'] = await median(() => get('spend'));
    reports['all runs, the first time, ms'] = await timed(() => all('zombie'));
    for (const by of ['zombie', 'repo', 'person', 'model', 'day']) {
      reports[`all runs by ${by}, p50 ms`] = await median(() => all(by));
    }
    other['the services afterwards, MB'] = megabytes(server.pid!);
  } finally {
    server.kill();
    await once(server, 'exit');
  }
  return { ...reports, ...other };
}

try {
  const [small, large] = [await measure(SMALL), await measure(LARGE)];
  const round = (value: number) => Number(value.toFixed(2));
  const rows = Object.entries(large).map(([name, value]) => [
    name,
    {
      ...{ small: round(small[name]!), large: round(value), 'large / small': round(value / small[name]!) },
      ...(/^(7 days|all runs)/.test(name) && { 'large / goal': round(value / GOAL_MS) }),
    },
  ]);
  console.log(`Small is ${SMALL} runs, and large is ${LARGE}.`);
  console.table(Object.fromEntries(rows));
} finally {
  if (!process.env.STORES) rmSync(folder, { recursive: true });
}
