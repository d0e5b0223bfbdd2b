import { writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { BLOWS, simulate, type Scenario } from '../scenarios';
import { eachWriteOf, PLOTS, stormyThreads } from './scenarios';

// A simulation that timed out would go on, and move the next one's clock.
vi.setConfig({ testTimeout: 900_000 });

const { SIM_SEED, SIM_SEEDS, SIM_TRACE } = process.env;
const seeds = SIM_SEED ? [Number(SIM_SEED)] : Array.from({ length: Number(SIM_SEEDS ?? 3) }, (_, index) => index + 1);

async function expectSound(scenario: Scenario, seed = Number(SIM_SEED ?? 0)) {
  const { broken, trace } = await simulate(seed, scenario);
  if (SIM_TRACE) writeFileSync(SIM_TRACE, `${trace.join('\n')}\n`);
  expect(broken, `Replay it with SIM_SEED=${seed} SIM_TRACE=trace.txt`).toEqual([]);
}

const plots = Object.keys(PLOTS) as (keyof typeof PLOTS)[];

/** To stay quick, a plain run strikes at every eleventh write, and with each blow at other ones. */
const STEP = SIM_SEEDS ? 1 : 11;

test.each(plots.flatMap((plot) => BLOWS.map((blow) => [plot, blow] as const)))('each write of %s: %s', (plot, blow) =>
  expectSound(eachWriteOf(plot, blow, STEP, 1 + ((2 * BLOWS.indexOf(blow)) % STEP))),
);

test.each(seeds)('storm %i in threads', (seed) => expectSound(stormyThreads, seed));
