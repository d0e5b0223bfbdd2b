// Whether memory, speed and the time to start hold as runs pile up in one server.
import { performance } from 'node:perf_hooks';
import { batch, median, startModel } from './support/load.mjs';
import { newFolder, ownPssMb, pssMb } from './support/processes.mjs';
import { runtime } from './support/runtime.mjs';

const [RUNS, TURNS, STEPS] = [Number(process.env.RUNS ?? 50_000), Number(process.env.TURNS ?? 10), 10];
const [model, folder] = [await startModel(), newFolder()];

async function startMs() {
  const samples = [];
  for (let sample = 0; sample < 3; sample++) {
    const began = performance.now();
    const system = await runtime.start(folder, model);
    samples.push(performance.now() - began);
    await system.stop();
  }
  return Math.round(median(samples));
}

await (await runtime.start(folder, model)).stop();
const empty = await startMs();
const system = await runtime.start(folder, model);
console.log('| Runs | Runs/s | Services, MB PSS | NATS, MB PSS |\n| --- | --- | --- | --- |');
for (let step = 1; step <= STEPS; step++) {
  const { ms } = await batch(system, { runs: RUNS / STEPS, inFlight: 50, turns: TURNS });
  const services = ownPssMb(system.pids[0]);
  const row = [(step * RUNS) / STEPS, (1000 * RUNS) / STEPS / ms, services, pssMb(system.pids) - services];
  console.log(`| ${row.map(Math.round).join(' | ')} |`);
}
await system.stop();
console.log(`"up" was ready in ${empty} ms before these runs, and in ${await startMs()} ms after them.`);
await model.stop();
