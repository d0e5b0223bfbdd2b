// The memory that runs take while they wait for a slow model.
import assert from 'node:assert/strict';
import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { rounded, send, startModel, taskOf } from './support/load.mjs';
import { cpuMs, newFolder, pssMb, retry } from './support/processes.mjs';
import { runtime } from './support/runtime.mjs';

// The wait outlasts several leases, so a run that lost its own would ask the model again.
const [RUNS, WAIT_MS, GOAL_MB] = [2000, 20_000, 1000];
const TASK = taskOf(2, true);
const model = await startModel();
const system = await runtime.start(newFolder(), model);
const idle = pssMb(system.pids);
const held = () => send('GET', `${model.url}/held`);

const ids = [];
while (ids.length < RUNS) {
  // A zombie takes 250 triggers a second.
  const [, ...begun] = await Promise.all([sleep(200), ...Array.from({ length: 50 }, () => system.begin(TASK))]);
  ids.push(...begun);
}
await retry(async () => {
  if ((await held()) < RUNS) throw new Error(`Only ${await held()} runs have reached the model.`);
});
const before = cpuMs(system.pids);
await sleep(WAIT_MS);
const [waiting, cores, requests] = [pssMb(system.pids), (cpuMs(system.pids) - before) / WAIT_MS, await held()];
const released = performance.now();
await send('POST', `${model.url}/release`);
for (const id of ids) assert.equal(await system.answerOf(id), 'done in 2 turns');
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
