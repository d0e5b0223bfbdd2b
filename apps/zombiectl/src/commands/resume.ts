import { randomUUID } from 'node:crypto';
import { commitAt, findRepo, gitIn } from '@zombie/checkout';
import {
  BadInput,
  Conflict,
  messageOf,
  NotFound,
  upstreamOf,
  shortRef,
  type ResumeRun,
  type Source,
  type RunRecord,
} from '@zombie/contracts';
import { isBranchOwed, promiseBranch, uploadBase } from '@zombie/hosting/client/local-repo';
import type { Settings } from '@zombie/hosting/settings';
import { fingerprint } from '@zombie/models';
import { EXIT, note, print, printJson } from '@zombie/terminal';
import { Api } from '../client/api';
import { listLines } from '../display/record';
import { Timeline } from '../display/timeline';
import { actorOf, dollarsOf, flagOf, type CommonOptions } from './common';
import { collect, exitCodeOf, follow, type FollowResult } from './follow';
import { chooseRuns, type RunFilter } from './resume-choice';
import { cancelOnInterrupt, checkDetachable, reportStarted } from './starting';

export interface ResumeOptions extends CommonOptions, RunFilter {
  message?: string;
  budget?: string;
  allowHost?: string[];
  update?: boolean;
  base?: string;
  repo?: string;
  detach?: boolean;
}

const OWN_OPTIONS = [
  'message',
  'budget',
  'allowHost',
  'update',
  'base',
  'repo',
  'detach',
  'json',
  'zombie',
  'failureLabel',
  'since',
];

const ON_BY_DEFAULT = ['review', 'sign'];

/** What is only in a local repo goes up as a base does: the branch's head, and for an update the new base. */
async function localParts(
  settings: Settings,
  api: Api,
  { id, branch, base_ref }: RunRecord,
  { repo, update, base }: ResumeOptions & { repo: string },
): Promise<Pick<ResumeRun, 'head' | 'base' | 'base_ref'>> {
  const [first] = (branch ?? update) ? await api.events(id) : [];
  if (first?.type !== 'run_requested') return {};
  if (upstreamOf(first.data.source)) return { base_ref: base && (await nameOnRemote(repo, base)) };
  const upload = async (ref: string, ifGone: string): Promise<Extract<Source, { kind: 'local' }>> => {
    if (await commitAt(gitIn(repo), ref)) return uploadBase(settings, api, repo, ref);
    throw new BadInput(`${repo} has no branch ${shortRef(ref)}. ${ifGone}`);
  };
  const head = branch
    ? await upload(`refs/heads/${branch}`, `"zombiectl run wait ${id}" creates it again.`)
    : undefined;
  if (!update) return { head: head?.base };
  const [ref, fix] = [base ?? base_ref, 'Name the branch to merge with --base.'];
  if (!ref) throw new BadInput(`It is not known which branch ${id} started from. ${fix}`);
  const newer = await upload(ref, fix);
  return { head: head?.base, base: newer.base, base_ref: base && (newer.ref ?? newer.base.commit) };
}

/** People write `origin/main` for the remote's `main`. */
async function nameOnRemote(repo: string, ref: string): Promise<string> {
  const remote = (await gitIn(repo).lines(['remote'])).find((name) => shortRef(ref).startsWith(`${name}/`));
  return remote ? shortRef(ref).slice(remote.length + 1) : ref;
}

interface Resumed {
  record: RunRecord;
  repo: string | undefined;
}

async function order(settings: Settings, api: Api, run: string, options: ResumeOptions): Promise<Resumed> {
  const before = await api.record(run);
  const repo = before.repo?.kind === 'local' ? await findRepo(options.repo ?? before.repo.location) : undefined;
  // Without its last commit, the branch would read as if a person had undone that work.
  const owed =
    before.ended_at && (await isBranchOwed(settings, before)) ? await collect(settings, api, before, repo) : undefined;
  if (owed?.undelivered) throw new BadInput(`The branch lacks the run's last commit. ${owed.undelivered}`);
  const record = await api.call('resumeRun', {
    params: { run },
    body: {
      message: options.message,
      budget_dollars: options.budget === undefined ? undefined : dollarsOf(options.budget),
      allow_hosts: options.allowHost,
      update: options.update,
      base_ref: options.base,
      ...(repo && before.ended_at && (await localParts(settings, api, before, { ...options, repo }))),
      key_id: fingerprint(settings.modelAccess) ?? undefined,
      attended: !options.detach,
      actor: actorOf(settings),
      event_id: randomUUID(),
    },
  });
  if (repo) await promiseBranch(settings, record, repo);
  return { record, repo };
}

interface Batch {
  outcomes: FollowResult[];
  /** The runs that could not be resumed. */
  refused: { id: string; error: Error }[];
}

/** All are put in line first, so that they run as many at once as their zombies allow. */
async function resumeAll(
  settings: Settings,
  api: Api,
  runs: readonly string[],
  options: ResumeOptions,
): Promise<Batch> {
  const [resumed, refused]: [Resumed[], Batch['refused']] = [[], []];
  let isInterrupted = false;
  const orderAll = async (): Promise<void> => {
    for (const id of runs) {
      if (isInterrupted) return;
      try {
        resumed.push(await order(settings, api, id, options));
      } catch (error) {
        if (!(error instanceof BadInput || error instanceof Conflict || error instanceof NotFound)) throw error;
        refused.push({ id, error });
      }
    }
  };
  const ordering = orderAll();
  const stopOrdering = async (): Promise<string[]> => {
    isInterrupted = true;
    await ordering;
    return resumed.map(({ record }) => record.id);
  };
  using _ = cancelOnInterrupt(api, stopOrdering, actorOf(settings));
  await ordering;
  const outcomes: FollowResult[] = [];
  for (const { record, repo } of resumed) {
    const timeline = new Timeline('live', 'gist', record.resumes);
    outcomes.push(options.detach ? { record } : await follow(settings, api, record.id, repo, timeline));
  }
  return { outcomes, refused };
}

function reportAll({ outcomes, refused }: Batch, { json, detach }: ResumeOptions): number {
  const items = outcomes.map(({ record }) => record);
  const not_resumed = refused.map(({ id, error }) => ({ id, reason: messageOf(error) }));
  if (json) printJson({ items, not_resumed }, 2);
  else if (items.length > 0) print(listLines(items));
  for (const { id, reason } of not_resumed) note(`${id} was not resumed. ${reason}`);
  for (const { record, undelivered } of outcomes)
    if (undelivered) note(`The branch of ${record.id} is missing. ${undelivered}`);
  if (items.length + refused.length === 0)
    note('No failed run matches. "zombiectl runs list --status FAILED" shows them all.');
  const codes = outcomes.map(({ record, undelivered }) =>
    undelivered ? EXIT.failure : detach ? EXIT.success : exitCodeOf(record),
  );
  if (refused.length > 0 || codes.includes(EXIT.failure)) return EXIT.failure;
  return codes.find((code) => code !== EXIT.success) ?? EXIT.success;
}

export async function resume(settings: Settings, ids: readonly string[], options: ResumeOptions): Promise<number> {
  const choose = chooseRuns(ids, options);
  if (options.budget !== undefined) dollarsOf(options.budget);
  if (options.base !== undefined && !options.update)
    throw new BadInput('--base names the branch to merge, so add --update.');
  // The options of `run` are accepted here too, and would be lost on a run that has its settings already.
  const given = Object.entries(options).flatMap(([name, value]) =>
    !ON_BY_DEFAULT.includes(name) ? name : value ? [] : `no-${name}`,
  );
  const foreign = given.find((name) => !OWN_OPTIONS.includes(name));
  if (foreign) {
    throw new BadInput(
      `A resumed run keeps its settings, so leave out ${flagOf(foreign)}. It takes --message, --budget, --allow-host and --update.`,
    );
  }
  // A second try at delivery calls no model. Should this resume need one, the runtime says so.
  const areRetries = async (api: Api): Promise<boolean> => {
    for (const run of await choose(api)) if ((await api.record(run)).failure_label !== 'delivery_failed') return false;
    return true;
  };
  const isRetry =
    !settings.modelAccess && !options.message && !options.update && (await Api.use(settings, 'read', areRetries));
  const batch = await Api.use(settings, isRetry ? 'work' : 'model', async (api) => {
    if (options.detach) await checkDetachable(api);
    return resumeAll(settings, api, await choose(api), options);
  });
  const [[outcome], [refusal]] = [batch.outcomes, batch.refused];
  if (ids.length === 1 && refusal) throw refusal.error;
  return ids.length === 1 && outcome ? reportStarted(outcome, options) : reportAll(batch, options);
}
