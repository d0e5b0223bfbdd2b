// Takes a request of the GitHub stand-in to its route, if the caller may make it.
import { accountRoutes } from './github-accounts';
import { notFound, refusal, type Call, type World } from './github-call';
import { isGranted, notAccessible, type Caller } from './github-caller';
import { checkRoutes } from './github-checks';
import { appRoutes } from './github-installations';
import { issueRoutes } from './github-issues';
import type { Operation } from './github-openapi';
import { pullRoutes } from './github-pulls';
import { isPull } from './github-repo';

export const BOT = 'zed';

const routes = { ...accountRoutes, ...appRoutes, ...checkRoutes, ...issueRoutes, ...pullRoutes };

const levelOf = (hub: World, { kind, user }: Caller) =>
  hub.permissions[user.login] ?? (kind === 'installation' || user.login === BOT ? 'write' : 'none');

export const mayWrite = (hub: World, caller: Caller) => ['write', 'admin'].includes(levelOf(hub, caller));

export function sees(hub: World, caller: Caller, name: string) {
  if (caller.repos) return caller.repos.some((each) => [name, name.replace(/\/.*/, '/*')].includes(each));
  return hub.isPublic || caller.kind === 'app' || levelOf(hub, caller) !== 'none';
}

export function answerRest(hub: World, caller: Caller, { name, params }: Operation, url: URL, body: unknown) {
  const key = name.replace('/repos/{owner}/{repo}', '~');
  if (!routes[key]) throw new Error('GitHub has this operation, and the stand-in lacks it.');
  const [needs, answer] = routes[key];
  const level = key.startsWith('GET') ? 'read' : 'write';
  if (key in appRoutes && caller.kind !== 'app') return refusal(401, 'A JSON web token could not be decoded');
  if (!(key in appRoutes) && caller.kind === 'app') return refusal(401, 'Bad credentials');
  if (caller.kind === 'anonymous' && (level === 'write' || !params.repo))
    return refusal(401, 'Requires authentication');

  const repo = hub.byName.get(`${params.owner}/${params.repo}`.toLowerCase());
  if (params.repo && !(repo && sees(hub, caller, repo.name))) return notFound;
  if (!isGranted(caller, needs, level)) {
    const accepted = needs.map((need) => `${need}=${level}`).join('; ');
    return { ...refusal(403, notAccessible(caller)), headers: { 'x-accepted-github-permissions': accepted } };
  }
  const number = params.issue_number ?? params.pull_number;
  const item = repo?.items[Number(number)];
  if (number && !(item && (params.issue_number || isPull(item)))) return notFound;
  // Tests also change a repo on the disk.
  repo?.sync(caller.user);
  return answer({ ...caller, hub, url, params, body, repo, item, mayWrite: mayWrite(hub, caller) } as Call);
}
