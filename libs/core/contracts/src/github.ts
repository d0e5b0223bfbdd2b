import { z } from 'zod';

/** From GITHUB_API_URL and GITHUB_TOKEN. */
export interface GitHubAccess {
  apiUrl: string;
  token: string | undefined;
}

/** What git and GitHub's API are told, at one origin only. It is never stored. */
export const GitLogin = z.object({
  origin: z.string(),
  username: z.string(),
  token: z.string(),
  /** Its name in the vault. GITHUB_TOKEN has none. */
  credential: z.string().optional(),
});
export type GitLogin = z.infer<typeof GitLogin>;

/** Where a login for this repo would go. Remotes that are not HTTP take none. */
export const httpOrigin = (url: string): string | undefined =>
  /^https?:\/\//i.test(url) && URL.canParse(url) ? new URL(url).origin : undefined;

/** Its hosts, with the aliases that people give it in their SSH config, such as github.com-work. */
export const GITHUB_COM = /^(((www|ssh)\.)?github\.com([-_][\w-]+)?|github([-_][\w-]+)?)$/i;

/** The host of the repos that this API serves. */
export function gitHostOf({ apiUrl }: GitHubAccess): string {
  return new URL(apiUrl).host.replace(/^api\./, '');
}
