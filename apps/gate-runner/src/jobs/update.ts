import { join } from 'node:path';
import { differences, GitStore, graft, Merger, MODE, toText, type Merged, type TreeEntries } from '@zombie/checkout';
import {
  BadInput,
  limits,
  type BaseCommit,
  type JobInput,
  type JobOutput,
  type Snapshot,
  type WatchedMerge,
} from '@zombie/contracts';
import type { FolderKeeper } from './folder-keeper';
import { filesOf, trustedTree } from './guard-base';
import { describeRepo } from './inspect';

const PINNED = {
  kind: 'submodule',
  note: "It is at the base's commit now, and you cannot move it. Make the work fit that.",
};

type Input = JobInput<'update'>;

/** The snapshots on the new base. Each tree that a later job will read has to be a link, for any gate-runner to find it. */
class Chain {
  last: Snapshot | null = null;

  constructor(
    private readonly store: GitStore,
    private readonly merger: Merger,
    private readonly signal: AbortSignal,
  ) {}

  async add(tree: string): Promise<Snapshot> {
    const { store, signal } = this;
    await this.merger.copyTree(tree, store, signal);
    return (this.last = await store.save(tree, await filesOf(store, tree, signal), this.last, signal));
  }

  /** Adds a merge's tree, with the base's version at these paths. */
  async addWithBase(tree: string, paths: string[]): Promise<Snapshot> {
    const [previous, base] = [await this.add(tree), await this.filesOf(this.store.base.tree)];
    if (paths.length === 0) return previous;
    const changes = new Map(paths.map((path) => [path, base.get(path)]));
    return (this.last = await graft(this.store, { tree, changes, previous }, this.signal));
  }

  filesOf(tree: string): Promise<TreeEntries> {
    return filesOf(this.store, tree, this.signal);
  }
}

/** What people did on the branch or accepted, merged as the work is. Where that conflicts, the base's version is the trusted one. */
async function carryPeople(
  { old, base, chain }: { old: GitStore; base: BaseCommit; chain: Chain },
  steps: Input['by_people'],
  merge: (tree: string) => Promise<Merged>,
  signal: AbortSignal,
): Promise<Input['by_people']> {
  const carry = async (some: Input['by_people']): Promise<string> => {
    if (some.length === 0) return base.tree;
    const { tree, conflicts } = await merge((await trustedTree(old, some, signal)).tree);
    const paths = conflicts.map(({ path }) => path);
    return (await chain.addWithBase(tree, paths)).tree;
  };
  const pushes = steps.filter(({ accepted }) => !accepted);
  const pushed = await carry(pushes);
  const all = pushes.length === steps.length ? pushed : await carry(steps);
  const accepted = differences(await chain.filesOf(pushed), await chain.filesOf(all)).map(toText);
  return [
    ...(pushed === base.tree ? [] : [{ from: base.tree, to: pushed }]),
    ...(accepted.length === 0 ? [] : [{ from: all, to: all, accepted }]),
  ];
}

/** The new store may read only the LFS objects that its own packs list. */
async function carryLfs(old: GitStore, tree: string, store: GitStore, signal: AbortSignal): Promise<void> {
  if (old.lfs.isEmpty) return;
  const pointers = await old.forms.pointersIn(await old.entries(tree, signal), signal);
  const [had, has] = [await old.lfs.holds(), await store.lfs.holds()];
  store.lfs.add(await old.lfs.linkTo([...pointers.values()].filter((each) => had(each) && !has(each))), 'changes');
}

const treesOf = ({ ancestor, run, base, merged }: WatchedMerge): string[] => [ancestor, run, base, merged];

/** Merges `base` into the work in `old`, and gives the result as a snapshot on `base`. BadInput if it cannot. */
export async function mergeBase(
  keeper: FolderKeeper,
  old: GitStore,
  { base, ...input }: Input & { base: BaseCommit },
  signal: AbortSignal,
): Promise<JobOutput<'update'>> {
  const { workspace, head, follows, earlier } = input;
  if (base.commit === old.base.commit) return { unchanged: 'current' };
  const tree = await old.load(workspace.snapshot, signal);
  if (head) await old.loadHead(head, signal);
  return old.withScratch(async (folder) => {
    const { options, secrets } = keeper;
    const store = await GitStore.create({ ...options, folder: join(folder, 'new'), base }, signal);
    const lenders = [old.gitDir, store.gitDir];
    const merger = await Merger.open({ folder, lenders, commit: base.commit, hostEnv: options.hostEnv }, signal);
    if (await merger.contains(old.base.commit, base.commit)) return { unchanged: 'current' };
    if (head?.tree === tree && (await merger.contains(base.commit, head.commit))) return { unchanged: 'merged' };
    const repo = await describeRepo(store, input.inspect, { ...options, secrets }, signal);
    if ('refusal' in repo) throw new BadInput(repo.refusal.message);

    const parents = [...new Set([head?.commit ?? old.base.commit, old.base.commit])];
    const onto = { commit: base.commit, from: follows ? old.base.commit : undefined };
    const merge = (tree: string): Promise<Merged> => merger.merge({ tree, parents }, onto);
    const { ancestor, conflicts, tree: marked } = await merge(tree);
    if (conflicts.length > limits.mergeConflicts) {
      throw new BadInput(`${conflicts.length} files conflict, and the limit is ${limits.mergeConflicts}.`);
    }

    await carryLfs(old, tree, store, signal);
    const chain = new Chain(store, merger, signal);
    if (head) await store.loadHead(head, signal);
    for (const each of new Set([head?.tree ?? tree, tree, ancestor, ...earlier.flatMap(treesOf)]))
      await chain.add(each);
    const by_people = await carryPeople({ old, base, chain }, input.by_people, merge, signal);
    // The agent cannot move a submodule, and the base's commit of it is the one that is packed.
    const pinned = conflicts
      .map(({ path }) => path)
      .filter((path) => store.baseEntries.get(path)?.mode === MODE.submodule);
    const snapshot = await store.standOn(await chain.addWithBase(marked, pinned), signal);
    const { unrecorded, left_out } = workspace.snapshot ?? {};
    return {
      repo,
      branch: store.branch,
      snapshot: { ...snapshot, unrecorded, left_out },
      merge: {
        ...{ ancestor, run: tree, base: base.tree, merged: snapshot.tree },
        conflicts: conflicts.map((conflict) => ({
          ...conflict,
          path: toText(conflict.path),
          ...(pinned.includes(conflict.path) && PINNED),
        })),
      },
      needs_commit: head !== undefined && !(await merger.contains(head.commit, base.commit)),
      by_people,
    };
  });
}
