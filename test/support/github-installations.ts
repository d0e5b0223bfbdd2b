// What an App asks of the GitHub stand-in with its JWT.
import { randomBytes } from 'node:crypto';
import { notFound, ok, page, refusal, type Call, type Routes } from './github-call';
import type { Grants } from './github-caller';
import { stamp, userOf } from './github-repo';

const appOf = ({ hub, user }: Call) => hub.apps.all.find(({ slug }) => user.login === `${slug}[bot]`)!;

function installationsOf(call: Call) {
  const { id: app_id, slug: app_slug, permissions, installations } = appOf(call);
  const shared = { app_id, app_slug, permissions, repository_selection: 'all', target_type: 'Organization' };
  return installations.map(({ id, owner }) => ({ ...shared, id, account: userOf(owner) }));
}

function addToken(call: Call) {
  const { hub, user, params, body } = call;
  const installation = installationsOf(call).find(({ id }) => id === Number(params.installation_id));
  if (!installation) return notFound;
  const { account, permissions: most } = installation;
  const permissions: Grants = body.permissions ?? most;
  if (Object.entries(permissions).some(([name, level]) => most[name] !== 'write' && most[name] !== level)) {
    return refusal(422, 'The permissions requested are not granted to this installation.');
  }
  const named = (body.repositories as string[] | undefined)?.map((name) => `${account.login}/${name}`);
  if (named?.some((name) => !hub.byName.has(name))) return refusal(422, 'A repository does not exist.');
  const [token, expiresAt] = [`ghs_${randomBytes(18).toString('hex')}`, Date.now() + hub.apps.tokenLifeMs];
  const repos = named ?? [`${account.login}/*`];
  hub.apps.tokens.set(token, { kind: 'installation', user, grants: permissions, repos, expiresAt });
  const repository_selection = named ? 'selected' : 'all';
  return ok({ token, expires_at: stamp(expiresAt), permissions, repository_selection }, 201);
}

/** These take an App's JWT and nothing else, and no others take one. */
export const appRoutes: Routes = {
  'GET /app': [[], (call) => ok({ ...appOf(call), name: appOf(call).slug })],
  'GET /app/installations': [[], (call) => page(call, installationsOf(call))],
  'POST /app/installations/{installation_id}/access_tokens': [[], addToken],
  'GET ~/installation': [
    [],
    (call) => {
      const installation = installationsOf(call).find(({ account }) => account.login === call.repo.owner);
      return installation ? ok(installation) : notFound;
    },
  ],
};
