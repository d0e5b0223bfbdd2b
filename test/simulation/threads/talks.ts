import { Conflict, type Place, type ThreadHead, type Zombie } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { Intake } from '@zombie/intake';
import { ThreadMessages } from '@zombie/orders';
import { Registry } from '@zombie/registry';
import { threadAt, Threads } from '@zombie/threads';
import { Vault } from '@zombie/vault';
import type { Move } from '../agents';
import type { Simulated } from '../installation';
import type { Users } from '../users';
import { ThreadChecks } from './checks';
import { Forge } from './forge';
import { roomyDisk } from './workers';

/** Starts the thread workers, and gives people on a forge. As its poller does, they repeat what gets no answer. */
export async function talksOf(sim: Simulated, users: Users, copies: number) {
  const { world } = sim;
  const { bus } = users;
  const forge = new Forge(sim);
  const checks = new ThreadChecks(sim, forge);
  const [threads, intake, registry] = [await Threads.open(bus), await Intake.open(bus), await Registry.open(bus)];
  const vault = await Vault.open(bus, () => Buffer.alloc(32));
  const events = new EventStore(bus.streams);
  const messages = new ThreadMessages(threads, intake, events, undefined as never, vault, roomyDisk as never);
  for (let copy = 0; copy < copies; copy++) sim.start('ingress');
  while (!sim.isAtRest) await world.sleep(100);
  // Apart from those of the other users.
  let ids = 100_000;

  async function insist(request: () => Promise<unknown>) {
    for (;;) {
      try {
        return await request().then(() => true);
      } catch (error) {
        if (error instanceof Conflict) return false;
        if (error instanceof TypeError) throw error;
        await world.sleep(500);
      }
    }
  }

  function open(zombie: Zombie, moves: Move[] = []) {
    const placeAt = (is_pull: boolean): Place => ({ kind: 'forge', repo: 'https://git.test', number: ++ids, is_pull });
    const [issue, pull] = [placeAt(false), placeAt(true)];
    const head: ThreadHead = { ...threadAt(zombie.name, issue), place: issue, title: 'Work', url: null, repo: null };
    const talk = checks.follow(head, [issue, pull], moves);
    const ending = () => sim.invariants.runs.get(talk.runs.at(-1)!)?.state.lifecycle.ending;
    return {
      issue,
      pull,
      ending,
      runs: talk.runs,
      async say(place = issue) {
        const text = `task-${++ids}`;
        const said = { place, actor: 'ana', text, ref: text };
        if (await insist(async () => messages.add(await registry.get(zombie.name), head, text, said)))
          talk.acknowledged.push(text);
      },
      note(identity = `note-${++ids}`) {
        return insist(() => messages.note(head, identity, { place: issue, text: identity }));
      },
      close(identity = `close-${++ids}`) {
        return insist(() =>
          threads.add(head, identity, { kind: 'close', place: issue, actor: 'bo', is_merged: false }),
        );
      },
      async adopt(run: string) {
        talk.runs.push(run);
        await insist(() => threads.begin(head, run));
      },
      /** Resolves to its newest run, once that has a log. */
      async run() {
        while (!sim.invariants.runs.has(talk.runs.at(-1)!)) await world.sleep(20);
        return talk.runs.at(-1)!;
      },
      async ended() {
        while (!ending()) await world.sleep(2);
      },
    };
  }

  /** Lets all come to rest, and checks the threads. */
  async function settle(withinMs = 120_000) {
    const isAtRest = () => sim.isAtRest && !sim.network.jetStream.failure;
    for (const deadline = world.now + withinMs; !isAtRest() && world.now < deadline;) await world.sleep(250);
    sim.invariants.check(isAtRest(), 'everything ends: a thread has work left in the queues');
    sim.network.weather = undefined;
    checks.atRest();
  }

  return { forge, checks, open, settle };
}

export type Talks = Awaited<ReturnType<typeof talksOf>>;
