import type { Move } from './agents';
import { Simulated, WORKERS, type Process } from './installation';
import type { Frame } from './jetstream';
import type { Weather } from './network';
import { usersOf, type Users } from './users';
import type { Owner } from './world';

const PATIENCE_MS = 60 * 60_000;

export interface Scenario {
  /** Of each worker. */
  copies: number;
  play(sim: Simulated, users: Users): Promise<unknown>;
}

/** Plays a scenario, lets all come to rest, and gives what it broke. */
export async function simulate(seed: number, scenario: Scenario) {
  using sim = new Simulated(seed);
  const { world, invariants, network } = sim;
  try {
    const users = await sim.outside(() => usersOf(sim));
    for (const service of WORKERS) for (let copy = 0; copy < scenario.copies; copy++) sim.start(service);
    sim.start('memory');
    if (!(await world.runUntil(() => sim.living().every(({ stop }) => stop), 10_000))) throw new Error('No start.');
    await sim.outside(() => scenario.play(sim, users), PATIENCE_MS);
    const rests = await world.runUntil(() => sim.isAtRest || invariants.broken.length > 0, 10 * 60_000);
    invariants.check(rests, 'everything ends: work is left in the queues');
    network.weather = undefined;
    await sim.outside(() => invariants.checkAtRest(users.bus));
  } catch (error) {
    invariants.broken.push(`everything ends: ${(error as Error).stack}`);
  }
  const broken = [
    ...network.jetStream.unknown.map((subject) => `jetstream.ts cannot serve ${subject}`),
    ...invariants.broken,
  ];
  return { broken, trace: sim.trace };
}

export const BLOWS = ['killed before', 'killed after', 'unanswered', 'paused after', 'disk full'] as const;
export type Blow = (typeof BLOWS)[number];
const isWrite = (subject: string) =>
  /^(zombie\.(events|work|signals|parked|arrivals|inbox|threads|thread_work)|place|\$KV|\$JS\.(ACK|API\.STREAM\.PURGE))\./.test(
    subject,
  );

export function blowAt(sim: Simulated, blow: Blow, nth: number): Weather & { struck?: Frame } {
  let writes = 0;
  return {
    sent(frame, sender) {
      if (sender === sim.world.outside || !isWrite(frame.subject) || ++writes !== nth) return;
      sim.note(`${blow} write ${nth}: ${frame.subject}`);
      this.struck = frame;
      if (blow === 'paused after') sim.pause(sender, 9000);
      if (blow === 'disk full') {
        sim.network.jetStream.failure = 'write 1.blk: no space left on device';
        sim.world.after(12_000, sim.world.outside, () => (sim.network.jetStream.failure = undefined));
      }
      if (blow.startsWith('killed')) sim.kill(sender as Process);
      return blow === 'killed before' || (blow === 'unanswered' && !frame.reply) ? 'lose' : undefined;
    },
    delivered(_frame, _receiver, request) {
      return blow === 'unanswered' && request && request === this.struck ? 'lose' : undefined;
    },
  };
}

/**
 * Two runs in one slot, the first with a POST, an approved PUT or an outage, and a continuation. That is played again and again, and in the n-th round
 * the blow falls at the workers' n-th write, until a round has too few.
 */
export const eachWrite = (blow: Blow, step = 1, move: Move = 'post'): Scenario => ({
  copies: blow === 'paused after' ? 2 : 1,
  async play(sim, users) {
    const { world, network, invariants, agents } = sim;
    agents.outageMs = () => 3000;
    for (let nth = 1; invariants.broken.length === 0; nth += step) {
      const zombie = await users.install(`round-${nth}`, 1, { daily_dollars: 50 }, 30_000);
      await world.sleep(50);
      const weather = (network.weather = blowAt(sim, blow, nth));
      const runs = [
        await users.trigger(zombie, move === 'outage' ? [move, 'get', 'checkpoint'] : [move, 'checkpoint']),
        await users.trigger(zombie, []),
      ];
      if (move === 'put') await users.decide(runs[0]!, ['approved', 'approved']);
      const deadline = world.now + 60_000;
      while ((!sim.isAtRest || network.jetStream.failure) && world.now < deadline) await world.sleep(500);
      network.weather = undefined;
      await invariants.checkAtRest(users.bus);
      // A blow may cost the one reply that was on its way. A lost answer or a full disk costs nothing.
      const calls = agents.calls.filter(({ run }) => runs.includes(run)).length;
      invariants.check(
        calls >= 4 && calls <= (['unanswered', 'disk full'].includes(blow) ? 4 : 5),
        `no call is paid for twice: ${calls}`,
      );
      if (!weather.struck) return invariants.check(nth > 20, `only ${nth} writes were seen`);
    }
  },
});

/** A change with a delegate, an outage in its review and a revision. In the n-th round the blow falls at the n-th write. */
export const eachWriteOfReview = (blow: Blow, step: number): Scenario => ({
  copies: blow === 'paused after' ? 2 : 1,
  async play(sim, users) {
    const { world, network, invariants, agents } = sim;
    agents.outageMs = () => 3000;
    sim.start('gate-runner');
    for (let nth = 1; invariants.broken.length === 0; nth += step) {
      const zombie = await users.install(`round-${nth}`, 1, { daily_dollars: 50 }, 30_000, true);
      await world.sleep(50);
      const weather = (network.weather = blowAt(sim, blow, nth));
      const run = await users.trigger(zombie, ['delegate', 'answer', 'edit', 'look', 'outage', 'revise', 'edit']);
      const deadline = world.now + 120_000;
      const isOver = () =>
        invariants.runs.get(run)?.state.lifecycle.ending && sim.isAtRest && !network.jetStream.failure;
      while (!isOver() && world.now < deadline) await world.sleep(500);
      network.weather = undefined;
      await invariants.checkAtRest(users.bus);
      if (weather.struck) continue;
      const verdicts = invariants.runs.get(run)!.state.reviews.done.map(({ verdict }) => verdict);
      return invariants.check(
        verdicts.join() === 'revise,approve',
        `with no blow, the reviews were ${verdicts.join()}`,
      );
    }
  },
});

/** A run with two slow POSTs and a checkpoint is steered, cancelled and resumed, a little later in each round. */
export const eachMoment: Scenario = {
  copies: 1,
  async play(sim, users) {
    const { world, agents, invariants } = sim;
    agents.answerMs = () => 1000;
    const zombie = await users.install('clerk', 1, { daily_dollars: 50 });
    for (let afterMs = 0; afterMs < 4000; afterMs += 250) {
      const run = await users.trigger(zombie, ['post', 'post', 'checkpoint']);
      await world.sleep(afterMs);
      await users.steer(zombie, run);
      await users.cancel(run);
      await users.resume(run);
      do await world.sleep(500);
      while (!sim.isAtRest);
    }
    const stages = [...invariants.runs.values()].flatMap(({ state }) => state.conversation.closedStages);
    const unanswered = stages.filter(({ abandoned }) => abandoned?.[0]?.outcome === 'unknown');
    invariants.check(unanswered.length >= 4, `only ${unanswered.length} cancels met an unanswered POST`);
  },
};

/** Twenty minutes' outage with triggers of three zombies in line. One run is cancelled while it waits. */
export const longOutage: Scenario = {
  copies: 2,
  async play(sim, users) {
    const { world, agents, invariants } = sim;
    agents.outageMs = () => 20 * 60_000;
    const lines: string[][] = [];
    for (const name of ['one', 'two', 'three']) {
      const zombie = await users.install(name, 1, { daily_dollars: 50 });
      const line = [await users.trigger(zombie, name === 'one' ? ['outage'] : [])];
      for (let more = 0; more < 4; more++) line.push(await users.trigger(zombie, []));
      lines.push(line);
      await world.sleep(1000);
    }
    await world.sleep(60_000);
    const [cancelled, stateOf] = [lines[1]!.shift()!, (run: string) => invariants.runs.get(run)!.state];
    await users.cancel(cancelled);
    await world.sleep(3000);
    invariants.check(stateOf(cancelled).lifecycle.ending?.status === 'CANCELLED', 'a held run can be cancelled');
    while (lines.flat().some((run) => !stateOf(run).lifecycle.ending)) await world.sleep(5000);

    const served = agents.calls.map(({ run }) => run);
    invariants.check(served[0] === lines[0]![0], 'order: the oldest run goes first');
    for (const line of lines) {
      const order = served.filter((run) => line.includes(run));
      invariants.check(order.join() === line.join(), `order: ${order.join()} after an outage`);
    }
    invariants.check(agents.refused.length < 70, `one probe at a time: ${agents.refused.length} requests`);
    const ranMs = Math.max(...lines.flat().map((run) => stateOf(run).lifecycle.ranMs));
    invariants.check(ranMs < 5000, `a wait uses no time: ${ranMs} ms`);
  },
};

export function storm(sim: Simulated): Weather {
  const { world } = sim;
  const strike = (owner: Owner) => {
    if (owner === world.outside || !world.chance(0.025)) return;
    if (world.chance(0.5)) sim.kill(owner as Process);
    else sim.pause(owner, world.between(6500, 20_000));
  };
  const delay = () => (world.chance(0.1) ? world.between(1, world.chance(0.1) ? 2000 : 50) : undefined);
  return {
    sent({ subject }, sender) {
      if (isWrite(subject)) strike(sender);
      if (sender.dead) return world.chance(0.5) ? 'lose' : delay();
      if (world.chance(subject.startsWith('$JS.ACK') ? 0.05 : 0.003)) return 'lose';
      return /^zombie\.(rpc|signals)/.test(subject) && world.chance(0.05) ? 'twice' : delay();
    },
    delivered: (_frame, _to, request) =>
      world.chance(request && isWrite(request.subject) ? 0.02 : 0.003) ? 'lose' : delay(),
  };
}

const MOVES: Move[] = ['post', 'post', 'put', 'put', 'get', 'several', 'note', 'checkpoint', 'overloaded', 'outage'];

/** Three zombies, one of them short of money, users who decide, cancel, steer and resume, and an operator who stops and kills, all under every kind of fault. */
export const stormy: Scenario = {
  copies: 2,
  async play(sim, users) {
    const { world, network } = sim;
    const zombies = [
      await users.install('serial', 1, { daily_dollars: 50 }),
      await users.install('capped', 2, { daily_dollars: 50, run_dollars: 0.06 }),
      await users.install('poor', 3, { daily_dollars: 0.15 }),
    ];
    network.weather = storm(sim);
    sim.agents.answerMs = () => world.between(10, world.chance(0.3) ? 3000 : 300);
    const user = async () => {
      await world.sleep(world.between(0, 5000));
      const zombie = world.pick(zombies);
      const moves = Array.from({ length: world.between(0, 4) }, () => world.pick(MOVES));
      const run = await users.trigger(zombie, moves, world.between(1, 2));
      // Some decisions come about when the time is up, and some never.
      const verdicts = Array.from({ length: world.between(0, 2) }, () => world.pick(['approved', 'denied'] as const));
      const deciding = users.decide(run, verdicts, world.pick([0, 1000, 4900]));
      for (let acts = world.between(0, 2); acts > 0; acts--) {
        await world.sleep(world.between(0, 2500));
        await world.pick([() => users.cancel(run), () => users.steer(zombie, run), () => users.resume(run)])();
      }
      await deciding;
    };
    const trouble = async () => {
      for (let left = 12; left > 0; left--) {
        await world.sleep(world.between(100, 2000));
        if (world.chance(0.8)) network.jetStream.deliverTwice();
        else sim.drain(world.pick(sim.living()));
      }
    };
    const operator = async () => {
      for (let left = world.between(0, 2); left > 0; left--) {
        await world.sleep(world.between(0, 15_000));
        await users[world.pick(['stop', 'kill'] as const)](world.pick(zombies), world.between(0, 5000));
      }
    };
    await Promise.all([trouble(), operator(), ...Array.from({ length: 8 }, user)]);
  },
};

/** Four zombies that are rich by their own caps share a small one, set while they work. The accounts are dropped under them. */
export const sharedCap: Scenario = {
  copies: 2,
  async play(sim, users) {
    const { world, network, invariants } = sim;
    const zombies = [];
    for (const name of ['one', 'two', 'three', 'four'])
      zombies.push(await users.install(name, 2, { daily_dollars: 50 }));
    await users.trigger(zombies[0]!, ['get']);
    await world.sleep(world.between(0, 500));
    await users.cap(0.3);
    network.weather = storm(sim);
    const runs = [...zombies, ...zombies].map((zombie) => users.trigger(zombie, ['get', 'get', 'get', 'get']));
    for (let left = 2; left > 0; left--) {
      await world.sleep(world.between(100, 3000));
      await users.dropAccounts();
    }
    await Promise.all(runs);
    do await world.sleep(1000);
    while (!sim.isAtRest);
    await users.readAccounts();
    const isRefused = [...invariants.runs.values()].some(({ state }) => state.money.breach?.installation);
    invariants.check(isRefused, 'no run met the cap');
  },
};
