import 'reflect-metadata';
import { withoutSecrets } from '@zombie/checks';
import { startAgentExecutor } from '@zombie/agent-executor/agent-executor.module';
import { startBudgetLedger } from '@zombie/budget-ledger/budget-ledger.module';
import type { ServiceName } from '@zombie/contracts';
import { Signer } from '@zombie/event-store';
import { startMemory } from '@zombie/memory/memory.module';
import { Bus, type RunningService, type ServiceContext } from '@zombie/messaging';
import { startScheduler } from '@zombie/scheduler/scheduler.module';
import type { Log } from '@zombie/telemetry';
import { NetworkTools } from '../../apps/agent-executor/src/network-tools';
import { model } from '../../libs/core/run/src/test-support';
import { Agents } from './agents';
import { startGateRunnerIn } from './gate-runner';
import { Invariants } from './invariants';
import { NATS_URL, Network } from './network';
import { startThreadWorkers } from './threads/workers';
import { World, type Owner } from './world';

// Its rules load on first use, which takes real time that no seed decides.
await withoutSecrets('');

export const WORKERS = ['scheduler', 'agent-executor', 'budget-ledger'] as const;
const signer = new Signer(Buffer.alloc(32, 1));

export interface Process extends Owner {
  service: ServiceName;
  stop?: () => Promise<void>;
}

/** The real services, each in a process of its own, on a simulated network. Only the model and the web are stand-ins. */
export class Simulated implements Disposable {
  readonly world: World;
  readonly network: Network;
  readonly agents: Agents;
  readonly invariants: Invariants;
  readonly processes: Process[] = [];
  /** Every write, fault and logged error, in order. */
  readonly trace: string[] = [];

  constructor(seed: number) {
    const world = (this.world = new World(seed));
    this.network = new Network(world);
    this.agents = new Agents(
      world,
      (request) => this.invariants.requested(request),
      (url) => this.invariants.put(url),
    );
    this.invariants = new Invariants(this.network.jetStream, this.agents, signer.publicKey);
    world.replace(NetworkTools.prototype, 'run', this.agents.http);
    this.network.jetStream.onStored = (message, sender) => {
      try {
        this.note(`${sender.name} wrote ${message.subject} ${this.invariants.stored(message)}`);
      } catch (error) {
        // Thrown, it would reach only the writer, who would take it for a broken connection.
        this.invariants.check(false, `one writer: ${message.subject} does not fold: ${String(error)}`);
      }
    };
  }

  /** Whoever stood still has had time to wake up to a world that has moved on, which it must leave alone. */
  get isAtRest() {
    const isUp = ({ stop, pausedUntil = 0 }: Process) => stop && pausedUntil + 3000 < this.world.now;
    return this.invariants.hasEmptyQueues && this.living().every(isUp);
  }

  note(text: string) {
    this.trace.push(`${String(this.world.elapsed).padStart(7)} ${text}`);
  }

  living = (service?: ServiceName) =>
    this.processes.filter((each) => !each.dead && each.service === (service ?? each.service));

  start(service: ServiceName, afterMs = 0) {
    const process: Process = { service, name: `${service}#${this.processes.length}` };
    this.processes.push(process);
    const boot = async () => {
      const bus = await Bus.connect(NATS_URL);
      const started = await this.starter({
        name: service,
        bus,
        log: this.logOf(process),
        takesWork: true,
        alwaysOn: false,
      });
      process.stop = () => started.close().then(() => bus.close());
    };
    this.world.after(
      afterMs,
      process,
      () => void boot().catch((error) => this.kill(process, `failed to start (${error})`)),
    );
    return process;
  }

  /** As a supervisor would, this starts another. */
  kill(process: Process, how = 'was killed') {
    if (process.dead) return;
    process.dead = true;
    this.note(`${process.name} ${how}`);
    this.start(process.service, this.world.between(100, 3000));
  }

  pause(process: Owner, ms: number) {
    this.note(`${process.name} stands still for ${ms} ms`);
    process.pausedUntil = Math.max(process.pausedUntil ?? 0, this.world.now + ms);
  }

  drain(process: Process) {
    const { stop } = process;
    if (!stop) return;
    process.stop = undefined;
    this.note(`${process.name} drains`);
    this.world.after(
      0,
      process,
      () =>
        void stop().then(
          () => this.kill(process, 'has drained'),
          (error) => this.kill(process, `failed to drain (${error})`),
        ),
    );
  }

  /** Runs the world until `work`, which no fault touches, is done. */
  async outside<Result>(work: () => Promise<Result>, withinMs = 60_000) {
    let done: Promise<Result> | undefined;
    this.world.after(0, this.world.outside, () => {
      const doing = work();
      void doing.catch(() => {}).then(() => (done = doing));
    });
    await this.world.runUntil(() => done !== undefined, withinMs);
    return done ?? Promise.reject(new Error(`Not done after ${withinMs} ms.`));
  }

  [Symbol.dispose]() {
    this.world[Symbol.dispose]();
  }

  private starter(context: ServiceContext): Promise<RunningService> {
    if (context.name === 'scheduler') return startScheduler(context, () => Promise.resolve(model));
    if (context.name === 'budget-ledger') return startBudgetLedger(context);
    if (context.name === 'memory') return startMemory(context);
    if (context.name === 'ingress') return startThreadWorkers(context);
    if (context.name === 'gate-runner') return startGateRunnerIn(this.world, context);
    const github = { apiUrl: 'http://127.0.0.1:1', token: undefined };
    return startAgentExecutor(context, {
      provider: this.agents,
      pays: () => true,
      signer,
      vaultKey: () => Buffer.alloc(32),
      github,
    });
  }

  private logOf({ name }: Owner) {
    const tell = (about: { err?: Error }, message = '') =>
      this.note(`${name} logs: ${message} ${about.err?.message ?? ''}`);
    return { info() {}, debug() {}, warn: tell, error: tell } as unknown as Log;
  }
}
