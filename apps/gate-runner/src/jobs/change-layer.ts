import { join } from 'node:path';
import { changedInputs } from '@zombie/caches';
import { cachesOf, Checkout, type GitStore, type Layer } from '@zombie/checkout';
import { limits, someOf, type Plan } from '@zombie/contracts';
import type { Verdict } from '@zombie/gates';
import { isManifest } from '@zombie/plan';
import { installsTheSame } from './dependencies';
import { failureOf, type BuiltLayer, type SetupJob, type SetupRunner } from './setup-runner';

const NAMED_MANIFESTS = 5;

/** What set-up leaves on the latest change of its inputs. The agent's code has had a part in it, so no other run sees it. */
export class ChangeLayer {
  private second: { inputs: string; layer: Layer } | undefined;
  /** Whether a second set-up works on the base, with the first one's home folder and without. */
  private readonly passesOnBase = new Map<boolean, boolean>();

  constructor(
    private readonly store: GitStore,
    private readonly folder: string,
    private readonly runner: SetupRunner,
  ) {}

  /** The layer for gates on `tree`, given the base's. */
  async ofTree(tree: string, first: Layer, job: SetupJob): Promise<BuiltLayer> {
    if (!job.plan.setup || tree === this.store.base.tree) return { layer: first, verdict: null };
    const entries = await this.store.entries(tree, job.signal);
    // What set-up built from a source, as npm's "prepare" does, would have the gates test the base's code.
    const inputsOf = (layer: Layer): ReturnType<typeof changedInputs> =>
      changedInputs({ ...layer, listed: first.listed && layer.listed }, this.store.baseEntries, entries);
    const paths = inputsOf(first).map(({ path }) => path);
    if (paths.length === 0) return { layer: first, verdict: null };
    if (this.second && this.second.inputs === JSON.stringify(inputsOf(this.second.layer))) {
      return { layer: this.second.layer, verdict: null };
    }

    this.second = undefined;
    const isHarmless = await this.installTheSame(paths.filter(isManifest), tree, job.signal);
    const built = await this.rebuild(tree, first, isHarmless, job);
    if (!built.layer) {
      return { layer: null, verdict: { ...built.verdict, problem: explain(paths, job.plan, built.verdict) } };
    }
    this.second = { inputs: JSON.stringify(inputsOf(built.layer)), layer: built.layer };
    return { layer: built.layer, verdict: null };
  }

  private async rebuild(tree: string, first: Layer, isHarmless: boolean, job: SetupJob): Promise<BuiltLayer> {
    // Some installers want the network every time. A new script, version or source must not fail for that.
    if (isHarmless) return (await this.attempt(tree, first, true, job)) ?? { layer: first, verdict: null };
    // A package that is no longer listed must be gone from $HOME too, unless set-up cannot do without what is there.
    return (await this.attempt(tree, first, false, job)) ?? this.build(tree, cachesOf(first, { withHome: true }), job);
  }

  /** Undefined for a failure that says nothing of the change, since set-up fails on the base in the same way. */
  private async attempt(tree: string, first: Layer, withHome: boolean, job: SetupJob): Promise<BuiltLayer | undefined> {
    if (this.passesOnBase.get(withHome) === false) return undefined;
    const start = cachesOf(first, { withHome });
    const built = await this.build(tree, start, job);
    if (built.layer || built.verdict.exitCode === null) return built;
    const passes =
      this.passesOnBase.get(withHome) ?? (await this.build(this.store.base.tree, start, job)).layer !== null;
    this.passesOnBase.set(withHome, passes);
    return passes ? built : undefined;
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
  return [
    `The gate did not run. Since ${someOf(paths, NAMED_MANIFESTS)} changed, set-up (${setup}) ran again, and failed.`,
    failureOf(verdict),
    'Mend the error in its output.',
  ].join(' ');
}
