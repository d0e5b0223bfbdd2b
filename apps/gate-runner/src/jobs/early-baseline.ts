import { availableParallelism } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import type { RunCache } from '@zombie/caches';
import type { Checkout, GitStore, Layer } from '@zombie/checkout';
import type { Gate, Plan } from '@zombie/contracts';
import { runGate, type Verdict } from '@zombie/gates';
import type { Sandbox, SandboxConfig } from '@zombie/sandbox';
import type { DiskGuard } from './disk/guard';
import { isBelow } from './disk/shares';
import { GATE_TERMS, gatesBefore } from './gate-checkout';
import { committedConfig } from './sandbox-config';
import type { SetupJob } from './setup-runner';

/** No job waits for them yet, so they leave most of the machine to those that do. */
const AT_ONCE = Math.max(1, Math.floor(availableParallelism() / 2));
let underWay = 0;

/** Only passes count: a failure may come of the load, and the gate then runs in the usual way. */
type Started = { plan: Plan; passes: Map<string, Verdict>; steps: Gate[]; ended: Promise<unknown> };

/**
 * A change's test results are compared with the base's. Where an earlier run shows which gates have tests, and its
 * results cannot stand in, those gates run on the base while the agent works.
 */
export class EarlyBaseline {
  private readonly stop = new AbortController();
  private isConsidered = false;
  private started: Started | undefined;

  constructor(
    private readonly store: GitStore,
    readonly checkout: Checkout,
    private readonly disk: DiskGuard,
  ) {}

  /** The commands that have run here, if all of them passed. */
  get commands(): string[] {
    const { steps = [], passes } = this.started ?? {};
    return steps.length === passes?.size ? steps.map(({ command }) => command) : [];
  }

  /** Resolves once the store is free for other work. Whatever fails here is met again by the job that needs the result. */
  async start(cache: RunCache, layer: Layer, job: SetupJob): Promise<void> {
    if (this.isConsidered) return;
    this.isConsidered = true;
    const steps = await stepsFor(cache, job).catch(() => []);
    if (steps.length === 0 || underWay >= AT_ONCE || isBelow('reserve', this.disk.disk)) return;
    const passes = new Map<string, Verdict>();
    underWay++;
    await new Promise<void>((resolve) => {
      const ended = this.disk
        .use(this.checkout, job.sandbox, GATE_TERMS, async (sandbox) => {
          const config = await this.prepare(layer, job);
          resolve();
          await this.run(steps, passes, sandbox, config);
        })
        .catch(() => undefined)
        .finally(() => (underWay--, resolve()));
      this.started = { plan: job.plan, passes, steps, ended };
    });
  }

  /** Waits for the gate's pass. What was skipped before it must have been seen to be `traceless` in this run too. */
  async passOf(gate: Gate, traceless: readonly string[], { plan, signal }: SetupJob): Promise<Verdict | undefined> {
    const { started } = this;
    const hasRun = (step: Gate): boolean => !!started?.steps.some((each) => isDeepStrictEqual(each, step));
    if (!started || !hasRun(gate) || !isDeepStrictEqual(started.plan, plan)) return undefined;
    if (!gatesBefore(gate, plan).every((step) => hasRun(step) || traceless.includes(step.name))) return undefined;
    const stop = (): void => this.stop.abort();
    signal.throwIfAborted();
    signal.addEventListener('abort', stop);
    await started.ended;
    signal.removeEventListener('abort', stop);
    signal.throwIfAborted();
    return started.passes.get(gate.name);
  }

  async rest(): Promise<void> {
    if (!this.started) return;
    this.stop.abort();
    await this.started.ended;
    this.disk.forget(this.checkout);
  }

  /** With a git folder of its own, since the shared one will show the agent's work. */
  private async prepare(layer: Layer, { plan, signal }: SetupJob): Promise<SandboxConfig> {
    const config = await committedConfig(
      this.store,
      this.checkout,
      { tree: this.store.base.tree, layer, plan },
      signal,
    );
    await this.checkout.copyGit();
    return { ...config, ownsGit: true };
  }

  private async run(steps: Gate[], passes: Started['passes'], sandbox: Sandbox, config: SandboxConfig): Promise<void> {
    const { signal } = this.stop;
    for (const step of steps) {
      const verdict = await runGate(sandbox, config, step, { signal });
      if (!verdict.passed || signal.aborted) return;
      passes.set(step.name, verdict);
    }
  }
}

/** The gates whose number of tests is out of date, with those that they build on. */
async function stepsFor(cache: RunCache, { plan, signal }: SetupJob): Promise<Gate[]> {
  const needed = new Set<Gate>();
  for (const gate of plan.gates) {
    const earlier = gatesBefore(gate, plan);
    const last = await cache.lastResult([...earlier, gate]);
    if (!last?.tests || (await cache.standsIn(last, signal))) continue;
    for (const step of [...earlier.filter(({ name }) => !last.traceless?.includes(name)), gate]) needed.add(step);
  }
  return plan.gates.filter((gate) => needed.has(gate));
}
