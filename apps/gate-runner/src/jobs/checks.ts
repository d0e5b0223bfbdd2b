import { differences, sameEntry, toText, type GitStore, type TreeEntries } from '@zombie/checkout';
import { checkChange, outsidePackage } from '@zombie/checks';
import { LISTED_IN_REPORT, type ChangedFile, type JobInput, type JobOutput } from '@zombie/contracts';
import { filesOf, trustedTree } from './guard-base';
import { lfsReaderOf } from './lfs-reader';
import { testTrial } from './test-trial';

type Side = { tree: string; files: TreeEntries };

async function changedFiles(store: GitStore, base: Side, work: Side, signal: AbortSignal): Promise<ChangedFile[]> {
  const args = ['diff-tree', '-r', '-z', '--numstat', '--no-renames', base.tree, work.tree];
  // With no index, the repo's own .gitattributes has no say.
  const rows = await store.withScratch((absent) => store.git(signal).bytes(args, { env: { GIT_INDEX_FILE: absent } }));
  return [...rows.toString('latin1').matchAll(/([\d-]+)\t([\d-]+)\t([^\0]+)\0/g)].map(
    ([, added, removed, path = '']) => ({
      path: toText(path),
      change: !base.files.has(path) ? 'added' : work.files.has(path) ? 'changed' : 'removed',
      added: added === '-' ? null : Number(added),
      removed: removed === '-' ? null : Number(removed),
    }),
  );
}

/** The files that people edited on the branch, and that are still as they left them. */
async function leftByPeople(
  store: GitStore,
  byPeople: JobInput<'checks'>['by_people'],
  work: TreeEntries,
  signal: AbortSignal,
): Promise<string[]> {
  const paths: string[] = [];
  for (const { from, to } of byPeople) {
    const [found, left] = [await filesOf(store, from, signal), await filesOf(store, to, signal)];
    paths.push(...differences(found, left).filter((path) => sameEntry(left.get(path), work.get(path))));
  }
  return paths.map(toText);
}

/** Reads the change, and runs none of it. `mask` hides the vault's secrets in what the report quotes. */
export async function checks(
  store: GitStore,
  { workspace, by_people: byPeople }: JobInput<'checks'>,
  mask: (text: string) => Promise<string>,
  signal: AbortSignal,
): Promise<JobOutput<'checks'>> {
  const tree = await store.load(workspace.snapshot, signal);
  const { tree: baseTree, files: base, theirs } = await trustedTree(store, byPeople, signal);
  const work = await filesOf(store, tree, signal);
  const files = await changedFiles(store, { tree: baseTree, files: base }, { tree, files: work }, signal);
  const { read, inLfs } = await lfsReaderOf(store, { base, work }, signal);
  const found = await checkChange({ base, work, read, mask, signal });
  // A workflow's finding is new with each edit, and nobody need accept their own.
  const own = await leftByPeople(store, byPeople, work, signal);
  const findings = found.findings.filter(
    ({ check, path = '' }) =>
      !(check === 'workflow' && own.includes(path)) && !(check === 'large_file' && inLfs.has(path)),
  );
  const outside = outsidePackage(
    workspace.plan.package,
    files.map(({ path }) => path),
  );
  return {
    ...found,
    findings: [
      ...findings.filter(({ level }) => level !== 'note'),
      ...outside,
      ...findings.filter(({ level }) => level === 'note'),
    ],
    trial: await testTrial(
      store,
      { base, work, snapshot: workspace.snapshot, theirs, added: found.tests_added },
      signal,
    ),
    files: files.slice(0, LISTED_IN_REPORT),
    file_count: files.length,
    lines_added: files.reduce((sum, { added }) => sum + (added ?? 0), 0),
    lines_removed: files.reduce((sum, { removed }) => sum + (removed ?? 0), 0),
  };
}
