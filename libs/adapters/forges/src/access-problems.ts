import { z } from 'zod';
import { ForgeError, unless, type ForgeApi } from './client';
import type { AccessProblem } from './forge';
import { hiddenTeams } from './gitea-writers';
import { ownLogin } from './voice';

const Repository = z.object({
  archived: z.boolean(),
  private: z.boolean(),
  default_branch: z.string(),
  has_issues: z.boolean().default(true),
  has_pull_requests: z.boolean().default(true),
  permissions: z.object({ push: z.boolean() }).optional(),
});
type Repository = z.infer<typeof Repository>;

/** Git allows no branch of this name. */
const NO_BRANCH = '..';

interface Need {
  /** As an App's token lists it. */
  permission: string;
  /** As GitHub's settings, and Gitea's, name it. */
  names: { github: string; gitea?: string };
  /** What is lost without it, if work can still be delivered. */
  loses?: string;
  /** A reading, or a write that is invalid, so that the answer is a refusal of the token or of the request. */
  probe: [method: 'GET' | 'POST', path: string, values?: object];
}

const needsOf = ({ default_branch: ref }: Repository): Need[] => [
  {
    permission: 'contents',
    names: { github: 'Contents: write' },
    probe: ['POST', '/git/refs', { ref: `refs/heads/${NO_BRANCH}`, sha: '0'.repeat(40) }],
  },
  {
    permission: 'pull_requests',
    names: { github: 'Pull requests: write', gitea: 'write:repository' },
    probe: ['POST', '/pulls', { title: 'None', head: NO_BRANCH, base: NO_BRANCH }],
  },
  {
    permission: 'issues',
    names: { github: 'Issues: write', gitea: 'write:issue' },
    probe: ['POST', '/issues', { title: '' }],
  },
  {
    permission: 'statuses',
    names: { github: 'Commit statuses: read' },
    loses: 'a red status is not seen',
    probe: ['GET', '/commits/{ref}/status', { ref }],
  },
  {
    permission: 'checks',
    names: { github: 'Checks: read' },
    loses: 'a red check is seen only if it is a job of Actions',
    probe: ['GET', '/commits/{ref}/check-runs', { ref, per_page: 1 }],
  },
  {
    permission: 'actions',
    names: { github: 'Actions: read' },
    loses: "the agent does not get a failed job's log",
    probe: ['GET', '/actions/runs', { per_page: 1 }],
  },
];

const fatal = (problem: string): AccessProblem => ({ problem, isFatal: true });

/** What may pass says nothing of the token, and is thrown. */
function refusalIn(error: unknown): ForgeError {
  if (error instanceof ForgeError && error.retryMs === undefined) return error;
  throw error;
}

const refusalOf = (request: Promise<unknown>): Promise<ForgeError | undefined> =>
  request.then(() => undefined, refusalIn);

/** An App's token lists its permissions. Gitea's tokens and GitHub's fine-grained ones have to be tried. */
async function lacks(api: ForgeApi, repository: Repository): Promise<AccessProblem[]> {
  const granted = (await api.access.app?.grant(api.signal))?.permissions;
  const problems: AccessProblem[] = [];
  for (const { permission, names, loses, probe } of needsOf(repository)) {
    const [name, [method, path, values]] = [names[api.kind], probe];
    if (!name) continue;
    const isMet = granted
      ? granted[permission] === 'write' || (method === 'GET' && granted[permission] === 'read')
      : (await refusalOf(api.ask(method, path, z.unknown(), values)))?.status !== 403;
    if (isMet) continue;
    const fix = granted ? "Add it in the App's settings, and accept that where it is installed." : 'Give it that.';
    const problem = `The ${granted ? 'App' : 'token'} lacks "${name}"${loses ? `, so ${loses}` : ''}. ${fix}`;
    problems.push({ problem, isFatal: !loses });
  }
  return problems;
}

/** A classic token of GitHub has its scopes in a header of each answer. */
function scopeProblems(header: string, { private: isPrivate }: Repository): AccessProblem[] {
  const scopes = header.split(/,\s*/);
  if (scopes.includes('repo') || (!isPrivate && scopes.includes('public_repo'))) return [];
  return [fatal('The token lacks the scope "repo". Give it that.')];
}

const NO_LOGS =
  "Gitea shows a private repo's jobs only to its owners, so the agent learns which job failed, and does not get its log.";

async function lacksLogs(api: ForgeApi): Promise<boolean> {
  const Tasks = z.object({ total_count: z.int() });
  const tasks = await api.ask('GET', '/actions/tasks', Tasks, { limit: 1 }).catch(unless(403, 404));
  return !!tasks?.total_count && !!(await refusalOf(api.ask('GET', '/actions/runs', z.unknown(), { limit: 1 })));
}

async function giteaProblems(api: ForgeApi, repository: Repository): Promise<AccessProblem[]> {
  const unknown = await refusalOf(ownLogin(api));
  const teams = await hiddenTeams(api, unknown ? undefined : await ownLogin(api));
  const problem =
    `The token cannot see who is in the teams ${teams.join(', ')}, so their members are heard only if the trigger lists ` +
    'them under "from". To see a team, it needs "read:organization", and its account has to be in that team. For Owners, any team will do.';
  return [
    ...(unknown ? [fatal('The token lacks "read:user", which it needs to know its own comments. Give it that.')] : []),
    ...(teams.length > 0 ? [{ problem, isFatal: false }] : []),
    ...(repository.private && (await lacksLogs(api)) ? [{ problem: NO_LOGS, isFatal: false }] : []),
  ];
}

export async function accessProblemsOf(api: ForgeApi, isBrief = false): Promise<AccessProblem[]> {
  const name = `${api.repo.owner}/${api.repo.repo}`;
  const noToken = await refusalOf(api.token());
  if (noToken) return [fatal(noToken.message)];
  const answer = await api.get('', Repository).catch(refusalIn);
  if (answer instanceof ForgeError) {
    const fix =
      answer.status === 401 ? 'It is wrong or has expired.' : 'Check the URL, and give the token access to it.';
    return [fatal(`The token cannot read ${name}. ${answer.message} ${fix}`)];
  }
  const { body: repository, headers } = answer;
  if (repository.archived) return [fatal(`${name} is archived. Unarchive it in its settings.`)];
  // For an App, these are all false.
  if (!api.access.app && repository.permissions?.push === false) {
    return [fatal(`The token's account may not push to ${name}. Give it write access.`)];
  }
  const scopes = headers['x-oauth-scopes'];
  return [
    ...(repository.has_pull_requests ? [] : [fatal(`${name} has turned pull requests off. Turn them on.`)]),
    ...(repository.has_issues
      ? []
      : [{ problem: `${name} has turned issues off, so none can start work.`, isFatal: false }]),
    ...(scopes === undefined && !isBrief ? await lacks(api, repository) : []),
    ...(scopes === undefined ? [] : scopeProblems(String(scopes), repository)),
    ...(api.kind === 'gitea' && !isBrief ? await giteaProblems(api, repository) : []),
  ];
}
