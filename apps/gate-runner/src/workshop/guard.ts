import { differences, graft, toText, withoutFolders, type Entries, type Store } from '@zombie/checkout';
import type { JobInput, JobOutput } from '@zombie/contracts';
import { restoreJudges } from '@zombie/judges';
import { readerOf, writeBlobs } from './guard-blobs';

const LISTED_FILES = 100;

/** Builds the tree for the guard pass: the change, with its judge files as they were. */
export async function guard(
  store: Store,
  { workspace, by_people: byPeople }: JobInput<'guard'>,
  signal: AbortSignal,
): Promise<JobOutput<'guard'>> {
  const tree = await store.load(workspace.snapshot, signal);
  const filesOf = async (id: string): Promise<Entries> => withoutFolders(await store.entries(id, signal));
  const base = new Map(await filesOf(store.base.tree));
  for (const { from, to } of byPeople) {
    const left = await filesOf(to);
    for (const path of differences(await filesOf(from), left)) {
      const entry = left.get(path);
      if (entry) base.set(path, entry);
      else base.delete(path);
    }
  }

  const restored = await restoreJudges({
    base,
    work: await filesOf(tree),
    read: readerOf(store, signal),
    plan: workspace.plan,
  });
  if (restored.length === 0) return { files: [], file_count: 0, snapshot: null };
  const texts = restored.flatMap(({ to }) => (to && 'text' in to ? to.text : []));
  const ids = (await writeBlobs(store, texts, signal)).reverse();
  const changes = new Map(
    restored.map(({ path, to }) => [path, to && 'text' in to ? { mode: to.mode, id: ids.pop() ?? '' } : to]),
  );
  return {
    files: restored.slice(0, LISTED_FILES).map(({ path, change }) => ({ path: toText(path), change })),
    file_count: restored.length,
    snapshot: await graft(store, { tree, changes, previous: workspace.snapshot }, signal),
  };
}
