// How long a warm `up` takes to be ready and how much memory it idles in, each beside a bare Node process.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';

const ROUNDS = 7;
const IDLE_MS = 3000;
const home = mkdtempSync(join(tmpdir(), 'zombie-bench-'));
const { PATH, HOME, XDG_CACHE_HOME } = process.env;

const family = (pid) => [
  pid,
  ...readdirSync(`/proc/${pid}/task`)
    .flatMap((task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').split(' '))
    .filter(Boolean)
    .flatMap(family),
];
const residentMb = (pid) => Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

/** Time to the first line of output, and then the idle memory of the process and all beneath it. */
async function measure(args) {
  const began = performance.now();
  const env = { PATH, HOME, XDG_CACHE_HOME, ZOMBIE_HOME: home };
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'ignore'] });
  const exited = once(child, 'exit');
  await Promise.race([once(child.stdout, 'data'), exited]);
  if (child.exitCode !== null) throw new Error(`node ${args.join(' ')} exited with ${child.exitCode}`);
  const ms = performance.now() - began;
  await sleep(IDLE_MS);
  const mb = family(child.pid).reduce((sum, pid) => sum + residentMb(pid), 0);
  child.kill();
  await exited;
  return { ms, mb };
}

const up = ['dist/zombiectl.js', 'up', '--http-port', '0', '--grpc-port', '0'];
const bare = ['-e', 'console.log(); setInterval(() => {}, 1000)'];
const samples = { up: [], bare: [] };
await measure(up);
for (let round = 0; round < ROUNDS; round++) {
  samples.up.push(await measure(up));
  samples.bare.push(await measure(bare));
}
rmSync(home, { recursive: true });

const median = (name, field) => samples[name].map((sample) => sample[field]).sort((a, b) => a - b)[ROUNDS >> 1];
const row = (field, goal) => ({
  up: Math.round(median('up', field)),
  'bare node': Math.round(median('bare', field)),
  'up / bare node': Number((median('up', field) / median('bare', field)).toFixed(1)),
  'up / goal': Number((median('up', field) / goal).toFixed(2)),
});
console.table({ 'ready, ms (goal 2000)': row('ms', 2000), 'idle, MB resident (goal 300)': row('mb', 300) });
