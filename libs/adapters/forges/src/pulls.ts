import type { ForgeKind } from '@zombie/contracts';
import { z } from 'zod';
import { ForgeError, unless, type ForgeApi } from './client';

/** Stands in for a draft, in a repo that has none. */
const FLAG = '[Needs review]';
const WIP = /^\s*(WIP:|\[WIP\])\s*/i;
const TITLE_LENGTH = 255;
const TO_DRAFT = 'mutation($id: ID!) { convertPullRequestToDraft(input: { pullRequestId: $id }) { clientMutationId } }';
const TO_READY =
  'mutation($id: ID!) { markPullRequestReadyForReview(input: { pullRequestId: $id }) { clientMutationId } }';

const End = z
  .object({ sha: z.string().optional(), label: z.string().nullish(), repo_id: z.number().optional() })
  .optional()
  .catch(undefined);
const BranchPull = z.object({
  number: z.int(),
  html_url: z.string(),
  node_id: z.string().optional(),
  state: z.string().default('open'),
  title: z.string().default(''),
  body: z.string().nullish(),
  draft: z.boolean().default(false),
  merged_at: z.string().nullish(),
  head: End,
  base: End,
});
export type BranchPull = z.infer<typeof BranchPull>;

interface NewPull {
  title: string;
  body: string;
  head: string;
  base: string;
  draft: boolean;
}

/** What each forge does in its own way for the pull request of a run's branch. */
interface Pulls {
  /** The branch's open pull request, or else its newest. */
  find(api: ForgeApi, branch: string): Promise<BranchPull | undefined>;
  open(api: ForgeApi, pull: NewPull): Promise<BranchPull>;
  /** Whether `open` may have failed because the base is no branch. */
  isBadBase(error: unknown): boolean;
  holdBack(api: ForgeApi, pull: BranchPull): Promise<void>;
  /** Resolves to why it is still a draft, if it is. */
  release(api: ForgeApi, pull: BranchPull): Promise<string | null>;
}

const isRefusal = (error: unknown, words: RegExp): boolean =>
  error instanceof ForgeError && error.status === 422 && words.test(error.message);

const prefixed = (prefix: string, title: string): string => `${prefix} ${title}`.slice(0, TITLE_LENGTH).toWellFormed();

async function retitle(api: ForgeApi, number: number, title: string): Promise<void> {
  await api.ask('PATCH', '/pulls/{number}', z.unknown(), { number, title });
}

export const defaultBranchOf = async (api: ForgeApi): Promise<string> =>
  (await api.ask('GET', '', z.object({ default_branch: z.string() }))).default_branch;

const github: Pulls = {
  async find(api, branch) {
    const pulls = await api.list('/pulls', BranchPull, { head: `${api.repo.owner}:${branch}`, state: 'all' });
    return pulls.findLast(({ state }) => state === 'open') ?? pulls[0];
  },
  open: (api, pull) =>
    api.ask('POST', '/pulls', BranchPull, pull).catch((error: unknown) => {
      if (!pull.draft || !isRefusal(error, /draft pull requests are not supported/i)) throw error;
      return github.open(api, { ...pull, title: prefixed(FLAG, pull.title), draft: false });
    }),
  isBadBase: (error) => isRefusal(error, /"field":"base"|base ref must be a branch/i),
  async holdBack(api, { number, node_id, draft, title }) {
    if (draft || (await api.mutate(TO_DRAFT, { id: node_id })) || title.includes(FLAG)) return;
    await retitle(api, number, prefixed(FLAG, title));
  },
  async release(api, { number, node_id, draft, title, html_url }) {
    if (title.startsWith(`${FLAG} `)) await retitle(api, number, title.slice(FLAG.length + 1));
    if (!draft || (await api.mutate(TO_READY, { id: node_id }))) return null;
    return `GitHub refused to mark ${html_url} as ready. Do that there, or use a token that may.`;
  },
};

const gitea: Pulls = {
  /**
   * The list has no filter for a branch, and the closed ones are too many to read. So a closed one is found if it is
   * recent, or targets the default branch.
   */
  async find(api, branch) {
    // `ref` is no longer the branch's name once that is deleted.
    const isIt = ({ head, base }: BranchPull): boolean => head?.label === branch && head.repo_id === base?.repo_id;
    for await (const { body } of api.pages((page) =>
      api.get('/pulls', z.array(BranchPull), { state: 'open', ...page }),
    )) {
      if (body.some(isIt)) return body.find(isIt);
    }
    const closed = await api.ask('GET', '/pulls', z.array(BranchPull), { state: 'closed', sort: 'recentupdate' });
    if (closed.some(isIt)) return closed.find(isIt);
    const ends = { base: await defaultBranchOf(api), head: branch };
    return api.ask('GET', '/pulls/{base}/{head}', BranchPull, ends).catch(unless(404));
  },
  open: (api, { draft, title, ...rest }) =>
    api.ask('POST', '/pulls', BranchPull, { ...rest, title: draft ? prefixed('WIP:', title) : title }),
  isBadBase: (error) => (error instanceof ForgeError && error.status === 404) || isRefusal(error, /must be branches/),
  async holdBack(api, { number, title }) {
    if (!WIP.test(title)) await retitle(api, number, prefixed('WIP:', title));
  },
  async release(api, { number, title }) {
    if (WIP.test(title)) await retitle(api, number, title.replace(WIP, ''));
    return null;
  },
};

export const PULLS: Record<ForgeKind, Pulls> = { github, gitea };
