import { z } from 'zod';
import { unless, type ForgeApi } from './client';
import { isSame, User } from './shapes';

// Gitea tells a person's permission only to the repo's admins, and says "none" of a team that has rights by unit.

export const WRITING = ['owner', 'admin', 'write'];

const Team = z
  .object({
    id: z.number(),
    name: z.string(),
    permission: z.string(),
    units_map: z.record(z.string(), z.string()).nullish(),
  })
  .transform(({ id, name, permission, units_map }) => ({
    id,
    name,
    isOwners: permission === 'owner',
    writes: WRITING.includes(units_map?.['repo.code'] ?? permission),
  }));
type Team = z.infer<typeof Team>;

/** The teams that write, if others do not. Otherwise only writers can be assigned, and there is no need to ask. */
async function teamsToAsk(api: ForgeApi): Promise<Team[] | undefined> {
  // A person's repo has no teams.
  const teams = (await api.ask('GET', '/teams', z.array(Team)).catch(unless(405))) ?? [];
  return teams.every(({ writes }) => writes) ? undefined : teams.filter(({ writes }) => writes);
}

/** Only its own members may look into a team, but any member of the organisation may ask who owns that. */
async function isIn(api: ForgeApi, { id, isOwners }: Team, login: string): Promise<boolean | undefined> {
  if (isOwners) {
    const Rights = z.object({ is_owner: z.boolean() });
    const path = '/users/{login}/orgs/{org}/permissions';
    return (await api.send('GET', path, Rights, { login, org: api.repo.owner }).catch(unless(403, 404)))?.body.is_owner;
  }
  if (await api.send('GET', '/teams/{id}/members/{login}', User, { id, login }).catch(unless(403, 404))) return true;
  return (await isVisible(api, id)) ? false : undefined;
}

const isVisible = async (api: ForgeApi, id: number): Promise<boolean> =>
  (await api.send('GET', '/teams/{id}/members', z.unknown(), { id }).catch(unless(403, 404))) !== undefined;

/** Undefined where Gitea does not let the token find out. */
export async function writesOnGitea(api: ForgeApi, login: string): Promise<boolean | undefined> {
  const assignees = await api.ask('GET', '/assignees', z.array(User));
  if (!assignees.some((each) => isSame(each.login, login))) return false;
  const teams = await teamsToAsk(api);
  if (!teams) return true;
  const answers: (boolean | undefined)[] = [];
  for (const team of teams) if (!answers.includes(true)) answers.push(await isIn(api, team, login));
  return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
}

/** The teams of whose members `writesOnGitea` cannot tell. `login` is the token's own. */
export async function hiddenTeams(api: ForgeApi, login: string | undefined): Promise<string[]> {
  const hidden: string[] = [];
  for (const team of (await teamsToAsk(api)) ?? []) {
    const isKnown = team.isOwners
      ? login && (await isIn(api, team, login)) !== undefined
      : await isVisible(api, team.id);
    if (!isKnown) hidden.push(team.name);
  }
  return hidden;
}
