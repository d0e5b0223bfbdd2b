import { BadInput, type GitHubAccess, type Profile } from '@zombie/contracts';
import { gitLoginFor, type Credential } from '@zombie/vault';
import { ForgeApi } from './client';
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
  if (kind === 'gitea' && !login?.credential) {
    throw new BadInput(
      `There is no token for ${apiUrl}. Add one, as {"token": "..."}, and name it in the profile's repo.credential: ` +
        `zombiectl credential add gitea --host ${new URL(apiUrl).origin.replace('https://', '')} --data=@-`,
    );
  }
  if (!login) throw new BadInput(NO_TOKEN);
  return new ForgeApi({ kind, apiUrl, token: login.token }, repo, signal);
}

/** As `apiAt`. It makes no request. */
export function forgeAt(url: string, keys: ForgeKeys, signal: AbortSignal): Forge | undefined {
  const api = apiAt(url, keys, signal);
  return api && (api.kind === 'github' ? new GitHubForge(api) : new GiteaForge(api));
}
