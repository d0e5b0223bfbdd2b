import { writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import {
  BLOWS,
  eachMoment,
  eachWrite,
  eachWriteOfReview,
  longOutage,
  sharedCap,
  simulate,
  stormy,
  type Scenario,
} from './scenarios';

// A simulation that timed out would go on, and move the next one's clock.
vi.setConfig({ testTimeout: 900_000 });

const { SIM_SEED, SIM_SEEDS = '3', SIM_TRACE } = process.env;
const seeds = SIM_SEED ? [Number(SIM_SEED)] : Array.from({ length: Number(SIM_SEEDS) }, (_, index) => index + 1);

async function expectSound(seed: number, scenario: Scenario, name: string) {
  const { broken, trace } = await simulate(seed, scenario);
  if (SIM_TRACE) writeFileSync(SIM_TRACE, `${trace.join('\n')}\n`);
  const replay = `SIM_SEED=${seed} SIM_TRACE=trace.txt npx vitest run test/simulation/simulation -t "${name}"`;
  expect(broken, `Seed ${seed}. Replay it: ${replay}`).toEqual([]);
}

/** To stay quick, a plain run tries only kills at every write. */
const stepOf = (blow: string) => (blow.startsWith('killed') || process.env.SIM_SEEDS ? 1 : 4);

test.each(BLOWS)('each write in turn: %s', (blow) =>
  expectSound(Number(SIM_SEED ?? 0), eachWrite(blow, stepOf(blow)), blow),
);

test.each(BLOWS)('each write around an approval: %s', (blow) =>
  expectSound(Number(SIM_SEED ?? 0), eachWrite(blow, process.env.SIM_SEEDS ? 1 : 5, 'put'), `approval: ${blow}`),
);

test.each(BLOWS)('each write around an outage: %s', (blow) =>
  expectSound(Number(SIM_SEED ?? 0), eachWrite(blow, process.env.SIM_SEEDS ? 1 : 7, 'outage'), `outage: ${blow}`),
);

test.each(BLOWS)('each write around a review: %s', (blow) =>
  expectSound(Number(SIM_SEED ?? 0), eachWriteOfReview(blow, process.env.SIM_SEEDS ? 1 : 11), `review: ${blow}`),
);

test('a cancel at each moment', () => expectSound(Number(SIM_SEED ?? 0), eachMoment, 'a cancel at each moment'));

test('a long outage', () => expectSound(Number(SIM_SEED ?? 0), longOutage, 'a long outage'));

test.each(seeds)('storm %i', (seed) => expectSound(seed, stormy, 'storm'));

test.each(seeds)('one cap for all %i', (seed) => expectSound(seed, sharedCap, 'one cap for all'));

test('a seed decides all that happens', async () => {
  const [first, again] = [await simulate(2, stormy), await simulate(2, stormy)];
  expect(again.trace).toEqual(first.trace);
  expect(first.trace.join()).toMatch(/was killed|stands still/);
});
