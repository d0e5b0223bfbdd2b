import { join } from 'node:path';
import { Checkout, emptyLayer, homeOf, NO_LAYER, SnapshotProblem, type GitStore, type Layer } from '@zombie/checkout';
import { limits, type Plan } from '@zombie/contracts';
import { runSetup, type Verdict } from '@zombie/gates';
import { isManifest } from '@zombie/plan';
import type { Sandbox } from '@zombie/sandbox';
import { installsTheSame } from './dependencies';
import { NoRoom, type DiskGuard, type DiskGuardOptions } from './disk/guard';
import { committedConfig } from './sandbox-config';

const SETUP_MS = 30 * 60_000;
const NAMED_MANIFESTS = 5;
/** What set-up makes is copied to the agent's checkout and the gates', which then need room to work. */
const SETUP_TERMS: DiskGuardOptions = { share: 1 / 4, isRepeatable: true };

export type SetupJob = { sandbox: Sandbox; plan: Plan; signal: AbortSignal };
/** With no layer, set-up failed. With no verdict, there was none to run. */
export type BuiltLayer = { layer: Layer; verdict: Verdict | null } | { layer: null; verdict: Verdict };

/** One run's pristine layers: what set-up leaves on the base, and on the latest change of its inputs. */
export class Layers {
  private first: (BuiltLayer & { layer: Layer }) | undefined;
  private second: { inputs: string; layer: Layer } | undefined;
  /** Whether set-up can run again on the base, with only `network.allow`. */
  private repeatable: boolean | undefined;

  constructor(
    private readonly store: GitStore,
    private readonly folder: string,
    private readonly disk: DiskGuard,
  ) {}

  async ofBase(job: SetupJob): Promise<BuiltLayer> {
    if (this.first) return this.first;
    const built = await this.build('first', this.store.base.tree, NO_LAYER, job);
    if (built.layer) this.first = built;
    return built;
  }

  /** The layer for gates on `tree`, given the base's. */
  async ofTree(tree: string, first: Layer, job: SetupJob): Promise<BuiltLayer> {
    const changed = await this.store.changedFiles(tree, job.signal);
    // What set-up built from a source, as npm's "prepare" does, would have the gates test the base's code.
    const inputsOf = (layer: Layer): typeof changed =>
      changed.filter(({ path }) => isManifest(path) || first.read.has(path) || layer.read.has(path));
    const paths = inputsOf(first).map(({ path }) => path);
    if (paths.length === 0 || !job.plan.setup) return { layer: first, verdict: null };
    if (this.second && this.second.inputs === JSON.stringify(inputsOf(this.second.layer))) {
      return { layer: this.second.layer, verdict: null };
    }

    this.second = undefined;
    const isHarmless = await this.installTheSame(paths.filter(isManifest), tree, job.signal);
    if (isHarmless && this.repeatable === false) return { layer: first, verdict: null };
    const built = await this.build('second', tree, homeOf(first), job);
    // Some installers want the network every time. A new script, version or source must not fail for that.
    if (!built.layer && (!isHarmless || (await this.isRepeatable(first, job)))) {
      return { layer: null, verdict: { ...built.verdict, problem: explain(paths, job.plan, built.verdict) } };
    }
    const layer = built.layer ?? first;
    this.second = { inputs: JSON.stringify(inputsOf(layer)), layer };
    return { layer, verdict: null };
  }

  private async isRepeatable(first: Layer, job: SetupJob): Promise<boolean> {
    return (this.repeatable ??= (await this.build('second', this.store.base.tree, homeOf(first), job)).layer !== null);
  }

  private async build(which: 'first' | 'second', tree: string, start: Layer, job: SetupJob): Promise<BuiltLayer> {
    const command = job.plan.setup;
    if (!command) return { layer: await emptyLayer(this.store, job.signal), verdict: null };
    const checkout = new Checkout(this.store, join(this.folder, `${which}-layer`));
    await checkout.remove();
    let built: BuiltLayer | undefined;
    try {
      built = await this.disk.use(checkout, job.sandbox, SETUP_TERMS, (sandbox) =>
        this.setUp(checkout, { which, tree, start, command }, { ...job, sandbox }),
      );
      if (built.layer && this.disk.wasCleared(checkout)) throw new NoRoom();
      return built;
    } finally {
      this.disk.forget(checkout);
      if (!built?.layer) await checkout.remove();
    }
  }

  private async setUp(
    checkout: Checkout,
    { which, tree, start, command }: { which: 'first' | 'second'; tree: string; start: Layer; command: string },
    { sandbox, plan, signal }: SetupJob,
  ): Promise<BuiltLayer> {
    const config = {
      ...(await committedConfig(this.store, checkout, { tree, layer: start, plan }, signal)),
      ownsGit: true,
    };
    await checkout.openForSetup(signal);
    const network = which === 'first' ? 'setup' : 'none';
    const verdict = await runSetup(sandbox, config, { command, timeoutMs: SETUP_MS, network, signal });
    signal.throwIfAborted();
    if (!verdict.passed) return { layer: null, verdict };
    try {
      return { layer: await checkout.freeze(signal), verdict };
    } catch (error) {
      if (!(error instanceof SnapshotProblem)) throw error;
      return {
        layer: null,
        verdict: { ...verdict, passed: false, problem: `Its output cannot be kept: ${error.message}` },
      };
    }
  }

  private async installTheSame(paths: string[], tree: string, signal: AbortSignal): Promise<boolean> {
    const textAt = async (at: string, path: string): Promise<string | undefined> => {
      const bytes = await this.store.read(at, path, limits.editBytes, signal);
      return bytes && new TextDecoder().decode(bytes);
    };
    for (const path of paths) {
      if (!installsTheSame(path, await textAt(this.store.base.tree, path), await textAt(tree, path))) return false;
    }
    return true;
  }
}

export const failureOf = ({ problem, exitCode }: Verdict): string => problem ?? `It exited with code ${exitCode}.`;

function explain(paths: string[], { setup, allow = [] }: Plan, verdict: Verdict): string {
  const named = paths.slice(0, NAMED_MANIFESTS).join(', ') + (paths.length > NAMED_MANIFESTS ? ' and more' : '');
  return [
    `The gate did not run. Since ${named} changed, set-up (${setup}) ran again, and failed.`,
    failureOf(verdict),
    allow.length === 0
      ? 'It has no network now, since network.allow is empty, so only packages that the first set-up fetched can be installed.'
      : 'It reaches only the hosts in network.allow now. From elsewhere, only packages that the first set-up fetched can be installed.',
    'Mend the error in its output.',
  ].join(' ');
}
