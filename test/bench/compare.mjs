// The same ten-turn runs on the runtime and on its peers. docs/speed.md has the method and the settings.
import { loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { isolate } from './support/isolate.mjs';
import { batch, median, rounded, startModel } from './support/load.mjs';
import { dbos, none, restate } from './support/peers.mjs';
import { cpuMs, newFolder, pssMb } from './support/processes.mjs';
import { runtime } from './support/runtime.mjs';

const [FLOOR, OURS] = ['No durability', 'Zombie Runtime'];
const [ROUNDS, RUNS] = [Number(process.env.ROUNDS ?? 3), Number(process.env.RUNS ?? 300)];
const [IN_FLIGHT, SAMPLES] = [50, RUNS / 5];
const STORED_TURNS = 10_000;
const only = process.env.ONLY?.toLowerCase().split(',');
const contenders = Object.entries({ [FLOOR]: none, Restate: restate, DBOS: dbos, [OURS]: runtime }).filter(
  ([name]) => only?.some((each) => name.toLowerCase().includes(each)) ?? true,
);
await isolate();
const model = await startModel();

async function round(system) {
  const before = cpuMs(system.pids);
  const { ms } = await batch(system, { runs: RUNS, inFlight: IN_FLIGHT });
  const [cpu, pss] = [(cpuMs(system.pids) - before) / RUNS, pssMb(system.pids)];
  await sleep(500);
  const { latencies } = await batch(system, { runs: SAMPLES });
  return { rate: (1000 * RUNS) / ms, cpu, pss, p50: median(latencies) };
}

/** The rounds take turns, so that a slow minute of the machine falls on all alike. */
async function speeds() {
  const systems = [];
  for (const [, contender] of contenders) {
    systems.push(await contender.start(newFolder(), model));
    await batch(systems.at(-1), { runs: RUNS, inFlight: IN_FLIGHT });
  }
  const rounds = systems.map(() => []);
  for (let count = 0; count < ROUNDS; count++) {
    for (const [at, system] of systems.entries()) rounds[at].push(await round(system));
  }
  for (const system of systems) await system.stop();
  return rounds;
}

/** What a run adds to a new store's files, read after a clean stop. Stores compress in blocks of megabytes. */
async function storedKb(contender, turns) {
  const [folder, runs] = [newFolder(), STORED_TURNS / turns];
  async function sizeAfter(work) {
    const system = await contender.start(folder, model);
    await batch(system, { ...work, inFlight: 10 });
    await system.stop();
    return contender.storedBytes(folder) / 1000;
  }
  const empty = await sizeAfter({ runs: 10 });
  return Math.round(((await sizeAfter({ runs, turns })) - empty) / runs);
}

async function storage(contender) {
  if (!contender.storedBytes || process.env.STORAGE === '0') return {};
  return { kb_10_turns: await storedKb(contender, 10), kb_100_turns: await storedKb(contender, 100) };
}

console.log(`The load average was ${loadavg()[0]} at the start.`);
const results = {};
for (const [at, rounds] of (await speeds()).entries()) {
  const [name, contender] = contenders[at];
  const all = (field) => rounds.map((each) => each[field]);
  results[name] = {
    runs_per_s: rounded(median(all('rate'))),
    slowest: rounded(Math.min(...all('rate'))),
    fastest: rounded(Math.max(...all('rate'))),
    cpu_ms_per_run: rounded(median(all('cpu'))),
    p50_ms: rounded(median(all('p50'))),
    pss_mb: Math.round(Math.max(...all('pss'))),
    ...(await storage(contender)),
  };
}
await model.stop();
console.table(results);

const { [OURS]: ours, [FLOOR]: floor, ...peers } = results;
const ofPeers = (field) => Object.values(peers).map((peer) => peer[field]);
const ratios = {
  ratio_to_best_peer: rounded(ours?.runs_per_s / Math.max(...ofPeers('runs_per_s')), 2),
  ratio_to_floor: rounded(ours?.runs_per_s / floor?.runs_per_s, 2),
  p50_to_best_peer: rounded(ours?.p50_ms / Math.min(...ofPeers('p50_ms')), 2),
};
console.log(JSON.stringify({ ...(!only && ratios), ...ours }));
