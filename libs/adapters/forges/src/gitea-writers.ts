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
    writes: WRITING.includes(units_map?.['repo.code'] ?? permission),
  }));
type Team = z.infer<typeof Team>;

/** The teams that write, if others do not. Otherwise only writers can be assigned, and there is no need to ask. */
async function teamsToAsk(api: ForgeApi): Promise<Team[] | undefined> {
  // A person's repo has no teams.
  const teams = (await api.ask('GET', '/teams', z.array(Team)).catch(unless(405))) ?? [];
  return teams.every(({ writes }) => writes) ? undefined : teams.filter(({ writes }) => writes);
}

/** False where Gitea does not let the token find out. */
export async function writesOnGitea(api: ForgeApi, login: string): Promise<boolean> {
  const assignees = await api.ask('GET', '/assignees', z.array(User));
  if (!assignees.some((each) => isSame(each.login, login))) return false;
  const teams = await teamsToAsk(api);
  if (!teams) return true;
  for (const { id } of teams) {
    if (await api.send('GET', '/teams/{id}/members/{login}', User, { id, login }).catch(unless(403, 404))) return true;
  }
  return false;
}

/** The teams whose members `writesOnGitea` would take for strangers. */
export async function hiddenTeams(api: ForgeApi): Promise<string[]> {
  const hidden: string[] = [];
  for (const { id, name } of (await teamsToAsk(api)) ?? []) {
    if (!(await api.send('GET', '/teams/{id}/members', z.unknown(), { id }).catch(unless(403, 404)))) hidden.push(name);
  }
  return hidden;
}
