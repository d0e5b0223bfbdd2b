import { differences, hasLeavings, rewrittenIn, toText, withoutFolders } from '@zombie/checkout';
import type { Checkout, GitStore, Layer, RawPath } from '@zombie/checkout';
import type { FileList, Gate, Plan, Rewrite, Snapshot } from '@zombie/contracts';
import { checkGates, runGate, type Verdict } from '@zombie/gates';
import { isCode } from '@zombie/judges';
import { isOutOfSpace } from '@zombie/messaging';
import type { Sandbox, SandboxConfig } from '@zombie/sandbox';
import type { DiskGuard, DiskGuardOptions } from './disk/guard';
import { roomForSnapshot } from './disk/shares';
import type { SetupJob } from './setup-runner';
import { withLine } from './notes';
import { committedConfig, presentedConfig } from './sandbox-config';

const LISTED_FILES = 100;
export const GATE_TERMS: DiskGuardOptions = { share: 1 / 2, isRepeatable: true };
/** A look at every file is worth it while it takes a tenth of the gate's own time. */
const LOOK = { files: 2000, filesPerMs: 20 };

export type GateJob = SetupJob & { tree: string; layer: Layer };
/** With `rewritable`, the snapshot of that tree, what the gate does to tracked files is recorded. */
type Wanted = { gate: Gate; rewritable?: Snapshot };
type Effects = { rewritten?: Rewrite; left_off?: FileList };
export type GateVerdict = Verdict & Effects;

/** None for a gate that the plan does not have. */
export const gatesBefore = ({ name }: Gate, { gates }: Plan): Gate[] =>
  gates.slice(0, Math.max(0, gates.findIndex(isNamed(name))));

const listOf = (files: string[]): FileList => ({ files: files.slice(0, LISTED_FILES), file_count: files.length });

/** Where gates run, as the steps of one job: each finds what those before it built from the same tree. */
export class GateCheckout {
  /** The gates that have run since the last reset. Undefined when the checkout may hold anything. */
  private ran: string[] | undefined;
  private isNews = false;
  /** The gates that were seen to leave nothing for later ones, which can then run without them. */
  readonly traceless = new Set<string>();

  constructor(
    private readonly store: GitStore,
    readonly checkout: Checkout,
    private readonly disk: DiskGuard,
  ) {}

  /** The gates that have run here on the base, with nothing else, since this was last asked. */
  takeBaseGates(): string[] {
    const names = this.isNews && this.checkout.tree === this.store.base.tree ? (this.ran ?? []) : [];
    this.isNews = false;
    return names;
  }

  /** Why the plan's gates cannot run. */
  check(job: GateJob): Promise<string | undefined> {
    const { plan, signal } = job;
    return this.use(job, async (sandbox) => {
      const config = await committedConfig(this.store, this.checkout, job, signal);
      this.ran = [];
      return checkGates(sandbox, config, plan.gates, signal);
    });
  }

  run({ gate, rewritable }: Wanted, job: GateJob): Promise<GateVerdict> {
    const { tree, plan, signal } = job;
    const earlier = gatesBefore(gate, plan);
    const isLast = earlier.length === plan.gates.length - 1;
    if (this.ran?.some((name) => !earlier.some(isNamed(name)))) this.ran = undefined;
    return this.use(job, async (sandbox) => {
      const changed = await this.store.changedFiles(tree, signal);
      const added = new Set(changed.flatMap(({ path, isNew }) => (isNew ? [path] : [])));
      const failed = new Set<string>();
      const prepare = (): Promise<SandboxConfig> => this.catchUp(earlier, { added, failed }, { ...job, sandbox });
      const reset = (): Promise<unknown> => {
        this.ran = undefined;
        return prepare();
      };
      const config = await prepare();
      const began = await this.checkout.now();
      const verdict = await runGate(sandbox, config, gate, { added, reset, signal });
      signal.throwIfAborted();
      const effects = rewritable && verdict.exitCode !== null ? await this.effectsOn(rewritable, began, signal) : {};
      if (!effects.rewritten && !isLast) await this.tidy(gate, verdict, began, job);
      // A rewrite can even lead back to the base's files, on which the agent's code must not count as having run.
      if (effects.rewritten) this.ran = undefined;
      this.ran?.push(gate.name);
      this.isNews = true;
      if (verdict.passed || failed.size === 0) return { ...verdict, ...effects };
      const note = `[sandbox] What comes before this gate failed on the same files: ${[...failed].join(', ')}.\n`;
      return { ...verdict, stderr: withLine(verdict.stderr, note), ...effects };
    });
  }

  /** Brings the checkout to where the `earlier` gates leave it. `failed` gains those that fail on the way. */
  private async catchUp(
    earlier: Gate[],
    { added, failed }: { added: ReadonlySet<string>; failed: Set<string> },
    job: GateJob,
  ): Promise<SandboxConfig> {
    const { sandbox, tree, layer, signal } = job;
    if (!this.ran || !this.checkout.isAt(tree, layer)) {
      await this.checkout.reset(tree, layer, signal);
      this.ran = [];
    }
    const config = await presentedConfig(this.store, this.checkout, job, signal);
    for (const step of earlier.slice(earlier.findIndex(isNamed(this.ran.at(-1))) + 1)) {
      if (this.traceless.has(step.name)) continue;
      const began = await this.checkout.now();
      const verdict = await runGate(sandbox, config, step, { added, signal });
      if (!verdict.passed) failed.add(step.name);
      await this.tidy(step, verdict, began, job);
      this.ran.push(step.name);
    }
    return config;
  }

  private async use<T>(job: GateJob, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    try {
      return await this.disk.use(this.checkout, job.sandbox, GATE_TERMS, work);
    } catch (error) {
      this.ran = undefined;
      if (isOutOfSpace(error)) await this.checkout.remove();
      throw error;
    }
  }

  /** The agent's code must not be able to change, in one gate, the tests that the next one runs. */
  private async tidy({ name }: Gate, verdict: Verdict, began: number, { tree, signal }: GateJob): Promise<void> {
    const isAffordable = this.checkout.laidSpace.files < LOOK.files + verdict.durationMs * LOOK.filesPerMs;
    if (verdict.passed && isAffordable && !(await hasLeavings(this.checkout.laying, began, signal)))
      this.traceless.add(name);
    else this.traceless.delete(name);
    if (tree !== this.store.base.tree) await this.checkout.restoreTracked(signal);
  }

  private async effectsOn(before: Snapshot, began: number, signal: AbortSignal): Promise<Effects> {
    const { paths, others } = await rewrittenIn(this.checkout.laying, isCode, signal);
    const leftOff = await this.checkout.unignoredIn(others, began, signal);
    const rewritten = await this.rewriteOf(before, paths, signal);
    return { ...(rewritten && { rewritten }), ...(leftOff.length > 0 && { left_off: listOf(leftOff) }) };
  }

  private async rewriteOf(before: Snapshot, paths: RawPath[], signal: AbortSignal): Promise<Rewrite | undefined> {
    if (paths.length === 0) return undefined;
    const after = await this.checkout.snapshot(before, signal, { paths, room: roomForSnapshot(this.disk.disk) });
    if (!after || after.tree === before.tree) return undefined;
    const filesOf = async ({ tree }: Snapshot): Promise<ReturnType<typeof withoutFolders>> =>
      withoutFolders(await this.store.entries(tree, signal));
    const files = differences(await filesOf(before), await filesOf(after)).map(toText);
    const { unrecorded, left_out, rewritten_from = before.tree } = before;
    return {
      ...listOf(files),
      snapshot: { ...after, unrecorded, left_out, rewritten_from },
    };
  }
}

const isNamed =
  (name: string | undefined) =>
  (gate: Gate): boolean =>
    gate.name === name;
