import { join } from 'node:path';
import { cachesOf, Checkout, type GitStore, type Layer } from '@zombie/checkout';
import { limits, type Plan } from '@zombie/contracts';
import type { Verdict } from '@zombie/gates';
import { isManifest } from '@zombie/plan';
import { installsTheSame } from './dependencies';
import { failureOf, type BuiltLayer, type SetupJob, type SetupRunner } from './setup-runner';

const NAMED_MANIFESTS = 5;

/** What set-up leaves on the latest change of its inputs. The agent's code has had a part in it, so no other run sees it. */
export class ChangeLayer {
  private second: { inputs: string; layer: Layer } | undefined;
  /** Whether set-up can run again on the base, with only `network.allow`. */
  private repeatable: boolean | undefined;

  constructor(
    private readonly store: GitStore,
    private readonly folder: string,
    private readonly runner: SetupRunner,
  ) {}

  /** The layer for gates on `tree`, given the base's. */
  async ofTree(tree: string, first: Layer, job: SetupJob): Promise<BuiltLayer> {
    const changed = await this.store.changedFiles(tree, job.signal);
    // What set-up built from a source, as npm's "prepare" does, would have the gates test the base's code.
    const inputsOf = (layer: Layer): typeof changed =>
      changed.filter(({ path }) => !first.listed || isManifest(path) || first.read.has(path) || layer.read.has(path));
    const paths = inputsOf(first).map(({ path }) => path);
    if (paths.length === 0 || !job.plan.setup) return { layer: first, verdict: null };
    if (this.second && this.second.inputs === JSON.stringify(inputsOf(this.second.layer))) {
      return { layer: this.second.layer, verdict: null };
    }

    this.second = undefined;
    const isHarmless = await this.installTheSame(paths.filter(isManifest), tree, job.signal);
    if (isHarmless && this.repeatable === false) return { layer: first, verdict: null };
    // A package that is no longer listed must be gone from $HOME too, unless set-up cannot do without what is there.
    const clean = isHarmless ? undefined : await this.build(tree, cachesOf(first), job);
    const isSettled = clean && (clean.layer || clean.verdict.exitCode === null);
    const built = isSettled ? clean : await this.build(tree, cachesOf(first, { withHome: true }), job);
    // Some installers want the network every time. A new script, version or source must not fail for that.
    if (!built.layer && (!isHarmless || (await this.isRepeatable(first, job)))) {
      return { layer: null, verdict: { ...built.verdict, problem: explain(paths, job.plan, built.verdict) } };
    }
    const layer = built.layer ?? first;
    this.second = { inputs: JSON.stringify(inputsOf(layer)), layer };
    return { layer, verdict: null };
  }

  private async isRepeatable(first: Layer, job: SetupJob): Promise<boolean> {
    const start = cachesOf(first, { withHome: true });
    return (this.repeatable ??= (await this.build(this.store.base.tree, start, job)).layer !== null);
  }

  private build(tree: string, start: Layer, job: SetupJob): Promise<BuiltLayer> {
    const checkout = new Checkout(this.store, join(this.folder, 'second-layer'));
    return this.runner.run(checkout, { tree, start, network: 'none' }, job);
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

function explain(paths: string[], { setup }: Plan, verdict: Verdict): string {
  const named = paths.slice(0, NAMED_MANIFESTS).join(', ') + (paths.length > NAMED_MANIFESTS ? ' and more' : '');
  return [
    `The gate did not run. Since ${named} changed, set-up (${setup}) ran again, and failed.`,
    failureOf(verdict),
    'Mend the error in its output.',
  ].join(' ');
}
