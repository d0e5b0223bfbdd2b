import { Conflict, operatorRpc, Slots, type Caps, type Zombie } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { postCancel, wakeInboxReader } from '@zombie/inbox';
import { Intake, runIdFor } from '@zombie/intake';
import { Bus } from '@zombie/messaging';
import { Decisions, Messages, Resumes, ZombieLifecycle, type Triggers } from '@zombie/orders';
import { Registry } from '@zombie/registry';
import { Vault } from '@zombie/vault';
import { Approvals, Records, ZombieLines } from '@zombie/views';
import { z } from 'zod';
import type { IngressSettings } from '../../apps/ingress/src/settings';
import { model, runRequest } from '../../libs/core/run/src/test-support';
import type { Move } from './agents';
import type { Simulated } from './installation';
import { NATS_URL } from './network';

/** People and senders, who go through ingress's own logic and repeat a request until it is answered. */
export async function usersOf({ world, agents, invariants }: Simulated) {
  const bus = await Bus.connect(NATS_URL);
  const events = new EventStore(bus.streams);
  const [registry, intake, vault] = [
    await Registry.open(bus),
    await Intake.open(bus),
    await Vault.open(bus, () => Buffer.alloc(32)),
  ];
  const records = new Records(bus, events, await bus.bucket('records', z.any()));
  const resumes = new Resumes(bus, records, registry, vault, { async addIfHere() {} } as never);
  const messages = new Messages(bus, events, registry, { meter() {} } as unknown as Triggers, vault);
  const decisions = new Decisions(bus, new Approvals(bus, events), registry, vault);
  const lines = new ZombieLines(bus, events, await bus.bucket('slots', Slots));
  const lifecycle = new ZombieLifecycle(bus, registry, vault, lines, {} as IngressSettings);
  let ids = 0;

  /** Resolves to undefined if the run is in no state for it. */
  async function insist<Result>(request: () => Promise<Result>) {
    for (;;) {
      try {
        return await request();
      } catch (error) {
        if (error instanceof Conflict) return undefined;
        if (error instanceof TypeError) throw error;
        await world.sleep(500);
      }
    }
  }

  function plan(moves: Move[], runOf: (task: string) => string) {
    const task = `task-${++ids}`;
    agents.plans.set(task, { run: runOf(task), moves });
    return task;
  }

  return {
    bus,
    install(name: string, concurrency: number, budget: Caps, timeout_ms = 5000, hasRepo = false) {
      const approvals = [{ tool: 'http_request', method: 'PUT', timeout_ms }];
      const { profile } = runRequest(
        {},
        {
          name,
          concurrency,
          budget,
          approvals,
          allow: ['service.test'],
          tools: ['http_request', 'web_fetch', 'memory_store', 'delegate', ...(hasRepo ? ['write_file'] : [])],
        },
      );
      const about = {
        name,
        version: 1,
        installed_at: new Date().toISOString(),
        description: '',
        repo: hasRepo ? { url: 'https://git.test/repo.git' } : null,
        unfilled: [],
      };
      const zombie: Zombie = {
        ...about,
        state: 'active',
        profile,
        model,
        triggers: [{ type: 'api' }],
        cancel_through: 0,
      };
      return registry.change(name, () => zombie);
    },

    /** It binds from the moment that it is answered. What was spent and held by then may be more. */
    async cap(daily_dollars: number) {
      await insist(() => bus.calls.once(operatorRpc.setCaps, { daily_dollars }));
      invariants.capped(daily_dollars);
    },

    /** As `reindex` does. */
    async dropAccounts() {
      invariants.dropsAccounts = true;
      const accounts = await insist(() => bus.bucket('accounts', z.unknown()));
      const names = [...new Set([...invariants.runs.values()].map(({ state }) => state.request.profile.name))];
      for (const key of ['is.whole', ...names]) await insist(() => accounts!.delete(key));
    },

    /** Has the ledger rebuild what is missing. */
    readAccounts: () => insist(() => bus.calls.once(operatorRpc.installation, {})),

    /** Sends one trigger `times` times at once, and resolves to its run. */
    async trigger(zombie: Zombie, moves: Move[], times = 1) {
      const identity = plan(moves, (task) => runIdFor(zombie.name, 'webhook', task));
      const offer = { source: 'webhook', actor: 'sender', identity, message: `Do ${identity}.` } as const;
      const taken = await Promise.all(Array.from({ length: times }, () => insist(() => intake.accept(zombie, offer))));
      const runs = taken.map((each) => (each as { run_id: string }).run_id);
      invariants.accepted.set(identity, new Set(runs));
      return runs[0]!;
    },

    async stop({ name }: Zombie, forMs: number) {
      await insist(() => lifecycle.turn(name, 'stopped'));
      await world.sleep(forMs);
      await insist(() => lifecycle.turn(name, 'active'));
    },

    /** It is installed again afterwards. */
    async kill({ name }: Zombie, forMs: number) {
      invariants.killed.add(name);
      await insist(() => lifecycle.kill(name));
      await world.sleep(forMs);
      await insist(() =>
        registry.change(name, (before) => ({ ...before!, state: 'active', version: before!.version + 1 })),
      );
    },

    cancel: (run: string) =>
      insist(async () => {
        if ((await records.begun(run)).ended) return;
        invariants.cancelled.add(run);
        await postCancel(bus.streams, run, 'ana');
        await wakeInboxReader(bus.streams, run);
      }),

    async steer(zombie: Zombie, run: string) {
      // One that comes too late starts a run of its own.
      const id = plan([], (task) => runIdFor(zombie.name, 'steer', `${run}/${task}`));
      const body = { message: `Mind ${id}.`, event_id: id, actor: 'ana' };
      const send = () => messages.send(run, body, { name: null, role: 'admin' } as Parameters<Messages['send']>[2]);
      if (!(await insist(() => send().then(() => true)))) return;
      const resumes = invariants.runs.get(run)?.state.lifecycle.resumed?.number ?? 0;
      invariants.steers.push({ run, text: body.message, resumes });
    },

    /** Waits for the run to ask, unless it ends first. All of `verdicts` are given at once, each by another person. */
    async decide(run: string, verdicts: readonly ('approved' | 'denied')[], afterMs = 0) {
      const stateOf = () => invariants.runs.get(run)?.state;
      while (!stateOf()?.calls.approval && !stateOf()?.lifecycle.ending) await world.sleep(200);
      const id = stateOf()?.calls.approval?.id;
      if (!id) return;
      await world.sleep(afterMs);
      const give = async (verdict: (typeof verdicts)[number]) => {
        const name = `person-${++ids}`;
        const caller = { name, role: 'admin' } as Parameters<Decisions['make']>[3];
        const made = await insist(() => decisions.make(id, verdict, { event_id: name }, caller));
        if (made) invariants.decisions.push(made);
      };
      await Promise.all(verdicts.map(give));
    },

    async resume(run: string) {
      while (!invariants.runs.get(run)?.state.lifecycle.ending) await world.sleep(500);
      const order = { message: 'Go on.', budget_dollars: 0.2, actor: 'ana', event_id: `resume-${++ids}` };
      await insist(() => resumes.order(run, order));
    },
  };
}

export type Users = Awaited<ReturnType<typeof usersOf>>;
