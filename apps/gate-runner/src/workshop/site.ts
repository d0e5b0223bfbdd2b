import type { Checkout, Layer, Store } from '@zombie/checkout';
import type { Plan } from '@zombie/contracts';
import type { Site } from '@zombie/sandbox';

type Wanted = { tree: string; layer: Layer; plan: Plan };

/** The agent's view: its folder as it left it, with the base as HEAD, so that `git diff` shows its work. */
export async function workingSite(
  store: Store,
  checkout: Checkout,
  wanted: Wanted,
  signal: AbortSignal,
): Promise<Site> {
  if (!checkout.isAt(wanted.tree, wanted.layer)) await checkout.reset(wanted.tree, wanted.layer, signal);
  await checkout.present(store.base, signal);
  return siteOf(store, checkout, wanted.plan);
}

/**
 * Exactly the tree and the layer, with the tree committed as CI will see it: `git ls-files` lists new files, and
 * `git diff --exit-code` reports only what the command itself changed.
 */
export async function committedSite(
  store: Store,
  checkout: Checkout,
  wanted: Wanted,
  signal: AbortSignal,
): Promise<Site> {
  const { tree, layer, plan } = wanted;
  await checkout.reset(tree, layer, signal);
  const isBase = tree === store.base.tree;
  const commit = isBase
    ? store.base.commit
    : await store.commit(tree, 'Work under test', new Date(layer.endedMs), signal);
  await checkout.present({ commit, tree }, signal);
  return siteOf(store, checkout, plan);
}

const siteOf = (store: Store, checkout: Checkout, plan: Plan): Site => ({
  checkout: checkout.repo,
  home: checkout.home,
  gitDir: store.gitDir,
  env: plan.env,
  memoryBytes: plan.memory_bytes,
  image: plan.image,
  cpus: plan.cpus,
  pids: plan.pids,
  allow: plan.allow,
  services: plan.services,
});
