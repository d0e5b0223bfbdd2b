import { writeFileSync } from 'node:fs';
import { afterEach, expect, test, vi } from 'vitest';
import { ThreadRuns } from '../../../apps/ingress/src/thread-workers/thread-runs';
import { Turn } from '../../../apps/ingress/src/thread-workers/turn';
import * as tasks from '../../../libs/dispatch/threads/src/tasks';
import { BLOWS, simulate, type Scenario } from '../scenarios';
import { RACES } from './races';
import { eachWriteOf, once, PLOTS, stormyThreads } from './scenarios';

// A simulation that timed out would go on, and move the next one's clock.
vi.setConfig({ testTimeout: 900_000 });
afterEach(() => void vi.restoreAllMocks());

const { SIM_SEED, SIM_SEEDS, SIM_TRACE } = process.env;
const seeds = SIM_SEED ? [Number(SIM_SEED)] : Array.from({ length: Number(SIM_SEEDS ?? 2) }, (_, index) => index + 1);

async function expectSound(scenario: Scenario, seed = Number(SIM_SEED ?? 0)) {
  const { broken, trace } = await simulate(seed, scenario);
  if (SIM_TRACE) writeFileSync(SIM_TRACE, `${trace.join('\n')}\n`);
  expect(broken, `Replay it with SIM_SEED=${seed} SIM_TRACE=trace.txt`).toEqual([]);
}

const plots = Object.keys(PLOTS) as (keyof typeof PLOTS)[];

/** To stay quick, a plain run strikes at every nineteenth write, and with each blow at other ones. */
const STEP = SIM_SEEDS ? 1 : 19;

test.each(plots.flatMap((plot) => BLOWS.map((blow) => [plot, blow] as const)))('each write of %s: %s', (plot, blow) =>
  expectSound(eachWriteOf(plot, blow, STEP, 1 + ((3 * BLOWS.indexOf(blow)) % STEP))),
);

test.each(seeds)('storm %i in threads', (seed) => expectSound(stormyThreads, seed));

test.each(Object.entries(RACES))('%s', (_name, scenario) => expectSound(scenario));

const brokenBy = async (scenario: Scenario) => (await simulate(0, scenario)).broken.join();

test('it catches a speaker that posts after it was replaced', async () => {
  vi.spyOn(Turn.prototype, 'confirm').mockReturnValue();
  expect(await brokenBy(RACES['a speaker freezes between its look and its post'])).toContain('each post once');
});

test('it catches a wake-up that is lost while its task is under way', async () => {
  vi.spyOn(tasks, 'ask').mockImplementation(async (streams, { zombie, id }, task) => {
    await streams.addOnce('thread_work', `${zombie}.${id}.${task}`, { zombie, id, task });
  });
  const scenario = once(async ({ open, zombie, sim }) => {
    const talk = open(zombie);
    await talk.note();
    await sim.world.sleep(50);
    await talk.note();
  });
  expect(await brokenBy(scenario)).toContain('no post is lost');
});

test('it catches a message from before a close that resumes the run', async () => {
  const stop = Reflect.get(ThreadRuns.prototype, 'stop');
  vi.spyOn(ThreadRuns.prototype, 'stop').mockImplementation(async function (this: ThreadRuns, ...given) {
    return { ...(await stop.apply(this, given)), stopped_at: 0 };
  });
  const scenario = once(async ({ open, zombie, sim }) => {
    const talk = open(zombie);
    await talk.say();
    await talk.ended();
    sim.pause(sim.living('ingress')[0]!, 1000);
    await talk.say();
    await talk.close();
  });
  expect(await brokenBy(scenario)).toContain('nothing goes on after a close');
});
