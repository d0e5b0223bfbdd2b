import { z } from 'zod';

/** From GITHUB_API_URL and GITHUB_TOKEN. */
export interface GitHubAccess {
  apiUrl: string;
  token: string | undefined;
}

/** What git and GitHub's API are told, at one origin only. It is never stored. */
export const GitLogin = z.object({ origin: z.string(), username: z.string(), token: z.string() });
export type GitLogin = z.infer<typeof GitLogin>;

/** The host of the repos that this API serves. */
export function gitHostOf({ apiUrl }: GitHubAccess): string {
  return new URL(apiUrl).host.replace(/^api\./, '');
}
