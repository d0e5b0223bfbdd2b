import { z } from 'zod';
import { ForgeError, type ForgeApi } from './client';
import type { Description } from './description';
import { span } from './markdown';

const PATIENCE_MS = 5 * 60_000;
const LOOK_PATIENCE_MS = 5000;
/** Stands in for a draft, in a repo that has none. */
const FLAG = '[Needs review]';
const TO_DRAFT = 'mutation($id: ID!) { convertPullRequestToDraft(input: { pullRequestId: $id }) { clientMutationId } }';
const TO_READY =
  'mutation($id: ID!) { markPullRequestReadyForReview(input: { pullRequestId: $id }) { clientMutationId } }';

const Posted = z.object({ body: z.string().nullish() });
const Pull = Posted.extend({
  number: z.int(),
  html_url: z.string(),
  node_id: z.string().optional(),
  state: z.string().default('open'),
  title: z.string().default(''),
  draft: z.boolean().default(false),
  merged_at: z.string().nullish(),
  head: z.object({ sha: z.string().optional() }).optional().catch(undefined),
});
type Pull = z.infer<typeof Pull>;

export interface Proposal extends Description {
  branch: string;
  commit: string;
  /** What the run started from: a branch, a tag or a commit. Undefined for the default branch. */
  ref: string | undefined;
  needsReview: boolean;
  /** A person has just accepted what held it back. */
  isAccepted: boolean;
  /** A text that holds this has told the news already. */
  mark: string;
  /** Called with what is about to be posted. */
  beforePost: (texts: string[]) => Promise<void>;
}

export interface Proposed {
  url: string | null;
  problem: string | null;
}

const isRefusal = (error: unknown, words: RegExp): boolean =>
  error instanceof ForgeError && error.status === 422 && words.test(error.message);

async function create(api: ForgeApi, proposal: Proposal, draft = proposal.needsReview): Promise<Pull> {
  const { branch, body, needsReview } = proposal;
  const ref = proposal.ref === 'HEAD' ? undefined : proposal.ref?.replace(/^(refs\/)?heads\//, '');
  const base = ref ?? (await api.ask('GET', '', z.object({ default_branch: z.string() }))).default_branch;
  const title = needsReview && !draft ? `${FLAG} ${proposal.title}` : proposal.title;
  await proposal.beforePost([body]);
  try {
    return await api.ask('POST', '/pulls', Pull, { title, body, head: branch, base, draft });
  } catch (error) {
    if (draft && isRefusal(error, /draft pull requests are not supported/i)) return create(api, proposal, false);
    if (!ref || !isRefusal(error, /"field":"base"|base ref must be a branch/i)) throw error;
    const note =
      `The run started from ${span(ref)}, which is not a branch here. So this targets the default branch, and may ` +
      "show commits that are not the run's.";
    return create(api, { ...proposal, ref: undefined, body: `${note}\n\n${body}` }, draft);
  }
}

async function holdBack(api: ForgeApi, { number, node_id, draft, title }: Pull): Promise<void> {
  if (draft || (await api.mutate(TO_DRAFT, { id: node_id })) || title.includes(FLAG)) return;
  await api.ask('PATCH', '/pulls/{number}', z.unknown(), { number, title: `${FLAG} ${title}`.slice(0, 256) });
}

/** Resolves to why it is still a draft, if it is. */
async function release(api: ForgeApi, { number, node_id, draft, title, html_url }: Pull): Promise<string | null> {
  if (title.startsWith(`${FLAG} `))
    await api.ask('PATCH', '/pulls/{number}', z.unknown(), { number, title: title.slice(FLAG.length + 1) });
  if (!draft || (await api.mutate(TO_READY, { id: node_id }))) return null;
  return `GitHub refused to mark ${html_url} as ready. Do that there, or use a token that may.`;
}

/** The branch's open pull request, or else its newest. */
async function pullOf(api: ForgeApi, branch: string): Promise<Pull | undefined> {
  const pulls = await api.list('/pulls', Pull, { head: `${api.repo.owner}:${branch}`, state: 'all' });
  return pulls.findLast(({ state }) => state === 'open') ?? pulls[0];
}

/** The branch's pull request, if that is closed or merged and GitHub says so. */
export async function closedPullOf(api: ForgeApi, branch: string): Promise<Pull | undefined> {
  const pull = await api
    .persist(LOOK_PATIENCE_MS, () => pullOf(api, branch))
    .catch((error: unknown) => {
      if (error instanceof ForgeError) return undefined;
      throw error;
    });
  return pull?.state === 'open' ? undefined : pull;
}

/** Why more work on the branch would reach nobody. If GitHub does not say, the delivery will ask again. */
export async function deadEndOf(api: ForgeApi, branch: string): Promise<string | undefined> {
  const pull = await closedPullOf(api, branch);
  if (!pull) return undefined;
  const [how, fix] = pull.merged_at
    ? ['merged', 'Start a new run, or open another from that branch and resume']
    : ['closed', 'Reopen it and resume, or start a new run'];
  return `${pull.html_url} is ${how}, so more work on ${branch} would be in no pull request. ${fix}.`;
}

function closedProblem({ html_url, merged_at }: Pull, branch: string): string {
  const fix = merged_at ? 'Open one from that branch' : 'Reopen it';
  return `${html_url} is ${merged_at ? 'merged' : 'closed'}, so the new work on ${branch} is in no pull request. ${fix}.`;
}

/** The description is a person's to edit from the moment it is there, so later news is a comment. */
async function update(api: ForgeApi, pull: Pull, proposal: Proposal): Promise<string | null> {
  const { number, state, head } = pull;
  const tells = ({ body }: z.infer<typeof Posted>): boolean => body?.includes(proposal.mark) ?? false;
  if (tells(pull) || (await api.list('/issues/{number}/comments', Posted, { number })).some(tells)) return null;
  if (state !== 'open' && head?.sha !== proposal.commit) return closedProblem(pull, proposal.branch);
  // The comment comes last, since it tells a later try that all is done.
  if (state === 'open' && proposal.needsReview) await holdBack(api, pull);
  const problem = state === 'open' && proposal.isAccepted ? await release(api, pull) : null;
  if (problem) return problem;
  await proposal.beforePost([proposal.body]);
  await api.ask('POST', '/issues/{number}/comments', z.unknown(), { number, body: proposal.body });
  return null;
}

/** Leaves the branch with one pull request that tells this news once, however often it is called or cut short. */
export async function propose(api: ForgeApi, proposal: Proposal): Promise<Proposed> {
  const { owner, repo } = api.repo;
  let pull: Pull | undefined;
  try {
    return await api.persist(PATIENCE_MS, async () => {
      pull = await pullOf(api, proposal.branch);
      if (!pull) return { url: (await create(api, proposal)).html_url, problem: null };
      return { url: pull.html_url, problem: await update(api, pull, proposal) };
    });
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    const isDenied = [401, 403, 404].includes(error.status ?? 0) && !/rate limit/i.test(error.message);
    const where = error.status === 404 ? ', and check GITHUB_API_URL: for GitHub Enterprise it ends in /api/v3' : '';
    const fix = isDenied ? ` Use a token that may write the pull requests of ${owner}/${repo}${where}.` : '';
    const failed = `The branch is pushed, and its pull request could not be ${pull ? 'updated' : 'opened'}.`;
    return { url: pull?.html_url ?? null, problem: `${failed} ${error.message}${fix}` };
  }
}
