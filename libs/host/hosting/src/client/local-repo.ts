import {
  addHead,
  commitAt,
  createBranch,
  findRepo,
  gitIn,
  OwedBranches,
  packBase,
  temporaryFile,
  type RunEnd,
} from '@zombie/checkout';
import { gitHostOf, messageOf, NotFound, type RunRecord, type Source } from '@zombie/contracts';
import type { RunEvent } from '@zombie/log';
import { note } from '@zombie/terminal';
import { inHome, type Settings } from '../settings';
import { catalogOn } from './pack-catalog';
import { localRepoName } from './repo-name';
import type { RunClient } from './run-client';
import { Stalled } from './transport';

// A server may not reach a local repo: its base goes up as a pack, and the branch is created from here.

/** A branch is noted just before its order is stored. An order that has not come by now never will. */
const ORDER_MS = 15 * 60_000;

function leftOut(commit: string, paths: readonly string[]): string {
  const settings = paths.filter((path) => /(^|\/)(\.zombie\.yaml|Makefile|AGENTS\.md)$/.test(path));
  const fix = settings.length > 0 ? ` Commit ${settings.join(' and ')} for the run to use your version.` : '';
  return `Starting from commit ${commit.slice(0, 10)}, without your uncommitted changes.${fix}`;
}

/** The full name of the branch that `ref` stands for, if it does for one. */
async function branchAt(repo: string, ref = 'HEAD'): Promise<string | undefined> {
  const { stdout } = await gitIn(repo).attempt([
    'rev-parse',
    '--verify',
    '--symbolic-full-name',
    '--end-of-options',
    ref,
  ]);
  return /^refs\/(heads|remotes)\/.+/.exec(stdout.toString())?.[0];
}

export async function uploadBase(
  { github }: Settings,
  api: RunClient,
  repo: string,
  ref: string | undefined,
  /** Paths whose uncommitted text the run gets in another way. */
  sentAlong: readonly string[] = [],
): Promise<Extract<Source, { kind: 'local' }>> {
  await using file = await temporaryFile();
  const login = github.token && {
    origin: `https://${gitHostOf(github)}`,
    username: 'x-access-token',
    token: github.token,
  };
  let naming: Promise<string> | undefined;
  const nameAt = (commit: string): Promise<string> => (naming ??= localRepoName(repo, commit));
  const { commit, tree, uncommitted, notes } = await packBase(repo, ref ?? 'HEAD', file.path, {
    login: login || undefined,
    upload: (path) => api.upload(path),
    download: (blob, path) => api.download(blob, path),
    has: (blob) => api.has(blob),
    catalogOf: (commit) => catalogOn(api, () => nameAt(commit)),
  });
  for (const line of notes) note(line);
  const unseen = uncommitted.filter((path) => !sentAlong.includes(path));
  if (unseen.length > 0 && ref === undefined) note(leftOut(commit, unseen));
  const [name, pack, branch] = await Promise.all([nameAt(commit), api.upload(file.path), branchAt(repo, ref)]);
  return { kind: 'local', path: repo, name, ref: branch, base: { commit, tree, pack } };
}

const owedIn = (settings: Settings): OwedBranches => new OwedBranches(inHome(settings, 'deliveries'));

/** Notes that a run's branch is owed to `repo`. Ingress does that too, but it may be elsewhere, or know of another clone. */
export const promiseBranch = (settings: Settings, end: RunEnd, repo: string): Promise<void> =>
  owedIn(settings).add(end, repo);

export const isBranchOwed = async (settings: Settings, record: RunRecord): Promise<boolean> =>
  record.branch !== null && (await owedIn(settings).has(record));

/** For a command that shows a record and creates no branch. */
export async function noteMissingBranch(settings: Settings, record: RunRecord): Promise<void> {
  const { repo, branch, branch_command } = record;
  if (!repo || !branch_command) return;
  const at = await commitAt(gitIn(repo.location), `refs/heads/${branch}`).catch(() => undefined);
  if (at && !(await isBranchOwed(settings, record))) return;
  const lack = at ? "The run's last commit" : 'The branch';
  note(`${lack} is not in ${repo.location}. "${branch_command}" puts it there, or with --repo DIR in another clone.`);
}

/** After an update, or with `--after`, the base may have come from a remote that the clone has not fetched since. */
async function addFetchedBase(api: RunClient, events: RunEvent[], repo: string): Promise<void> {
  const [first] = events;
  if (first?.type !== 'run_requested' || first.data.source.kind !== 'local') return;
  const { source } = first.data;
  const last = events.findLast((event) => event.type === 'base_merged' || event.type === 'repo_inspected');
  const base = last?.type === 'base_merged' ? last.data.repo.base : last?.data.base;
  if (!base || base.commit === source.base.commit) return;
  const git = gitIn(repo);
  // Without the first base, it is another project.
  if ((await commitAt(git, base.commit)) || !(await commitAt(git, source.base.commit))) return;
  await using file = await temporaryFile();
  await api.download(base.pack, file.path);
  await addHead(git, file.path, api.download.bind(api));
}

/** Creates an ended run's branch in `repo`, if the run has one. `seen` saves fetching its log again. */
export async function deliverBranch(
  settings: Settings,
  api: RunClient,
  record: RunRecord,
  repo: string,
  seen: RunEvent[] = [],
): Promise<void> {
  // The run may have been resumed since.
  const isWhole = seen.at(-1)?.type === 'run_ended' && seen.at(-1)?.at === record.ended_at;
  const events = !record.branch ? [] : isWhole ? seen : await api.events(record.id);
  const recorded = events
    .filter((event) => event.type === 'commit_recorded')
    .find(({ data }) => data.commit === record.commit);
  // Since a later look at the branch, it is as people have made it, perhaps by amending that commit.
  const wasSeen = events.slice(recorded?.seq).some(({ type }) => type === 'branch_rejoined');
  if (recorded && !(wasSeen && (await commitAt(gitIn(repo), `refs/heads/${recorded.data.branch}`)))) {
    const rejoined = events.slice(0, recorded.seq).findLast((event) => event.type === 'branch_rejoined');
    await addFetchedBase(api, events.slice(0, recorded.seq), repo);
    await using pack = await temporaryFile();
    await using head = rejoined && (await temporaryFile());
    await api.download(recorded.data.pack, pack.path);
    if (rejoined && head) await api.download(rejoined.data.head.pack, head.path);
    const download = api.download.bind(api);
    await createBranch(repo, { ...recorded.data, packFile: pack.path, headFile: head?.path, download });
  }
  await owedIn(settings).settle(record);
}

/** Creates the branches that are owed for runs which ended `afterMs` ago. `givenUp` keeps those that are not to be tried again. */
export async function deliverOwed(
  settings: Settings,
  api: RunClient,
  { except, givenUp = new Set(), afterMs }: { except?: string; givenUp?: Set<string>; afterMs?: number },
): Promise<void> {
  for (const { id, resumes, repo, notedAt } of await owedIn(settings).list()) {
    const key = `${id} ${resumes} ${notedAt}`;
    if (id === except || givenUp.has(key)) continue;
    try {
      const record = await api.record(id).catch((error: unknown) => {
        if (!(error instanceof NotFound)) throw error;
      });
      if (!record || record.resumes < resumes) {
        if (Date.now() - notedAt > ORDER_MS) givenUp.add(key);
      } else if (record.ended_at && (!afterMs || Math.abs(Date.now() - Date.parse(record.ended_at)) >= afterMs))
        await deliverBranch(settings, api, record, record.branch ? await findRepo(repo) : repo);
    } catch (error) {
      if (error instanceof Stalled) return;
      givenUp.add(key);
      note(`The branch of ${id} could not be created: ${messageOf(error)} "zombiectl run wait ${id}" tries again.`);
    }
  }
}
