import { mkdir } from 'node:fs/promises';
import { isAbsolute } from 'node:path';
import { shortRef, type BaseMoved } from '@zombie/contracts';
import { reach, type GitAccess } from './access';
import { commitAt, offlineGitIn } from './local';
import { Merger } from './merger';
import type { GitStore } from './store';
import { temporaryFolder } from './temporary';
import { toText } from './tree';

// Whether the base's branch has gone on without a run. It is only news, so no failure here fails a delivery.

const LISTED_FILES = 100;
const ASK_MS = 10_000;
const FETCH_MS = 120_000;
const FETCH_DEPTH = 250;

/** The run's commit, the base that it stands on, and that base's ref. */
type Branch = { commit: string; base: string; ref: string };

const untried = (ref: string, commit: string): BaseMoved => ({
  ref: shortRef(ref),
  commit,
  merges: null,
  conflicts: [],
  conflict_count: 0,
});

/** Undefined if either already has all of the other. */
async function compare(merger: Merger, { commit, base, ref }: Branch, now: string): Promise<BaseMoved | undefined> {
  if ((await merger.contains(commit, now)) || (await merger.contains(now, commit))) return undefined;
  const work = { tree: `${commit}^{tree}`, parents: [commit] };
  const paths = (await merger.merge(work, { commit: now, from: base })).conflicts.map(({ path }) => toText(path));
  const conflicts = paths.slice(0, LISTED_FILES);
  return { ...untried(ref, now), merges: paths.length === 0, conflicts, conflict_count: paths.length };
}

/** In a clone, which need not be on this machine. `store` has the run's commit, if the clone does not yet. */
export async function baseMovedIn(repo: string, branch: Branch, store?: GitStore): Promise<BaseMoved | undefined> {
  const git = offlineGitIn(repo);
  const now = isAbsolute(repo) && (await commitAt(git, branch.ref).catch(() => undefined));
  if (!now) return undefined;
  // After an update that was not delivered, the run's base is ahead of its branch.
  const isCurrent = store
    ? now === branch.base
    : (await git.attempt(['merge-base', '--is-ancestor', now, branch.commit])).code === 0;
  // The same path may hold another project here.
  if (isCurrent || !(await commitAt(git, branch.base))) return undefined;
  try {
    await using folder = await temporaryFolder('merge');
    const gitDir = await git.text(['rev-parse', '--path-format=absolute', '--git-common-dir']);
    const lenders = store ? [gitDir, store.gitDir] : [gitDir];
    const merger = await Merger.open({ folder: folder.path, lenders, commit: now, hostEnv: process.env });
    return await compare(merger, branch, now);
  } catch {
    return untried(branch.ref, now);
  }
}

/** On a remote. Nothing is fetched unless the branch there has moved. */
export async function baseMovedAt(
  url: string,
  { ref = 'HEAD', commit }: { ref?: string; commit: string },
  store: GitStore,
  access: GitAccess,
): Promise<BaseMoved | undefined> {
  const within = (ms: number): GitAccess => ({
    ...access,
    signal: AbortSignal.any([access.signal, AbortSignal.timeout(ms)]),
  });
  const full = ref === 'HEAD' ? ref : `refs/heads/${ref.replace(/^(refs\/)?heads\//, '')}`;
  const asking = ['ls-remote', '--symref', ...(ref === 'HEAD' ? [] : ['--heads']), '--', url, full];
  const listed = await reach(store.gitDir, asking, within(ASK_MS)).then(
    ({ stdout }) => stdout.toString().split('\n'),
    () => [],
  );
  const values = listed.filter((line) => line.endsWith(`\t${full}`)).map((line) => line.split('\t')[0] ?? '');
  const now = values.find((value) => /^[0-9a-f]{40,64}$/.test(value));
  const name = values.find((value) => value.startsWith('ref: '))?.slice('ref: '.length) ?? full;
  if (!now || now === store.base.commit) return undefined;
  return store
    .withScratch(async (folder) => {
      await mkdir(folder);
      const options = { folder, lenders: [store.gitDir], commit: store.base.commit, hostEnv: access.hostEnv };
      const merger = await Merger.open(options, access.signal);
      // So that the remote is told what it need not send.
      await merger.git.bytes(['update-ref', 'refs/heads/known', store.base.commit]);
      const flags = ['--quiet', '--no-tags', '--no-recurse-submodules', '--update-shallow', `--depth=${FETCH_DEPTH}`];
      await reach(merger.gitDir, ['fetch', ...flags, '--', url, `+${full}:refs/heads/fetched`], within(FETCH_MS));
      const fetched = await merger.git.text(['rev-parse', '--verify', 'refs/heads/fetched']);
      return compare(merger, { commit, base: store.base.commit, ref: name }, fetched);
    })
    .catch(() => untried(name, now));
}
