// What history costs: a store of 50,000 runs beside one of 500, through the built server. WITH_BACKUP=1 also times
// a backup and its restore, which takes minutes.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { EventStore } from '@zombie/event-store';
import { runIdFor } from '@zombie/intake';
import type { Bus } from '@zombie/messaging';
import { runRequest } from '../../libs/core/run/src/test-support';
import { fill, median, megabytes, SAMPLES, timed } from './support/big-store';

const [SMALL, LARGE, GOAL_MS] = [500, Number(process.env.RUNS ?? 50_000), 50];
const RARE = 25;
const program = join(process.env.ZOMBIE_DIST ?? 'dist', 'zombiectl.js');
const folder = mkdtempSync(join(tmpdir(), 'zombie-bench-'));
const { PATH, HOME, XDG_CACHE_HOME } = process.env;
const envOf = (home: string) => ({ PATH, HOME, XDG_CACHE_HOME, ZOMBIE_HOME: home });
const idOf = (number: number) => runIdFor('bench', 'cli', String(number));

/** The rare zombie's runs and the failures are among the oldest, which is the worst place for a list. */
async function store(bus: Bus, number: number) {
  const name = number < RARE ? 'rare' : `busy-${number % 8}`;
  const request = runRequest({ run: idOf(number) }, { name });
  const events = new EventStore(bus.streams);
  const arrival = { run: request.run, zombie: name, traceparent: 'trace', origin: { request } };
  await bus.streams.add('arrivals', `${name}.${request.run}`, arrival);
  await events.begin(request, 'trace');
  const journal = (await events.load(request.run))!;
  journal.add({ type: 'run_claimed', data: { epoch: 1, stage: 1, worker: 'bench' } });
  await journal.commit();
  const status = number >= RARE && number < 2 * RARE ? 'FAILED' : 'COMPLETED';
  journal.add({ type: 'run_ended', data: { status, failure_label: null, message: null } });
  await journal.commit();
}

async function measure(runs: number) {
  const home = join(folder, String(runs));
  const cli = (args: string[], env = envOf(home)) =>
    execFileSync(process.execPath, [program, ...args], { env, stdio: 'pipe' });
  await fill(home, runs, store);
  const slow: Record<string, number> = { 'reindex, ms': await timed(() => cli(['reindex'])) };

  const ports = ['--http-port', '0', '--grpc-port', '0', '--nats-port', '0'];
  const server = spawn(process.execPath, [program, 'up', ...ports], {
    env: envOf(home),
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const quick: Record<string, number> = {};
  try {
    slow['start, ms'] = await timed(() => once(server.stdout, 'data'));
    await sleep(15_000);
    const [nats = ''] = readFileSync(`/proc/${server.pid}/task/${server.pid}/children`, 'utf8').split(' ');
    slow['idle services, MB'] = megabytes(server.pid!);
    slow['idle NATS, MB'] = megabytes(nats);
    const { api_url, token } = JSON.parse(readFileSync(join(home, 'connection.json'), 'utf8'));
    const get = async (path: string, count?: number) => {
      const response = await fetch(`${api_url}/v1/runs${path}`, { headers: { authorization: `Bearer ${token}` } });
      const { items } = JSON.parse(await response.text());
      if (!response.ok || items?.length !== count)
        throw new Error(`${path}: ${response.status}, ${items?.length} runs`);
    };
    const spread = (sample: number) => 60 + Math.floor((sample * (runs - 100)) / SAMPLES);
    quick['run status, read for the first time'] = await median((sample) => get(`/${idOf(spread(sample))}`));
    quick['runs list'] = await median(() => get('', 20));
    quick['runs list, a page never read before'] = await median((sample) => get(`?cursor=${spread(sample) + 20}`, 20));
    quick['runs list, a rare status'] = await median(() => get('?status=FAILED', 20));
    quick['runs list, a rare zombie'] = await median(() => get('?zombie=rare', 20));
    if (!process.env.WITH_BACKUP) return { quick, slow };
    const file = join(folder, 'backup');
    slow['backup, ms'] = await timed(() => cli(['backup', file]));
    slow['restore, ms'] = await timed(() => cli(['restore', file], envOf(`${home}-restored`)));
  } finally {
    server.kill();
    await once(server, 'exit');
  }
  return { quick, slow };
}

try {
  const [small, large] = [await measure(SMALL), await measure(LARGE)];
  const round = (value: number) => Number(value.toFixed(2));
  const rows = (kind: 'quick' | 'slow') =>
    Object.entries(large[kind]).map(([name, value]) => [
      kind === 'quick' ? `${name}, p50 ms` : name,
      {
        small: round(small[kind][name]!),
        large: round(value),
        'large / small': round(value / small[kind][name]!),
        ...(kind === 'quick' && { 'large / goal': round(value / GOAL_MS) }),
      },
    ]);
  console.log(`Small is ${SMALL} runs, and large is ${LARGE}.`);
  console.table(Object.fromEntries([...rows('quick'), ...rows('slow')]));
} finally {
  rmSync(folder, { recursive: true });
}
