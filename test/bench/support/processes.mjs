// Child processes, and what /proc and the file system say about them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import pRetry from 'p-retry';

export const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

const scratch = mkdtempSync(join(tmpdir(), 'zombie-bench-'));
// PostgreSQL may run as another user.
chmodSync(scratch, 0o711);
export const newFolder = () => mkdtempSync(join(scratch, 'data-'));

const live = new Set();
process.on('exit', (code) => {
  for (const child of live) child.kill('SIGKILL');
  if (code === 0) rmSync(scratch, { recursive: true });
  else console.error(`The logs are in ${scratch}.`);
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

/** A child inherits only PATH, so no key, proxy or tracing setting reaches it. Its errors go to a log in `folder`. */
export function launch(folder, [command, ...args], { env, stopSignal = 'SIGTERM', ...options } = {}) {
  const child = spawn(command, args, {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, DO_NOT_TRACK: '1', ...env },
    stdio: ['ignore', 'pipe', openSync(join(folder, 'log'), 'a')],
    ...options,
  });
  live.add(child);
  const exited = once(child, 'exit').then(() => live.delete(child));
  const line = once(createInterface({ input: child.stdout }), 'line');
  return {
    pid: child.pid,
    async firstLine() {
      const first = await Promise.race([line, exited]);
      if (!Array.isArray(first)) throw new Error(`${command} ${args.join(' ')} ended before it was ready.`);
      return first[0];
    },
    stop: () => (child.kill(stopSignal), exited),
  };
}

export const retry = (attempt) => pRetry(attempt, { retries: 600, minTimeout: 100, factor: 1 });

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

function proc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    // It has just ended.
    return '';
  }
}

const family = (pid) => [pid, ...proc(pid, `task/${pid}/children`).split(' ').filter(Boolean).flatMap(family)];
const ticks = (pid) => sum((proc(pid, 'stat').split(') ')[1] ?? '').split(' ').slice(11, 15).map(Number));

/** Processor time so far, of these processes and all beneath them. */
export const cpuMs = (pids) => 10 * sum(pids.flatMap(family).map(ticks));

/** PSS counts a page that processes share once. */
export const ownPssMb = (pid) => Number(/\nPss: +(\d+)/.exec(proc(pid, 'smaps_rollup'))?.[1] ?? 0) / 1024;
export const pssMb = (pids) => sum(pids.flatMap(family).map(ownPssMb));

export function fileBytes(folder, pattern = /./) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => pattern.test(name));
  // A running server deletes files.
  const stats = names.map((name) => statSync(join(folder, name), { throwIfNoEntry: false }));
  return sum(stats.map((stat) => (stat?.isFile() ? stat.size : 0)));
}
