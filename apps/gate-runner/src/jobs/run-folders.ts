import { join } from 'node:path';
import type { RunCache } from '@zombie/caches';
import { allDone, Checkout, NO_LAYER, type GitStore, type Layer } from '@zombie/checkout';
import type { JobInput, Plan, Refusal, Workspace } from '@zombie/contracts';
import type { Verdict } from '@zombie/gates';
import { AgentWorkspace, type Shared, type ToolJob, type ToolOutcome, type WatchedJob } from './agent-workspace';
import { BaseLayer } from './base-layer';
import { ChangeLayer } from './change-layer';
import type { DiskGuard } from './disk/guard';
import { EarlyBaseline } from './early-baseline';
import { GateCheckout, type GateVerdict } from './gate-checkout';
import { withLine } from './notes';
import { ReviewCopy } from './review-copy';
import { failureOf, SetupRunner, type SetupJob } from './setup-runner';

const QUOTED_CHARS = 2000;
const NAMED_FILES = 5;

type SetUp = {
  verdict: Verdict | null;
  refusal: Refusal | null;
  cachedAt?: string;
  because?: string;
  isCold?: boolean;
};

/** One run's folders: its store, its layers, the agent's checkout and the gates'. Only calls that read run at once. */
export class RunFolders {
  readonly agent: AgentWorkspace;
  private readonly base: BaseLayer;
  private readonly changed: ChangeLayer;
  private readonly disk: DiskGuard;
  private readonly early: EarlyBaseline;
  private readonly gates: GateCheckout;
  private readonly review: ReviewCopy;
  /** As in the last gate's job. */
  private plan: Plan | undefined;

  constructor(
    readonly store: GitStore,
    folder: string,
    shared: Shared,
  ) {
    const disk = (this.disk = shared.disk);
    const runner = new SetupRunner(store, disk);
    const checkout = (name: string): Checkout =>
      new Checkout(store, join(folder, name), (path) => this.base.current && this.cache?.takeSpare(path));
    this.base = new BaseLayer(store, folder, runner, shared.cache);
    this.changed = new ChangeLayer(store, folder, runner);
    this.agent = new AgentWorkspace(store, checkout('agent'), shared);
    this.gates = new GateCheckout(store, checkout('gates'), disk);
    this.early = new EarlyBaseline(store, checkout('base'), disk);
    this.review = new ReviewCopy(store, checkout('review'), shared, async (tree, job) => {
      const base = await this.baseLayer(job);
      return (await this.changed.ofTree(tree, base, job)).layer ?? base;
    });
  }

  /** Undefined until the run is set up here. */
  get cache(): RunCache | undefined {
    return this.base.cache;
  }

  get traceless(): string[] {
    return [...this.gates.traceless];
  }

  /** Ends every process of the run. Its files stay. */
  async rest(): Promise<void> {
    await Promise.all([this.agent.rest(), this.review.sandbox.rest(), this.early.rest()]);
  }

  /** With `isDone`, what later runs can use goes to the cache. */
  async close({ isDone = false } = {}): Promise<void> {
    using _ = isDone ? this.cache?.announce() : undefined;
    await Promise.all([this.agent.close(), this.review.close(), this.early.rest()]);
    this.disk.forget(this.gates.checkout);
    // The run is over, and a later one can do without.
    if (isDone) await this.leaveToCache().catch(() => undefined);
    this.cache?.close();
  }

  async setup(job: SetupJob): Promise<SetUp> {
    const { plan, signal } = job;
    const { tree } = this.store.base;
    await this.rest();
    let laying: Promise<unknown> | undefined;
    // Both checkouts get their tracked files while set-up runs. If that fails, so will the next reset.
    const meanwhile = (): void => {
      laying = Promise.allSettled(
        [this.agent, this.gates].map(({ checkout }) => checkout.reset(tree, NO_LAYER, signal)),
      );
    };
    const { layer, verdict, cachedAt, because } = await this.base.get(job, meanwhile).finally(() => laying);
    if (!layer) {
      const message = `Set-up (${plan.setup}) failed on the base commit. ${failureOf(verdict)} Make it pass in a fresh clone, or name another command with --setup or with "setup" in .zombie.yaml.`;
      return { verdict, refusal: { label: 'setup_failed', message: this.withSubmoduleNotes(message, NO_LAYER) } };
    }
    const isCold = this.base.isCold(plan);
    // A kept checkout takes no more room, and its first gate looks at every file of it anyway.
    const canWait = (this.cache?.spares ?? 0) > 1 && !plan.gates.some(({ command }) => command.includes('make'));
    const [message] = await allDone([
      canWait ? Promise.resolve(undefined) : this.gates.check({ ...job, tree, layer }),
      // It is better laid out once the gates have filled the build caches.
      isCold ? Promise.resolve() : this.agent.prepare(tree, layer, signal),
    ]);
    const refusal = message && { label: 'gate_missing' as const, message: this.withSubmoduleNotes(message, layer) };
    return { verdict, refusal: refusal || null, cachedAt, because, isCold };
  }

  async tool(input: ToolJob, job: WatchedJob): Promise<ToolOutcome> {
    if (input.copy) return { ...(await this.review.tool(input, job)), snapshot: null };
    await this.review.sandbox.rest();
    const outcome = await this.agent.tool(input, job, () =>
      this.keepBuilds(job.signal).then(() => this.baseLayer(job)),
    );
    if (outcome.snapshot) await this.startBaseline(job);
    return outcome;
  }

  async prepareGuest(workspace: Workspace, job: SetupJob): Promise<void> {
    await this.review.sandbox.rest();
    await this.keepBuilds(job.signal);
    await this.agent.prepareGuest(workspace, job, await this.baseLayer(job));
    await this.startBaseline(job);
  }

  async gate(input: JobInput<'gate'>, job: SetupJob): Promise<GateVerdict> {
    const { snapshot } = input.workspace;
    const pass = !snapshot && input.cached && (await this.early.passOf(input.gate, this.traceless, job));
    if (pass) return pass;
    const tree = await this.store.load(snapshot, job.signal);
    this.plan = job.plan;
    if (tree !== this.store.base.tree) await this.keepBuilds(job.signal);
    const { layer, verdict } = await this.changed.ofTree(tree, await this.baseLayer(job), job);
    if (!layer) return verdict;
    const rewritable = (input.takes_rewrites && snapshot) || undefined;
    const judged = await this.gates.run({ gate: input.gate, rewritable }, { ...job, tree, layer });
    return judged.passed ? judged : { ...judged, stderr: this.withSubmoduleNotes(judged.stderr, layer) };
  }

  private async startBaseline(job: SetupJob): Promise<void> {
    if (this.cache && this.base.current) await this.early.start(this.cache, this.base.current, job);
  }

  /** Takes what gates have built on the base, before their checkout is used for anything else. */
  private async keepBuilds(signal: AbortSignal): Promise<void> {
    const names = this.gates.takeBaseGates();
    const commands = (this.plan?.gates ?? []).flatMap(({ name, command }) => (names.includes(name) ? command : []));
    if (commands.length > 0) await this.base.keepBuilds(this.gates.checkout, commands, signal);
  }

  private async leaveToCache(): Promise<void> {
    const { signal } = new AbortController();
    const { checkout, commands } = this.early;
    if (commands.length > 0) await this.base.keepBuilds(checkout, commands, signal);
    await this.keepBuilds(signal);
    for (const { checkout } of [this.agent, this.gates, this.early, this.review]) {
      if (this.base.current) await this.cache?.keepSpare(checkout, this.base.current, signal);
    }
  }

  /** A missing submodule or LFS object is the likely cause of a failure, and the build's own error would not say why it is missing. */
  private withSubmoduleNotes(text: string, layer: Layer): string {
    const { submodules, forms } = this.store;
    return [...submodules.notes(layer).slice(0, NAMED_FILES), ...forms.notes()].reduce(withLine, text);
  }

  /** A failure here is not the agent's to repair, so it is thrown and costs no repair. */
  private async baseLayer(job: SetupJob): Promise<Layer> {
    const { layer, verdict } = await this.base.get(job);
    if (layer) return layer;
    // Half a line could hold half a secret, which no mask would find.
    const isCut = (verdict.stderr || verdict.stdout).length > QUOTED_CHARS;
    const output = (verdict.stderr || verdict.stdout)
      .slice(-QUOTED_CHARS)
      .replace(/^.*\n?/, (line) => (isCut ? '' : line));
    throw new Error(
      `Set-up (${job.plan.setup}) failed while the run's checkout was being rebuilt. ${failureOf(verdict)}\n${output}`,
    );
  }
}
