import { allDone, NO_LAYER, type GitStore, type Layer } from '@zombie/checkout';
import type { JobInput, Refusal, Rewrite } from '@zombie/contracts';
import type { Verdict } from '@zombie/gates';
import { AgentWorkspace, type Shared, type ToolJob, type ToolOutcome, type WatchedJob } from './agent-workspace';
import type { DiskGuard } from './disk/guard';
import { GateCheckout } from './gate-checkout';
import { failureOf, Layers, type SetupJob } from './layers';
import { withLine } from './notes';
import { ReviewCopy } from './review-copy';

const QUOTED_CHARS = 2000;
const NAMED_FILES = 5;

/** One run's folders: its store, its layers, the agent's checkout and the gates'. Only calls that read run at once. */
export class RunFolders {
  private readonly layers: Layers;
  readonly agent: AgentWorkspace;
  private readonly disk: DiskGuard;
  private readonly gates: GateCheckout;
  private readonly review: ReviewCopy;

  constructor(
    readonly store: GitStore,
    folder: string,
    shared: Shared,
  ) {
    const disk = (this.disk = shared.disk);
    this.layers = new Layers(store, folder, disk);
    this.agent = new AgentWorkspace(store, folder, shared);
    this.gates = new GateCheckout(store, folder, disk);
    this.review = new ReviewCopy(store, folder, shared, async (tree, job) => {
      const base = await this.baseLayer(job);
      return (await this.layers.ofTree(tree, base, job)).layer ?? base;
    });
  }

  /** Ends every process of the run. Its files stay. */
  async rest(): Promise<void> {
    await Promise.all([this.agent.sandbox.rest(), this.review.sandbox.rest()]);
  }

  async close(): Promise<void> {
    await Promise.all([this.agent.close(), this.review.close()]);
    this.disk.forget(this.gates.checkout);
  }

  async setup(job: SetupJob): Promise<{ verdict: Verdict | null; refusal: Refusal | null }> {
    const { plan, signal } = job;
    const { tree } = this.store.base;
    await this.rest();
    // Both checkouts get their tracked files while set-up runs.
    const early = plan.setup
      ? [this.agent.checkout, this.gates.checkout].map((checkout) => checkout.reset(tree, NO_LAYER, signal))
      : [];
    const [{ layer, verdict }] = await allDone([this.layers.ofBase(job), ...early]);
    if (!layer) {
      const message = `Set-up (${plan.setup}) failed on the base commit. ${failureOf(verdict)} Make it pass in a fresh clone, or name another command with --setup or with "setup" in .zombie.yaml.`;
      return { verdict, refusal: { label: 'setup_failed', message: this.withSubmoduleNotes(message, NO_LAYER) } };
    }
    // An image that cannot be had must show before the model is paid, also with no set-up and no make.
    const probes = !verdict && (plan.image ?? plan.cpus) !== undefined;
    const checking = this.gates.check({ ...job, tree, layer }, { probes });
    const [message] = await allDone([checking, this.agent.prepare(tree, layer, signal)]);
    if (!message) return { verdict, refusal: null };
    return { verdict, refusal: { label: 'gate_missing', message: this.withSubmoduleNotes(message, layer) } };
  }

  async tool(input: ToolJob, job: WatchedJob): Promise<ToolOutcome> {
    if (input.copy) return { ...(await this.review.tool(input, job)), snapshot: null };
    await this.review.sandbox.rest();
    return this.agent.tool(input, job, () => this.baseLayer(job));
  }

  async gate(input: JobInput<'gate'>, job: SetupJob): Promise<Verdict & { rewritten?: Rewrite }> {
    const { snapshot } = input.workspace;
    const tree = await this.store.load(snapshot, job.signal);
    const { layer, verdict } = await this.layers.ofTree(tree, await this.baseLayer(job), job);
    if (!layer) return verdict;
    const rewritable = (input.takes_rewrites && snapshot) || undefined;
    const judged = await this.gates.run({ gate: input.gate, rewritable }, { ...job, tree, layer });
    return judged.passed ? judged : { ...judged, stderr: this.withSubmoduleNotes(judged.stderr, layer) };
  }

  /** A missing submodule or LFS object is the likely cause of a failure, and the build's own error would not say why it is missing. */
  private withSubmoduleNotes(text: string, layer: Layer): string {
    const { submodules, forms } = this.store;
    return [...submodules.notes(layer).slice(0, NAMED_FILES), ...forms.notes()].reduce(withLine, text);
  }

  /** A failure here is not the agent's to repair, so it is thrown and costs no repair. */
  private async baseLayer(job: SetupJob): Promise<Layer> {
    const { layer, verdict } = await this.layers.ofBase(job);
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
