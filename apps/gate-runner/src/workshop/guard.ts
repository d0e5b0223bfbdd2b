import { differences, graft, toText, withoutFolders, type Store } from '@zombie/checkout';
import type { JobInput, JobOutput } from '@zombie/contracts';

/** Builds the tree for the guard pass: the change, with its makefiles as they were at the base. */
export async function guard(
  store: Store,
  { workspace }: JobInput<'guard'>,
  signal: AbortSignal,
): Promise<JobOutput<'guard'>> {
  const tree = await store.load(workspace.snapshot, signal);
  const [before, after] = [withoutFolders(store.baseEntries), withoutFolders(await store.entries(tree, signal))];
  const paths = differences(before, after).filter((path) => /(^|\/)(GNUm|m|M)akefile$|\.mk$/.test(path));
  const changes = new Map(paths.map((path) => [path, before.get(path)]));
  return {
    files: paths.map((path) => ({
      path: toText(path),
      change: !before.has(path) ? 'added' : after.has(path) ? 'changed' : 'removed',
    })),
    file_count: paths.length,
    snapshot: paths.length > 0 ? await graft(store, { tree, changes, previous: workspace.snapshot }, signal) : null,
  };
}
