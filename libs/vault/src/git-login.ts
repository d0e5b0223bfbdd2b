import { BadInput, gitHostOf, type GitHubAccess, type GitLogin, type Profile } from '@zombie/contracts';
import type { Credential } from './vault';

const TOKEN_FIELDS = ['token', 'api_token', 'password'];

/** The profile's `repo.credential`, or else GITHUB_TOKEN if `origin` is GitHub's. BadInput if the named one is unfit. */
export function gitLoginFor(
  profile: Profile,
  origin: string,
  credentials: readonly Credential[],
  github: GitHubAccess,
): GitLogin | undefined {
  const name = profile.delivery?.credential;
  const isGitHub = [gitHostOf(github), new URL(github.apiUrl).host].includes(new URL(origin).host);
  if (!name) return isGitHub && github.token ? { origin, username: 'x-access-token', token: github.token } : undefined;
  const fields = credentials.find((each) => each.name === name)?.fields;
  const token = TOKEN_FIELDS.map((field) => fields?.[field]).find(Boolean);
  if (!token) throw new BadInput(`repo.credential names "${name}", which is not in the vault or has no "token" field.`);
  return { origin, username: fields?.username ?? 'x-access-token', token };
}
