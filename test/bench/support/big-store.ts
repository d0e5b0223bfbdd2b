import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { ensureProgram } from '@zombie/embedded';
import { Bus } from '@zombie/messaging';

export const SAMPLES = 21;

/** Through a server that does not sync, to save time. */
export async function fill(home: string, runs: number, store: (bus: Bus, number: number) => Promise<void>) {
  const config = `${home}.conf`;
  const accounts = { ZOMBIE: { jetstream: 'enabled', users: [{ user: 'a', password: 'b' }] } };
  writeFileSync(config, JSON.stringify({ host: '127.0.0.1', port: -1, accounts }, undefined, 2));
  const nats = await ensureProgram('nats-server', process.env, console.error);
  const server = spawn(nats, ['-c', config, '-js', '-sd', join(home, 'nats')], { stdio: ['ignore', 'ignore', 'pipe'] });
  let address = '';
  for await (const line of createInterface({ input: server.stderr })) {
    address = /client connections on (.*)/.exec(line)?.[1] ?? address;
    if (line.includes('Server is ready')) break;
  }
  server.stderr.resume();
  const bus = await Bus.connect(`nats://a:b@${address}`);
  for (let from = 0; from < runs; from += 100) {
    await Promise.all(Array.from({ length: 100 }, (_, index) => store(bus, from + index)));
  }
  // As the scheduler would have.
  const arrivals = await bus.consumer('arrivals');
  for (let left = runs; left > 0; left -= 100) {
    for await (const message of await arrivals.fetch({ max_messages: 100 })) message.ack();
  }
  await arrivals.info();
  await bus.close();
  server.kill();
  await once(server, 'exit');
}

export async function timed(work: () => unknown) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export async function median(work: (sample: number) => Promise<unknown>) {
  const samples: number[] = [];
  for (let sample = 0; sample < SAMPLES; sample++) {
    samples.push(await timed(() => work(sample)));
    await sleep(100);
  }
  return samples.sort((a, b) => a - b)[SAMPLES >> 1]!;
}

export const megabytes = (pid: number | string) =>
  Number(/RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;
