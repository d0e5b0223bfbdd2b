import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { gitRepos } from './git-server';
import { git } from './repo';

export const TOKEN = 'ghp_madeUpForTheseTests0123456789';
const REPO = 'acme/shop';
const DUPLICATE = 'A pull request already exists';

export interface Reply {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

export interface ApiRequest {
  /** Such as "POST /pulls", without the repo. */
  route: string;
  query: URLSearchParams;
  body: { title?: string; body?: string; head?: string; base?: string; draft?: boolean; variables?: { id: string } };
}

export interface Pull {
  number: number;
  node_id: string;
  html_url: string;
  state: 'open' | 'closed';
  merged_at: string | null;
  draft: boolean;
  title: string;
  body: string;
  head: { ref: string; sha: string };
  base: { ref: string };
  comments: { body: string }[];
}

const ok = (body: unknown, status = 200): Reply => ({ status, body });
const notFound: Reply = { status: 404, body: { message: 'Not Found' } };
const invalid = (error: object): Reply => ({
  status: 422,
  body: { message: 'Validation Failed', errors: [{ resource: 'PullRequest', code: 'custom', ...error }] },
});
const tooLong = invalid({ message: 'body is too long (maximum is 65536 characters)' });

function page(items: unknown[], query: URLSearchParams) {
  const [size, number] = [Math.min(100, Number(query.get('per_page') ?? 30)), Number(query.get('page') ?? 1)];
  return ok(items.slice(size * (number - 1), size * number));
}

/** GitHub Enterprise on loopback: the repo acme/shop, a bare copy of `from`, over smart HTTP, and its API. */
export async function startGitHub(from: string) {
  const repos = gitRepos({ token: TOKEN });
  const dir = repos.add(REPO, from);
  const headOf = (branch = '') =>
    git(dir, 'for-each-ref', '--format=%(refname) %(objectname)')
      .split('\n')
      .find((line) => line.startsWith(`refs/heads/${branch} `))
      ?.split(' ')[1];

  function create({ title, body = '', head = '', base = '', draft = false }: ApiRequest['body']): Reply {
    const ref = head.replace(/^acme:/, '');
    const sha = headOf(ref);
    if (!title || title.length > 256) return invalid({ field: 'title', code: 'invalid' });
    if (!headOf(base)) return invalid({ field: 'base', code: 'invalid' });
    if (!sha) return invalid({ field: 'head', code: 'invalid' });
    if (body.length > 65_536) return tooLong;
    if (draft && !hub.hasDrafts)
      return invalid({ message: 'Draft pull requests are not supported in this repository.' });
    if (git(dir, 'rev-list', `${headOf(base)}..${sha}`) === '') {
      return invalid({ message: `No commits between ${base} and ${ref}` });
    }
    // Only an open one with the same base stands in the way.
    if (hub.pulls.some((pull) => pull.state === 'open' && pull.head.ref === ref && pull.base.ref === base)) {
      return invalid({ message: `${DUPLICATE} for acme:${ref}.` });
    }
    const number = hub.pulls.length + 1;
    const ids = { number, node_id: `PR_${number}`, html_url: `${origin}/${REPO}/pull/${number}` };
    const ends = { head: { ref, sha }, base: { ref: base } };
    hub.pulls.push({ ...ids, ...ends, state: 'open', merged_at: null, draft, title, body, comments: [] });
    return ok(hub.pulls.at(-1), 201);
  }

  function list(query: URLSearchParams) {
    const [head, state] = [query.get('head'), query.get('state') ?? 'open'];
    // A head without its owner filters nothing.
    const fits = (pull: Pull) =>
      (!head?.includes(':') || head === `acme:${pull.head.ref}`) && [pull.state, 'all'].includes(state);
    return page(hub.pulls.filter(fits).reverse(), query);
  }

  function toDraft(id: string | undefined) {
    const pull = hub.pulls.find(({ node_id }) => node_id === id);
    if (!pull || !hub.hasDrafts) return ok({ data: null, errors: [{ message: 'It cannot become a draft.' }] });
    pull.draft = true;
    return ok({ data: { convertPullRequestToDraft: { clientMutationId: null } } });
  }

  function toReady(id: string | undefined) {
    hub.pulls.find(({ node_id }) => node_id === id)!.draft = false;
    return ok({ data: { markPullRequestReadyForReview: { clientMutationId: null } } });
  }

  function act({ route, query, body }: ApiRequest): Reply {
    for (const pull of hub.pulls) if (pull.state === 'open') pull.head.sha = headOf(pull.head.ref) ?? pull.head.sha;
    const [number, review] = route.match(/\d+/g) ?? [];
    const pull = hub.pulls[Number(number) - 1];
    const login = /^GET \/collaborators\/(.+)\/permission$/.exec(route)?.[1];
    if (login) return hub.permissions[login] ? ok({ permission: hub.permissions[login] }) : notFound;
    const issue = hub.issues[Number(number)];
    if (issue && route === `GET /issues/${number}`) return ok({ ...issue, comments: issue.comments.length });
    if (issue && route === `GET /issues/${number}/comments`) return page(issue.comments, query);
    if (number && !pull) return notFound;
    switch (route.replace(/\d+/g, 'N')) {
      case 'GET ':
        return ok({ full_name: REPO, default_branch: git(dir, 'symbolic-ref', '--short', 'HEAD') });
      case 'GET /pulls':
        return list(query);
      case 'POST /pulls':
        return create(body);
      case 'PATCH /pulls/N':
        return ok(Object.assign(pull!, body));
      case 'GET /issues/N/comments':
        return page(pull!.comments, query);
      case 'POST /issues/N/comments':
        if (body.body!.length > 65_536) return tooLong;
        return ok({ id: pull!.comments.push({ body: body.body! }), body: body.body }, 201);
      case 'GET /pulls/N/reviews/N/comments':
        return page(hub.remarks[review!] ?? [], query);
      case 'POST /api/graphql':
        return (JSON.stringify(body).includes('markPullRequestReadyForReview') ? toReady : toDraft)(body.variables?.id);
      default:
        return notFound;
    }
  }

  async function answer(request: IncomingMessage): Promise<Reply | 'drop'> {
    const { pathname, searchParams: query } = new URL(request.url!, origin);
    const route = `${request.method} ${pathname.replace(`/api/v3/repos/${REPO}`, '')}`;
    const seen: ApiRequest = { route, query, body: JSON.parse((await text(request)) || '{}') };
    hub.requests.push(seen);
    if (!request.headers['user-agent']) return { status: 403, body: { message: 'A User-Agent is needed.' } };
    if (!request.headers.authorization && /^GET \/issues\//.test(route)) return hub.isPublic ? act(seen) : notFound;
    if (request.headers.authorization?.replace(/^(Bearer|token) /, '') !== hub.token) {
      return { status: 401, body: { message: 'Bad credentials' } };
    }
    return (await hub.intercept?.(seen, () => act(seen))) ?? act(seen);
  }

  const server = createServer((request, response) => {
    if (repos.isGit(request)) return void repos.serve(request, response);
    void answer(request).then((reply) => {
      if (reply === 'drop') return void response.destroy();
      response.writeHead(reply.status, { 'content-type': 'application/json; charset=utf-8', ...reply.headers });
      response.end(JSON.stringify(reply.body ?? { message: 'Server Error' }));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  type Intercepted = Reply | 'drop' | undefined;
  const hub = {
    dir,
    repos,
    url: `${origin}/${REPO}.git`,
    env: { GITHUB_API_URL: `${origin}/api/v3`, GITHUB_TOKEN: TOKEN },
    /** What the API takes. Git's is `repos.token`. */
    token: TOKEN,
    hasDrafts: true,
    isPublic: false,
    pulls: [] as Pull[],
    /** By number. */
    issues: {} as Record<number, { comments: object[] } & Record<string, unknown>>,
    requests: [] as ApiRequest[],
    permissions: {} as Record<string, 'admin' | 'write' | 'read' | 'none'>,
    /** Inline comments, by the id of their review. */
    remarks: {} as Record<string, object[]>,
    /** Answers in GitHub's place, unless it gives undefined. `act` does what was asked. */
    intercept: undefined as ((request: ApiRequest, act: () => Reply) => Intercepted | Promise<Intercepted>) | undefined,
  };
  return hub;
}
