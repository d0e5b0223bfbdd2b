import type { Zombie } from '@zombie/contracts';
import type { Move } from '../agents';
import type { Simulated } from '../installation';
import type { Frame } from '../jetstream';
import type { Weather } from '../network';
import { blowAt, storm, type Blow, type Scenario } from '../scenarios';
import type { Users } from '../users';
import type { Owner } from '../world';
import { talksOf, type Talks } from './talks';

const BUDGET = { daily_dollars: 50 };

interface Stage extends Talks {
  sim: Simulated;
  users: Users;
  zombie: Zombie;
}

/** `strike` lets the blow fall from then on. */
type Plot = (stage: Stage, strike: () => void) => Promise<unknown>;

export const PLOTS = {
  /** Two messages at once, a third just as the run ends, and a note. */
  async talk({ open, zombie }, strike) {
    const talk = open(zombie);
    strike();
    await Promise.all([talk.say(), talk.say()]);
    await talk.ended();
    await Promise.all([talk.say(), talk.note()]);
  },

  /** A close just as a resume is on its way, with a message on either side of it. */
  async close({ open, zombie, sim }, strike) {
    const talk = open(zombie);
    await talk.say();
    await talk.ended();
    await sim.world.sleep(500);
    strike();
    await talk.say();
    await sim.world.sleep(50);
    await talk.say();
    await talk.close();
    await sim.world.sleep(2000);
    await talk.say();
  },

  /** Messages for a run whose pull request is closed, and a close soon after them. The forge says so only once. */
  async 'dead end'({ open, zombie, sim, forge }, strike) {
    const talk = open(zombie, ['answer', 'get', 'get']);
    await talk.say();
    await talk.ended();
    await sim.world.sleep(500);
    forge.closed.add(await talk.run());
    let asked = 0;
    forge.answers = () => asked++ === 0;
    strike();
    await Promise.all([talk.say(talk.pull), talk.say(), talk.say()]);
    await sim.world.sleep(1000);
    await talk.close();
  },

  /** A person resumes the run as soon as it has ended. */
  async resume({ open, zombie, users }, strike) {
    const talk = open(zombie);
    await talk.say();
    const run = await talk.run();
    strike();
    await talk.ended();
    await users.resume(run);
  },
} satisfies Record<string, Plot>;

/** The weather, for just some of what is sent. */
export const only = (weather: Weather, isHit: (frame: Frame, sender: Owner) => boolean): Weather => ({
  sent: (frame, sender) => (isHit(frame, sender) ? weather.sent(frame, sender) : undefined),
  delivered: (...given) => weather.delivered(...given),
});

/** The writes of ingress, and the executor's on the way to a report. Other scenarios strike at the rest. */
const isOfThread = ({ subject }: Frame, { name }: Owner) =>
  name.startsWith('ingress') || subject.startsWith('zombie.thread');

/** The plot is played again and again, and in the n-th round the blow falls at the n-th write, until a round has too few. */
export const eachWriteOf = (plot: keyof typeof PLOTS, blow: Blow, step = 1, first = 1): Scenario => ({
  copies: blow === 'paused after' ? 2 : 1,
  async play(sim, users) {
    const talks = await talksOf(sim, users, this.copies);
    const zombie = await users.install('mate', 1, BUDGET);
    for (let nth = first; sim.invariants.broken.length === 0; nth += step) {
      const weather = blowAt(sim, blow, nth);
      await PLOTS[plot]({ ...talks, sim, users, zombie }, () => (sim.network.weather = only(weather, isOfThread)));
      await talks.settle();
      if (!weather.struck) return sim.invariants.check(nth > 10, `only ${nth} writes were seen`);
    }
  },
});

/** One play with no blows but its own. */
export const once = (play: (stage: Stage) => Promise<unknown>, copies = 1): Scenario => ({
  copies,
  async play(sim, users) {
    const talks = await talksOf(sim, users, copies);
    await play({ ...talks, sim, users, zombie: await users.install('mate', 1, BUDGET, 60_000) });
    await talks.settle();
  },
});

const MOVES: Move[] = ['answer', 'answer', 'get', 'post', 'put', 'checkpoint', 'overloaded'];

/** Four threads of two zombies, with all that people and operators do to them, under every kind of fault. */
export const stormyThreads: Scenario = {
  copies: 2,
  async play(sim, users) {
    const { world, network } = sim;
    const { open, settle, forge, checks } = await talksOf(sim, users, 2);
    const zombies = [await users.install('serial', 1, BUDGET), await users.install('wide', 3, BUDGET)];
    network.weather = storm(sim);
    forge.delayMs = () => world.between(5, world.chance(0.1) ? 1500 : 100);
    forge.answers = () => world.chance(0.7);
    const people = async (kind: 'plain' | 'steered' | 'closing' | 'adopted') => {
      const zombie = world.pick(zombies);
      const moves = Array.from({ length: world.between(0, 5) }, () => world.pick(MOVES));
      const talk = open(zombie, moves);
      if (kind === 'adopted') await talk.adopt(await users.trigger(zombie, moves));
      await talk.say();
      const onRun = (act: (run: string) => unknown) => () => talk.runs.length > 0 && talk.run().then(act);
      const acts = [
        ...[() => talk.say(), () => talk.say(), () => Promise.all([talk.say(), talk.say(talk.pull)])],
        ...[onRun(() => talk.ended().then(() => talk.say())), () => talk.close(), () => talk.note()],
        ...[onRun(users.cancel), onRun((run) => users.decide(run, ['approved']))],
        ...(kind === 'steered' ? [onRun((run) => users.steer(zombie, run)), onRun((run) => users.resume(run))] : []),
        ...(kind === 'closing' ? [1, 2, 3].map(() => onRun((run) => forge.closed.add(run))) : []),
      ];
      for (let left = world.between(3, 7); left > 0; left--) {
        await world.sleep(world.pick([0, 30, 500, 3000, 8000]) * world.random());
        await world.pick(acts)();
      }
    };
    const trouble = async () => {
      for (let left = 12; left > 0; left--) {
        await world.sleep(world.between(100, 3000));
        if (world.chance(0.1)) forge.downUntil = world.now + world.between(100, 10_000);
        else if (world.chance(0.8)) network.jetStream.deliverTwice();
        else sim.drain(world.pick(sim.living()));
      }
    };
    const operator = async () => {
      await world.sleep(world.between(0, 20_000));
      const [zombie, act] = [world.pick(zombies), world.pick(['stop', 'kill'] as const)];
      await users[act](zombie, world.between(0, 5000));
      if (act === 'kill') checks.revived(zombie.name);
    };
    await Promise.all([trouble(), operator(), ...(['plain', 'steered', 'closing', 'adopted'] as const).map(people)]);
    await settle(20 * 60_000);
  },
};
