// GitHub Enterprise on loopback: git over smart HTTP, and the API with its tokens, ETags and rate limit.
import { createHash, randomUUID } from 'node:crypto';
import { mkdtempSync, realpathSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { removeFolder } from '@zombie/checkout';
import { gitRepos, type GitRequest } from './git-server';
import { answerRest, BOT, mayWrite, sees } from './github-api';
import { Apps } from './github-apps';
import { notFound, refusal, type Reply, type World } from './github-call';
import { isGranted, type Caller, type Grants } from './github-caller';
import { answerGraph } from './github-graphql';
import { answerFaults, operationAt, requestFaults, shapedAnswer } from './github-openapi';
import { HubRepo, userOf } from './github-repo';
import { describeRequest, listen, type ApiRequest, type Intercepted } from './site-http';

export const TOKEN = 'ghp_madeUpForTheseTests0123456789';
const API = '/api/v3';
const HOUR_MS = 3_600_000;

export type Hub = Awaited<ReturnType<typeof serveGitHub>>;

/** It runs until `close`, which throws if a request or an answer did not fit GitHub's description. */
export async function serveGitHub() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'zombie-github-')));
  const repos = gitRepos({ root, token: TOKEN, accepts: mayUseGit });
  const people = new Map<string, Caller>();
  const logs = new Map<string, string>();
  let resetAt = Date.now() + HOUR_MS;

  function callerOf(token: string | undefined): Caller | undefined {
    if (token === undefined) return { kind: 'anonymous', user: userOf('') };
    if (token === hub.token) return { kind: 'person', user: userOf(BOT), grants: hub.grants };
    return people.get(token) ?? hub.apps.callerOf(token);
  }

  function mayUseGit({ token, service, path }: GitRequest): boolean {
    const caller = token ? callerOf(token) : undefined;
    if (!caller || caller.kind === 'app' || token === hub.token || !sees(hub, caller, repoIn(path))) return false;
    if (service === 'fetch') return isGranted(caller, ['contents'], 'read');
    return mayWrite(hub, caller) && isGranted(caller, ['contents'], 'write');
  }

  const repoIn = (path: string) => path.replace(/^\/([^/]+\/[^/]+?)(\.git)?\/.*/, '$1');

  async function serveGit(request: IncomingMessage, response: ServerResponse) {
    await repos.serve(request, response);
    if (!request.url!.endsWith('/git-receive-pack')) return;
    const token = Buffer.from(request.headers.authorization?.slice(6) ?? '', 'base64')
      .toString()
      .split(':')[1];
    hub.byName.get(repoIn(request.url!))?.sync(callerOf(token)?.user ?? userOf(BOT));
  }

  /** A reading that has not changed is free. GraphQL has a limit of its own, which the stand-in lacks. */
  function metered(act: () => Reply, { method, headers }: IncomingMessage, isCounted: boolean): Reply {
    const { usage } = hub;
    if (Date.now() > resetAt) [resetAt, usage.used] = [Date.now() + HOUR_MS, 0];
    const isSpent = isCounted && usage.used >= usage.limit;
    let reply = isSpent ? refusal(403, 'API rate limit exceeded') : act();
    if (method === 'GET' && reply.status === 200) {
      const hash = createHash('sha256').update(JSON.stringify([headers.authorization, reply.body]));
      const etag = `"${hash.digest('hex')}"`;
      const isSame = headers['if-none-match']?.replace(/^W\//, '') === etag;
      reply = isSame
        ? { status: 304, headers: { etag } }
        : { ...reply, headers: { ...reply.headers, etag: `W/${etag}` } };
    }
    if (!isCounted) return reply;
    if (!isSpent && (reply.status !== 304 || !headers.authorization)) usage.used++;
    const { limit, used } = usage;
    const state = { limit, used, remaining: limit - used, reset: Math.ceil(resetAt / 1000), resource: 'core' };
    const told = Object.entries(state).map(([name, value]) => [`x-ratelimit-${name}`, String(value)]);
    return { ...reply, headers: { ...reply.headers, ...Object.fromEntries(told) } };
  }

  async function answer(request: IncomingMessage, report: (faults: string[]) => void): Promise<Reply | 'drop'> {
    const [url, sent] = [new URL(request.url!, origin), await text(request)];
    const seen = describeRequest(request, API, sent);
    const token = request.headers.authorization?.replace(/^(bearer|token) /i, '');
    const [caller, isCounted] = [callerOf(token), !people.has(token ?? '')];
    if (isCounted) hub.usage.requests = hub.requests.push(seen);

    const isGraph = seen.route === 'POST /api/graphql';
    const operation = url.pathname.startsWith(API) ? operationAt(seen.method, seen.path) : undefined;
    const faults = operation ? requestFaults(operation, seen.query, sent ? seen.body : undefined) : [];
    report(operation || isGraph ? faults : ['GitHub has no such operation']);
    if (!operation && !isGraph) return notFound;
    if (faults.length > 0) return refusal(422, `Invalid request: ${faults.join(', ')}`);
    if (!request.headers['user-agent']) return refusal(403, 'A User-Agent is needed.');
    if (!caller || (isGraph && ['anonymous', 'app'].includes(caller.kind))) return refusal(401, 'Bad credentials');

    const rest = (): Reply => {
      const reply = answerRest(hub, caller, operation!, url, seen.body);
      const body = shapedAnswer(operation!, reply.status, reply.body);
      report(answerFaults(operation!, reply.status, body));
      const isClassic = caller.kind === 'person' && !caller.grants;
      return { ...reply, body, headers: { ...reply.headers, ...(isClassic && { 'x-oauth-scopes': 'repo' }) } };
    };
    const visible = () => [...hub.byName.values()].filter(({ name }) => sees(hub, caller, name));
    const act = () =>
      isGraph ? answerGraph(hub, caller, visible(), seen.body as never) : metered(rest, request, isCounted);
    return (isCounted ? await hub.intercept?.(seen, act) : undefined) ?? act();
  }

  const server = await listen(async (request, response) => {
    if (repos.isGit(request)) return serveGit(request, response);
    const report = (faults: string[]) =>
      hub.faults.push(...faults.map((is) => `${request.method} ${request.url}: ${is}`));
    const reply = await answer(request, report).catch((error: unknown): Reply => {
      // A client that was killed leaves its request unfinished.
      if (request.complete) report([String(error)]);
      return { status: 500 };
    });
    if (reply === 'drop') return void response.destroy();
    response.writeHead(reply.status, { 'content-type': 'application/json; charset=utf-8', ...reply.headers });
    response.end(JSON.stringify(reply.body ?? (reply.status >= 400 ? { message: 'Server Error' } : undefined)));
  });
  const { origin } = server;

  // GitHub keeps logs with another company, which must never see a token.
  const storage = await listen(({ url = '', headers }, response) => {
    if (headers.authorization) hub.faults.push(`GET ${url}: a token was sent to where the logs are stored`);
    response.writeHead(logs.has(url) ? 200 : 404, { 'content-type': 'text/plain' }).end(logs.get(url));
  });

  const world: World = {
    ...{ byName: new Map(), apps: new Apps(), hasDrafts: true, isPublic: false, permissions: {}, remarks: {} },
    logUrl(log) {
      const path = `/logs?sig=${randomUUID()}`;
      logs.set(path, log);
      return storage.origin + path;
    },
  };
  const hub = Object.assign(world, {
    origin,
    apiUrl: origin + API,
    repos,
    /** The bot's token, as the API takes it. Git's is `repos.token`. */
    token: TOKEN,
    /** Set this to make the bot's token a fine-grained one. */
    grants: undefined as Grants | undefined,
    /** These two, and `intercept`, leave out the people of `addPerson`. */
    requests: [] as ApiRequest[],
    usage: { requests: 0, used: 0, limit: 5000 },
    /** Answers in GitHub's place and unchecked, unless it gives undefined. `act` does what was asked. */
    intercept: undefined as ((request: ApiRequest, act: () => Reply) => Intercepted | Promise<Intercepted>) | undefined,
    faults: [] as string[],

    /** Gives their token. */
    addPerson(login: string, level: World['permissions'][string]) {
      const token = `ghp_${randomUUID().replaceAll('-', '')}`;
      people.set(token, { kind: 'person', user: userOf(login) });
      hub.permissions[login] = level;
      return token;
    },
    /** A bare copy of `from`, with a name such as "acme/shop". */
    addRepo(name: string, from: string) {
      const repo = new HubRepo(name, repos.add(name, from), `${origin}/${name}`, `${origin}${API}/repos/${name}`);
      hub.byName.set(name.toLowerCase(), repo);
      return repo;
    },
    /** Throws for the faults since the last call. */
    check: () => {
      const faults = [...new Set(hub.faults.splice(0))];
      if (faults.length > 0) throw new Error(`Not as GitHub describes its API:\n${faults.join('\n')}`);
    },
    close: async () => {
      server.close();
      storage.close();
      await removeFolder(root);
      hub.check();
    },
  });
  return hub;
}
