import { GITHUB_COM, gitHostOf, httpOrigin, type ForgeKind, type GitHubAccess } from '@zombie/contracts';

export type Repo = { owner: string; repo: string };

export const NO_TOKEN =
  "There is no token for GitHub's API. Set GITHUB_TOKEN where the runtime runs, or name a credential of the vault " +
  "in the profile's repo.credential.";

const OTHER_HOST = /gitlab|bitbucket|codeberg|gitea|forgejo|dev\.azure\.com$|sr\.ht$/;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const SCP_STYLE = /^(?:[^/:@]+@)?([^/:]+):(?!\/\/)(.*)$/;

function partsOf(url: string): { host: string; path: string } {
  const [, host, path = ''] = SCP_STYLE.exec(url) ?? [];
  if (host) return { host: host.toLowerCase(), path };
  if (!URL.canParse(url)) return { host: '', path: url };
  const { hostname, pathname } = new URL(url);
  return { host: hostname.toLowerCase(), path: pathname };
}

function isServed(url: string, host: string, github: GitHubAccess): boolean {
  const own = gitHostOf(github).replace(/:\d+$/, '');
  if (host === own || GITHUB_COM.test(host)) return true;
  if (own === 'github.com' || OTHER_HOST.test(host)) return false;
  // Whoever names an API means it, whatever folder or SSH alias git uses. But another site's token must stay there.
  return !/^https?:/i.test(url) || LOOPBACK.test(own);
}

/** `above` is what comes before the owner, where a site is served under a path. */
function repoIn(path: string): { above: string; repo: Repo } | undefined {
  const [, above = '', owner, repo] = /^(.*\/)?(\w[\w.-]*)\/([\w.-]+)$/.exec(path.replace(/(\/?\.git)?\/*$/, '')) ?? [];
  return owner && repo && /\w/.test(repo) ? { above, repo: { owner, repo } } : undefined;
}

/** The repo that a git remote is, if this API serves it. */
export function repoAt(url: string, github: GitHubAccess): Repo | undefined {
  const { host, path } = partsOf(url);
  return isServed(url, host, github) ? repoIn(path)?.repo : undefined;
}

/** The API that serves a git remote. For Gitea over SSH, that is taken to be at the same host's root. */
export function siteOf(
  url: string,
  kind: ForgeKind | undefined,
  github: GitHubAccess,
): { kind: ForgeKind; apiUrl: string; repo: Repo } | undefined {
  const { host, path } = partsOf(url);
  const found = repoIn(path);
  if (!found) return undefined;
  const { above, repo } = found;
  if (kind !== 'gitea')
    return isServed(url, host, github) ? { kind: 'github', apiUrl: github.apiUrl, repo } : undefined;
  const origin = httpOrigin(url);
  const root = origin ? origin + above : `https://${host}/`;
  return host && URL.canParse(root) ? { kind, apiUrl: `${root}api/v1`, repo } : undefined;
}

/** Who is asked about a page. An Enterprise server knows nothing of github.com's, and its token must stay with it. */
export function accessTo(url: string, github: GitHubAccess): GitHubAccess {
  const own = gitHostOf(github).replace(/:\d+$/, '');
  const isElsewhere = GITHUB_COM.test(partsOf(url).host) && own !== 'github.com' && !LOOPBACK.test(own);
  return isElsewhere ? { apiUrl: 'https://api.github.com', token: undefined } : github;
}
