import { z } from 'zod';
import { ForgeError, type ForgeApi } from './client';
import type { Description } from './description';
import { span } from './markdown';
import { defaultBranchOf, PULLS, type BranchPull } from './pulls';

const PATIENCE_MS = 5 * 60_000;
const LOOK_PATIENCE_MS = 5000;

const Posted = z.object({ body: z.string().nullish() });

export interface Proposal extends Description {
  branch: string;
  commit: string;
  /** What the run started from: a branch, a tag or a commit. Undefined for the default branch. */
  ref: string | undefined;
  needsReview: boolean;
  /** A person has just accepted what held it back. */
  isAccepted: boolean;
  /** The news is told elsewhere, so a pull request that is there already gets no comment. */
  isQuiet?: boolean;
  /** A text that holds this has told the news already. */
  mark: string;
  /** Called with what is about to be posted. */
  beforePost: (texts: string[]) => Promise<void>;
}

export interface Proposed {
  url: string | null;
  problem: string | null;
}

async function create(api: ForgeApi, proposal: Proposal): Promise<BranchPull> {
  const { title, branch, body, needsReview } = proposal;
  const ref = proposal.ref === 'HEAD' ? undefined : proposal.ref?.replace(/^(refs\/)?heads\//, '');
  const base = ref ?? (await defaultBranchOf(api));
  await proposal.beforePost([body]);
  try {
    return await PULLS[api.kind].open(api, { title, body, head: branch, base, draft: needsReview });
  } catch (error) {
    if (!ref || !PULLS[api.kind].isBadBase(error)) throw error;
    const note =
      `The run started from ${span(ref)}, which is not a branch here. So this targets the default branch, and may ` +
      "show commits that are not the run's.";
    return create(api, { ...proposal, ref: undefined, body: `${note}\n\n${body}` });
  }
}

/** The branch's pull request, if that is closed or merged and the forge says so. */
export async function closedPullOf(api: ForgeApi, branch: string): Promise<BranchPull | undefined> {
  const pull = await api
    .persist(LOOK_PATIENCE_MS, () => PULLS[api.kind].find(api, branch))
    .catch((error: unknown) => {
      if (error instanceof ForgeError) return undefined;
      throw error;
    });
  return pull?.state === 'open' ? undefined : pull;
}

/** Why more work on the branch would reach nobody. If the forge does not say, the delivery will ask again. */
export async function deadEndOf(api: ForgeApi, branch: string): Promise<string | undefined> {
  const pull = await closedPullOf(api, branch);
  if (!pull) return undefined;
  const [how, fix] = pull.merged_at
    ? ['merged', 'Start a new run, or open another from that branch and resume']
    : ['closed', 'Reopen it and resume, or start a new run'];
  return `${pull.html_url} is ${how}, so more work on ${branch} would be in no pull request. ${fix}.`;
}

function closedProblem({ html_url, merged_at }: BranchPull, branch: string): string {
  const fix = merged_at ? 'Open one from that branch' : 'Reopen it';
  return `${html_url} is ${merged_at ? 'merged' : 'closed'}, so the new work on ${branch} is in no pull request. ${fix}.`;
}

/** The description is a person's to edit from the moment it is there, so later news is a comment. */
async function update(api: ForgeApi, pull: BranchPull, proposal: Proposal): Promise<string | null> {
  const { number, state, head } = pull;
  const tells = ({ body }: z.infer<typeof Posted>): boolean => body?.includes(proposal.mark) ?? false;
  if (tells(pull) || (await api.list('/issues/{number}/comments', Posted, { number })).some(tells)) return null;
  if (state !== 'open' && head?.sha !== proposal.commit) return closedProblem(pull, proposal.branch);
  // The comment comes last, since it tells a later try that all is done.
  if (state === 'open' && proposal.needsReview) await PULLS[api.kind].holdBack(api, pull);
  const problem = state === 'open' && proposal.isAccepted ? await PULLS[api.kind].release(api, pull) : null;
  if (problem || proposal.isQuiet) return problem;
  await proposal.beforePost([proposal.body]);
  await api.ask('POST', '/issues/{number}/comments', z.unknown(), { number, body: proposal.body });
  return null;
}

/** Leaves the branch with one pull request that tells this news once, however often it is called or cut short. */
export async function propose(api: ForgeApi, proposal: Proposal): Promise<Proposed> {
  const { owner, repo } = api.repo;
  let pull: BranchPull | undefined;
  try {
    return await api.persist(PATIENCE_MS, async () => {
      pull = await PULLS[api.kind].find(api, proposal.branch);
      if (!pull) return { url: (await create(api, proposal)).html_url, problem: null };
      return { url: pull.html_url, problem: await update(api, pull, proposal) };
    });
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    const isDenied = [401, 403, 404].includes(error.status ?? 0) && error.retryMs === undefined;
    const isLost = error.status === 404 && api.kind === 'github';
    const where = isLost ? ', and check GITHUB_API_URL: for GitHub Enterprise it ends in /api/v3' : '';
    const fix = isDenied ? ` Use a token that may write the pull requests of ${owner}/${repo}${where}.` : '';
    const failed = `The branch is pushed, and its pull request could not be ${pull ? 'updated' : 'opened'}.`;
    return { url: pull?.html_url ?? null, problem: `${failed} ${error.message}${fix}` };
  }
}
