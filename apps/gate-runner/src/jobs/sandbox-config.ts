import { writeCommit, type Checkout, type GitStore, type Layer } from '@zombie/checkout';
import type { Plan } from '@zombie/contracts';
import type { SandboxConfig } from '@zombie/sandbox';

type Wanted = { tree: string; layer: Layer; plan: Plan };

/**
 * Exactly the tree and the layer, with the tree committed as CI will see it: `git ls-files` lists new files, and
 * `git diff --exit-code` reports only what the command itself changed.
 */
export async function committedConfig(
  store: GitStore,
  checkout: Checkout,
  wanted: Wanted,
  signal: AbortSignal,
): Promise<SandboxConfig> {
  await checkout.reset(wanted.tree, wanted.layer, signal);
  return presentedConfig(store, checkout, wanted, signal);
}

/** The same for a checkout that is laid out already. Git's folder is shared, and may have shown another since. */
export async function presentedConfig(
  store: GitStore,
  checkout: Checkout,
  { tree, layer, plan }: Wanted,
  signal: AbortSignal,
): Promise<SandboxConfig> {
  const isBase = tree === store.base.tree;
  const commit = isBase
    ? store.base.commit
    : await writeCommit(store, { tree, message: 'Work under test', at: new Date(layer.endedMs) }, signal);
  await checkout.present({ commit, tree }, signal);
  return configOf(store, checkout, plan);
}

export const configOf = (store: GitStore, checkout: Checkout, plan: Plan): SandboxConfig => ({
  checkout: checkout.repo,
  home: checkout.home,
  gitDir: store.gitDir,
  env: plan.env,
  memoryBytes: plan.memory_bytes,
  image: plan.image,
  cpus: plan.cpus,
  pids: plan.pids,
  allow: plan.allow,
  pins: plan.pins,
  services: plan.services,
});
