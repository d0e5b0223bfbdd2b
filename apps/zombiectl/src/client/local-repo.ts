import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { commitAt, createBranch, gitIn, packBase } from '@zombie/checkout';
import { gitHostOf, messageOf, RunId, type RunRecord, type Source } from '@zombie/contracts';
import { note } from '../display/output';
import { inHome, type Settings } from '../settings';
import type { Api } from './api';

// A local repo means nothing to a server: its base goes up as a pack, and the branch is created from here.

async function withPackFile<Result>(work: (file: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'zombie-pack-'));
  try {
    return await work(join(folder, 'pack'));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function leftOut(commit: string, paths: readonly string[]): string {
  const settings = paths.filter((path) => ['.zombie.yaml', 'Makefile', 'AGENTS.md'].includes(path));
  const fix = settings.length > 0 ? ` Commit ${settings.join(' and ')} for the run to use your version.` : '';
  return `Starting from commit ${commit.slice(0, 10)}, without your uncommitted changes.${fix}`;
}

export const uploadBase = (
  { github }: Settings,
  api: Api,
  repo: string,
  ref: string | undefined,
): Promise<Extract<Source, { kind: 'local' }>> =>
  withPackFile(async (file) => {
    const login = github.token && {
      origin: `https://${gitHostOf(github)}`,
      username: 'x-access-token',
      token: github.token,
    };
    const { commit, tree, uncommitted, notes } = await packBase(repo, ref ?? 'HEAD', file, login || undefined);
    for (const line of notes) note(line);
    if (uncommitted.length > 0 && ref === undefined) note(leftOut(commit, uncommitted));
    return { kind: 'local', path: repo, base: { commit, tree, pack: await api.upload(file) } };
  });

const promiseFile = (settings: Settings, run: string): string => join(inHome(settings, 'deliveries'), run);

/** Notes that a run's branch is owed to `repo`, so that it is created even if this command is gone by then. */
export async function promiseBranch(settings: Settings, run: string, repo: string): Promise<void> {
  await mkdir(inHome(settings, 'deliveries'), { recursive: true, mode: 0o700 });
  await writeFile(promiseFile(settings, run), repo);
}

export const isBranchOwed = (settings: Settings, record: RunRecord): boolean =>
  record.branch !== null && existsSync(promiseFile(settings, record.id));

/** Creates an ended run's branch in `repo`, if the run has one. */
export async function deliverBranch(settings: Settings, api: Api, record: RunRecord, repo: string): Promise<void> {
  const events = record.branch ? await api.events(record.id) : [];
  const recorded = events
    .filter((event) => event.type === 'commit_recorded')
    .find(({ data }) => data.commit === record.commit);
  // Since a later look at the branch, it is as people have made it, perhaps by amending that commit.
  const wasSeen = events.slice(recorded?.seq).some(({ type }) => type === 'branch_rejoined');
  if (recorded && !(wasSeen && (await commitAt(gitIn(repo), `refs/heads/${recorded.data.branch}`)))) {
    const rejoined = events.slice(0, recorded.seq).findLast((event) => event.type === 'branch_rejoined');
    await withPackFile(async (packFile) => {
      const headFile = rejoined && `${packFile}-head`;
      await api.download(recorded.data.pack, packFile);
      if (headFile) await api.download(rejoined.data.head.pack, headFile);
      await createBranch(repo, { ...recorded.data, packFile, headFile });
    });
  }
  await rm(promiseFile(settings, record.id), { force: true });
}

/** Creates the branches that are owed for runs which have ended. A run in `skip` is left alone, and a failure joins it. */
export async function deliverOwed(settings: Settings, api: Api, skip: Set<string> = new Set()): Promise<void> {
  const names = await readdir(inHome(settings, 'deliveries')).catch(() => []);
  for (const run of names.filter((name) => RunId.safeParse(name).success && !skip.has(name))) {
    try {
      const repo = await readFile(promiseFile(settings, run), 'utf8').catch(() => '');
      const record = repo && (await api.record(run));
      if (record && record.ended_at) await deliverBranch(settings, api, record, repo);
    } catch (error) {
      skip.add(run);
      note(`The branch of ${run} could not be created: ${messageOf(error)} "zombiectl run wait ${run}" tries again.`);
    }
  }
}
