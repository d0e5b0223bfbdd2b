import { commitAt, findRepo, gitIn, isRemote } from '@zombie/checkout';
import { BadInput, shortRef, type RunRecord } from '@zombie/contracts';
import { isBranchOwed } from '@zombie/hosting/client/local-repo';
import type { Settings } from '@zombie/hosting/settings';
import { afterProblem, statusWithLabel } from '@zombie/narrate';
import { note } from '@zombie/terminal';
import { Api } from '../client/api';
import { runIdOf } from './common';
import { collect } from './follow';
import type { RunInput, RunOptions } from './run-input';

async function endOf(settings: Settings, run: string, { detach }: RunOptions): Promise<RunRecord> {
  const record = await Api.use(settings, 'read', (api) => api.record(run));
  if (record.ended_at || detach) return record;
  note(`Waiting for ${run} to end. Ctrl-C stops waiting, and leaves it running.`);
  return Api.use({ ...settings, adopts: run }, 'model', async (api) => {
    await api.follow(run, () => undefined);
    return api.record(run);
  });
}

/** The branch's head in a clone, or the base's once that has all of it. */
async function localStart(settings: Settings, record: RunRecord, repo: string): Promise<string> {
  const { id, branch, commit, base_ref } = record;
  const git = gitIn(repo);
  if (await isBranchOwed(settings, record)) {
    const { undelivered } = await Api.use(settings, 'read', (api) => collect(settings, api, record));
    if (undelivered) throw new BadInput(`The branch of ${id} lacks its last commit. ${undelivered}`);
  }
  const ref = `refs/heads/${branch}`;
  const head = await commitAt(git, ref);
  if (
    base_ref &&
    (await git.attempt(['merge-base', '--is-ancestor', '--', head ?? commit ?? '', base_ref])).code === 0
  ) {
    note(`The branch of ${id} is merged, so this run starts from ${shortRef(base_ref)}.`);
    return base_ref;
  }
  if (head) return ref;
  if (!(await commitAt(git, record.repo?.base ?? ''))) {
    throw new BadInput(
      `${id} worked on another repo, ${record.repo?.location}. Give --repo that one, or leave out --after.`,
    );
  }
  throw new BadInput(
    `${repo} has no branch ${branch}. If that was merged, leave out --after. Otherwise "zombiectl run wait ${id} --repo ${repo}" creates it again.`,
  );
}

/** Has a run start from the branch of `options.after`. The server checks that it is of the same repo. */
export async function startingAfter(settings: Settings, input: RunInput, options: RunOptions): Promise<RunInput> {
  if (options.after === undefined) return input;
  if (options.base !== undefined) throw new BadInput('--after names the base, so leave out --base.');
  const record = await endOf(settings, runIdOf(options.after), options);
  const problem = afterProblem(record);
  if (problem) throw new BadInput(problem);
  const { id, status, pushed_to } = record;
  if (status !== 'COMPLETED') note(`${id} is ${statusWithLabel(record)}. This run starts from its branch as it is.`);
  const isOutsideRepos = options.repo === undefined && input.repo === '.' && !(await findRepo('.').catch(() => ''));
  const repo = isOutsideRepos ? (record.repo?.location ?? input.repo) : input.repo;
  const flags = { env: {}, gates: [], ...input.body.flags, package: input.body.flags?.package ?? record.repo?.package };
  const started = { ...input, repo, body: { ...input.body, flags, after: id } };
  if (isRemote(repo)) return { ...started, base: undefined };
  const clone = await findRepo(repo);
  if (!pushed_to) return { ...started, base: await localStart(settings, record, clone) };
  // The gate-runner fetches the branch, which people may have changed there. What goes up only names the repo.
  return {
    ...started,
    base: (await commitAt(gitIn(clone), record.commit ?? '')) ?? 'HEAD',
    upstream: { url: pushed_to },
  };
}
