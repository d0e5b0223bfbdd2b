import { BadInput, gitHostOf, type GitHubAccess, type GitLogin, type Profile } from '@zombie/contracts';
import { gitHubOrigins, gitLoginFor, type Credential } from '@zombie/vault';
import { installationOf } from './app';
import { ForgeApi, ForgeError } from './client';
import type { Forge } from './forge';
import { GiteaForge } from './gitea';
import { GitHubForge } from './github';
import { NO_TOKEN, siteOf } from './repo';

/** All that decides which forge is asked, and with which token. */
export interface ForgeKeys {
  profile: Profile;
  credentials: readonly Credential[];
  github: GitHubAccess;
}

/** Undefined if the remote is on no forge that is known. Throws a BadInput if there is no fit token. */
export function apiAt(url: string, keys: ForgeKeys, signal: AbortSignal): ForgeApi | undefined {
  const { profile, credentials, github } = keys;
  const site = siteOf(url, profile.delivery?.forge, github);
  if (!site) return undefined;
  const { kind, apiUrl, repo } = site;
  const login = gitLoginFor(profile, new URL(apiUrl).origin, credentials, github);
  if (kind === 'gitea' && !(login?.credential && login.token)) {
    throw new BadInput(
      `There is no token for ${apiUrl}. Add one, as {"token": "..."}, and name it in the profile's repo.credential: ` +
        `zombiectl credential add gitea --host ${new URL(apiUrl).origin.replace('https://', '')} --data=@-`,
    );
  }
  if (!login) throw new BadInput(NO_TOKEN);
  const app = login.app && installationOf(login.app, apiUrl, repo);
  return new ForgeApi({ kind, apiUrl, token: login.token, app }, repo, signal);
}

/** As `apiAt`. It makes no request. */
export function forgeAt(url: string, keys: ForgeKeys, signal: AbortSignal): Forge | undefined {
  const api = apiAt(url, keys, signal);
  return api && (api.kind === 'github' ? new GitHubForge(api) : new GiteaForge(api));
}

/** What git logs in with at an HTTP remote. Throws a BadInput if the credential is unfit, and a ForgeError that may pass. */
export async function gitLoginAt(url: string, keys: ForgeKeys, signal: AbortSignal): Promise<GitLogin | undefined> {
  const { profile, credentials, github } = keys;
  const found = gitLoginFor(profile, url, credentials, github);
  if (!found?.app) return found;
  const { origin, username, credential } = found;
  const api = gitHubOrigins(github).includes(origin) ? apiAt(url, keys, signal) : undefined;
  const token = await api?.token().catch((error: unknown) => {
    throw error instanceof ForgeError && error.retryMs === undefined ? new BadInput(error.message) : error;
  });
  if (token) return { origin, username, token, credential };
  throw new BadInput(
    `repo.credential names "${credential}", a GitHub App of ${gitHostOf(github)}, and the repo is at ${origin}. ` +
      'Name a token for that site, or set GITHUB_API_URL for GitHub Enterprise.',
  );
}
