// The memory that runs take while they wait for a slow model.
import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { batch, rounded, send, startModel } from './support/load.mjs';
import { cpuMs, newFolder, pssMb, retry } from './support/processes.mjs';
import { runtime } from './support/runtime.mjs';

// The wait outlasts several leases, so a run that lost its own would ask the model again.
const [RUNS, WAIT_MS, GOAL_MB] = [2000, 20_000, 1000];
const model = await startModel();
const system = await runtime.start(newFolder(), model);
const idle = pssMb(system.pids);
const held = () => send('GET', `${model.url}/held`);

const batches = [];
// A zombie takes 250 triggers a second.
for (let begun = 0; begun < RUNS; begun += 100) {
  batches.push(batch(system, { runs: 100, inFlight: 100, turns: 2, held: true }));
  await sleep(500);
}
await retry(async () => {
  if ((await held()) < RUNS) throw new Error(`Only ${await held()} runs have reached the model.`);
});
const before = cpuMs(system.pids);
await sleep(WAIT_MS);
const [waiting, cores, requests] = [pssMb(system.pids), (cpuMs(system.pids) - before) / WAIT_MS, await held()];
const released = performance.now();
await send('POST', `${model.url}/release`);
await Promise.all(batches);
console.table({
  'Requests that wait at the model': requests,
  'Idle, MB PSS': Math.round(idle),
  'Waiting, MB PSS': Math.round(waiting),
  'Waiting / goal': rounded(waiting / GOAL_MB, 2),
  'Cores in use meanwhile': rounded(cores, 2),
  'Until all have ended, s': rounded((performance.now() - released) / 1000),
  'After that, MB PSS': Math.round(pssMb(system.pids)),
});
await system.stop();
await model.stop();
