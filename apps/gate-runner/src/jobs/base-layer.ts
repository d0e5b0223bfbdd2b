import { join } from 'node:path';
import { examineToolchain, RunCache, type Builds, type Cache } from '@zombie/caches';
import { cachesOf, Checkout, emptyLayer, NO_LAYER, withBuilds, type GitStore, type Layer } from '@zombie/checkout';
import type { Plan } from '@zombie/contracts';
import { configOf } from './sandbox-config';
import type { BuiltLayer, SetupJob, SetupRunner } from './setup-runner';

/** Their compilers keep caches that a run on the base can fill for all later ones. */
const COMPILED = /^(go\.mod|go\.work|Cargo\.toml|(build|settings)\.gradle(\.kts)?)$/;
const COMPILER = /(^|[\s/])((go|cargo|gradlew?) |mypy( |$))/;

/** With `cachedAt`, set-up did not run, and what it left on that commit is used. Or it ran again `because` of that path. */
export type BaseSetup = BuiltLayer & { cachedAt?: string; because?: string };

/** What every checkout of a run starts from: set-up's output on the base, and the build caches of gates that ran there. */
export class BaseLayer {
  /** Undefined until the layer has been asked for, and for a run with no repo. */
  cache: RunCache | undefined;
  private setup: (BaseSetup & { layer: Layer }) | undefined;
  private builds: Builds | undefined;
  private whole: Layer | undefined;

  constructor(
    private readonly store: GitStore,
    private readonly folder: string,
    private readonly runner: SetupRunner,
    private readonly shared: Cache,
  ) {}

  get current(): Layer | undefined {
    return this.whole;
  }

  /** `meanwhile` is called if set-up has to run. */
  async get(job: SetupJob, meanwhile?: () => void): Promise<BaseSetup> {
    if (!this.setup) {
      const found = await this.find(job, meanwhile);
      if (!found.layer) return found;
      this.use((this.setup = found).layer, await this.cache?.findBuilds());
    }
    return { ...this.setup, layer: this.whole ?? this.setup.layer };
  }

  /** Whether the gates should run on the base before anything else compiles it. */
  isCold({ gates }: Plan): boolean {
    const compiles =
      this.store.topLevelNames().some((name) => COMPILED.test(name)) ||
      gates.some(({ command }) => COMPILER.test(command));
    return compiles && !!this.cache?.isOn && gates.some(({ command }) => !this.builds?.commands.includes(command));
  }

  /** `checkout` has run these commands on the base, and nothing else since it was reset. */
  async keepBuilds(checkout: Checkout, commands: readonly string[], signal: AbortSignal): Promise<void> {
    if (!this.setup || !this.cache?.isOn) return;
    const all = [...new Set([...(this.builds?.commands ?? []), ...commands])];
    this.use(this.setup.layer, await this.cache.keepBuilds(checkout, this.setup.layer, all, signal));
  }

  private use(setup: Layer, builds: Builds | undefined): void {
    this.builds = builds;
    this.whole = builds ? withBuilds(setup, builds.layer) : setup;
  }

  private async find(job: SetupJob, meanwhile?: () => void): Promise<BaseSetup> {
    const { plan, signal } = job;
    const none = async (): Promise<BaseSetup> => ({ layer: await emptyLayer(this.store, signal), verdict: null });
    if (!plan.setup && plan.gates.length === 0) return none();
    const examined = this.store.withScratch((folder) =>
      examineToolchain(job.sandbox, configOf(this.store, new Checkout(this.store, folder), plan), {
        setup: plan.setup ?? '',
        signal,
      }),
    );
    const toolchain = examined.then(({ description }) => description);
    const cache = (this.cache ??= await RunCache.open(this.shared, this.store, { plan, toolchain }, signal));
    const [{ showsReads }] = await Promise.all([examined, toolchain]);
    using _ = await cache.turn(signal);
    if (!plan.setup) return await none();
    const found = await cache.findSetup();
    if (found?.changed.length === 0) return { layer: found.layer, verdict: null, cachedAt: found.commit };

    meanwhile?.();
    const builds = found && (await cache.findBuilds());
    const warm = found && cachesOf(builds ? withBuilds(found.layer, builds.layer) : found.layer);
    const checkout = new Checkout(this.store, join(this.folder, 'first-layer'));
    const run = (start: Layer): Promise<BuiltLayer> =>
      this.runner.run(checkout, { tree: this.store.base.tree, start, network: 'setup' }, job);
    let built = await run(warm ?? NO_LAYER);
    // What an earlier commit downloaded must not fail a set-up that would pass in a fresh clone.
    if (!built.layer && warm?.outputs.size && built.verdict.exitCode !== null) built = await run(NO_LAYER);
    if (!built.layer) return built;
    const layer = showsReads ? built.layer : { ...built.layer, listed: undefined };
    return { ...built, because: found?.changed[0], layer: await cache.keepSetup(checkout, layer) };
  }
}
