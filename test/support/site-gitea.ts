// Gitea as a site: its people and repos, behind a proxy that shows the bot's requests to a test.
import { mkdirSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { ADMIN, PASSWORD, startGitea } from './gitea';
import { registerRunner } from './gitea-runner';
import { git } from './repo';
import { client, LOGINS, OWNER, type Backend, type Watch } from './site-backend';
import { describeRequest, listen } from './site-http';

const API = '/api/v1';
/** What a bot's owner would tick. Even so, Gitea tells only a repo's administrators what others may do. */
const BOT_SCOPES = ['write:issue', 'write:repository', 'read:user'];
const PASSED_ON = /^(?!connection$|keep-alive$|transfer-encoding$|content-length$|accept-encoding$)/;

const passedOn = (headers: IncomingMessage['headers']) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => PASSED_ON.test(name))) as Record<string, string>;

export async function giteaBackend(watch: Watch): Promise<Backend> {
  const tokens: Record<string, string> = {};
  const runners = new Map<string, ReturnType<typeof registerRunner>>();
  const faults: unknown[] = [];

  async function answer(request: IncomingMessage) {
    const { method, url = '', headers } = request;
    const sent = await buffer(request);
    const act = async () => {
      const reply = await gitea.send({ method, path: url, headers: passedOn(headers) }, sent);
      return { ...reply, headers: passedOn(reply.headers) };
    };
    const isPerson = LOGINS.some((login) => login !== 'zed' && headers.authorization === `token ${tokens[login]}`);
    if (!url.startsWith(API) || isPerson || headers.authorization?.startsWith('Basic ')) return act();
    return watch(describeRequest(request, API, sent.toString()), async () => {
      const reply = await act();
      const isJson = reply.body.length > 0 && reply.headers['content-type']?.includes('json');
      return isJson ? { ...reply, body: JSON.parse(reply.body.toString()) } : reply;
    });
  }

  const proxy = await listen(async (request, response) => {
    const reply = await answer(request).catch((error: unknown) => {
      // A client that was killed leaves its request unfinished.
      if (request.complete) faults.push(error);
      return 'drop' as const;
    });
    if (reply === 'drop') return void response.destroy();
    response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
    response.end(Buffer.isBuffer(reply.body) ? reply.body : JSON.stringify(reply.body));
  });
  const apiUrl = proxy.origin + API;
  const gitea = await startGitea(proxy.origin).catch((error: unknown) => {
    proxy.close();
    throw error;
  });
  const dirOf = (name: string) => join(gitea.dir, 'repos', `${name.toLowerCase()}.git`);

  function check(found = faults.splice(0)) {
    if (found.length > 0) throw new AggregateError(found, `The proxy to Gitea failed: ${found.join(', ')}`);
  }

  async function close() {
    // What is under way fails from here on.
    const found = faults.splice(0);
    proxy.close();
    await gitea.close();
    check(found);
  }

  const as = (login: string) => client(apiUrl, { authorization: `Basic ${btoa(`${login}:${PASSWORD}`)}` });
  const admin = as(ADMIN);

  try {
    for (const username of LOGINS) {
      const account = { username, password: PASSWORD, email: `${username}@example.invalid` };
      if (username !== ADMIN) await admin('POST', '/admin/users', { ...account, must_change_password: false });
      const scopes = username === 'zed' ? BOT_SCOPES : ['all'];
      tokens[username] = (await as(username)('POST', `/users/${username}/tokens`, { name: 'tests', scopes })).sha1;
    }
    await admin('POST', '/orgs', { username: OWNER });
    // Ben has his access through a team, and the others as collaborators.
    const units_map = { 'repo.code': 'write', 'repo.issues': 'write', 'repo.pulls': 'write', 'repo.actions': 'write' };
    const writers = { name: 'writers', permission: 'write', includes_all_repositories: true, units_map };
    await admin('PUT', `/teams/${(await admin('POST', `/orgs/${OWNER}/teams`, writers)).id}/members/ben`);
  } catch (error) {
    await close();
    throw error;
  }

  return {
    ...{ origin: proxy.origin, apiUrl, env: {}, tokens, close, check },
    // To adopt a folder is quicker than a push, for which Gitea's hooks start its program three times.
    async addRepo(name, from) {
      const dir = dirOf(name);
      mkdirSync(dir, { recursive: true });
      git(dir, 'clone', '--quiet', '--bare', from, '.');
      const default_branch = git(dir, 'symbolic-ref', '--short', 'HEAD');
      await admin('POST', `/admin/unadopted/${name}`);
      await admin('PATCH', `/repos/${name}`, { private: false, default_branch });
      for (const [login, permission] of Object.entries({ ana: 'write', zed: 'write', rita: 'read' })) {
        await admin('PUT', `/repos/${name}/collaborators/${login}`, { permission });
      }
      return dir;
    },
    async endJob(name, commit, job, state, log) {
      if (!git(dirOf(name), 'ls-tree', commit, '.gitea/workflows')) {
        const description = log.trim().split('\n').at(-1);
        return admin('POST', `/repos/${name}/statuses/${commit}`, { context: job, state, description });
      }
      const register = async () =>
        registerRunner(proxy.origin, (await admin('POST', `/repos/${name}/actions/runners/registration-token`)).token);
      if (!runners.has(name)) runners.set(name, register());
      return (await runners.get(name)!)(commit, job, state, log);
    },
  };
}
