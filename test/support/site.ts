// One driver for a real Gitea and the GitHub stand-in, so that one suite runs on both.
import { afterAll, afterEach, beforeAll } from 'vitest';
import type { Reply } from './github-call';
import { serveGitHub } from './github-server';
import { LOGINS, OWNER, type Backend, type Watch } from './site-backend';
import { giteaBackend } from './site-gitea';
import type { ApiRequest, Intercepted } from './site-http';
import { siteRepo } from './site-repo';

/** With these files in a repo, each push starts a real job "test" on Gitea, which waits for `failJob` or `passJob`. */
export const WORKFLOW = {
  '.gitea/workflows/ci.yml': 'on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps: [{ run: make test }]\n',
};

export const SITES = ['gitea', 'github'] as const;
export type SiteKind = (typeof SITES)[number];
export type Site = Awaited<ReturnType<typeof startSite>>;
export type SiteRepo = ReturnType<typeof siteRepo>;

async function gitHubBackend(watch: Watch): Promise<Backend> {
  const hub = await serveGitHub();
  const levels = { boss: 'admin', zed: 'write', ana: 'write', ben: 'write', rita: 'read', sam: 'none' } as const;
  const tokens = Object.fromEntries(LOGINS.map((login) => [login, hub.addPerson(login, levels[login])]));
  hub.isPublic = true;
  hub.intercept = (request, act) => watch(request, () => Promise.resolve(act()));
  return {
    ...{ hub, origin: hub.origin, apiUrl: hub.apiUrl, check: hub.check, close: hub.close },
    env: { GITHUB_API_URL: hub.apiUrl },
    tokens: { ...tokens, zed: hub.token },
    addRepo: (name, from) => hub.addRepo(name, from).dir,
    endJob: (repo, ...job) => hub.byName.get(repo.toLowerCase())!.addJob(...job),
  };
}

/** A forge with the people of `LOGINS`. It needs no test around it, and runs until `close`. */
export async function startSite(kind: SiteKind) {
  let made = 0;
  const backend = await (kind === 'gitea' ? giteaBackend : gitHubBackend)(async (request, act) => {
    site.requests.push(request);
    let done: Promise<Reply> | undefined;
    const actOnce = () => (done ??= act());
    return (await site.intercept?.(request, actOnce)) ?? actOnce();
  });
  const { origin, apiUrl, env, tokens, hub } = backend;
  const site = {
    ...{ kind, origin, apiUrl, tokens },
    /** What the runtime's process needs. */
    env,
    /** Of the bot, zed, for the API and for git. */
    token: tokens.zed!,
    /** The stand-in itself, on GitHub: `apps`, `grants`, `usage`. */
    hub,
    /** The bot's API requests. */
    requests: [] as ApiRequest[],
    /**
     * Sees each API request of the bot before it takes effect, which it does at `act()`, once. The answer is held until
     * this resolves: to undefined for the site's own, to "drop" for none, or to another.
     */
    intercept: undefined as
      ((request: ApiRequest, act: () => Promise<Reply>) => Intercepted | Promise<Intercepted>) | undefined,
    /** A copy of the repo `from`, as acme/NAME: shop, shop-2 and so on by default. */
    async addRepo(from: string, name = ++made === 1 ? 'shop' : `shop-${made}`) {
      const fullName = `${OWNER}/${name}`;
      return siteRepo(kind, backend, fullName, await backend.addRepo(fullName, from));
    },
    /** Throws if a request or an answer has not fitted GitHub's description. So does `close`. */
    check: () => backend.check(),
    close: () => backend.close(),
  };
  return site;
}

/** One site for the tests of a file or a `describe`, each of which is checked and starts with no `intercept`. */
export function sharedSite(kind: SiteKind) {
  let site: Site | undefined;
  beforeAll(async () => void (site = await startSite(kind)));
  afterEach(() => {
    if (site) Object.assign(site, { intercept: undefined, requests: [] }).check();
  });
  afterAll(() => site?.close());
  return () => site!;
}
