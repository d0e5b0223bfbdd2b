// The GitHub stand-in's users, and what it tells of a repo itself.
import { notFound, ok, refusal, type Call, type Routes } from './github-call';
import { notAccessible } from './github-caller';
import { nextId, userOf } from './github-repo';
import { git } from './repo';

function repository({ repo, hub, kind, user, mayWrite }: Call) {
  // These are a person's rights, whatever the token's are. An App has none.
  const [isPerson, admin] = [kind === 'person', hub.permissions[user.login] === 'admin'];
  const permissions = kind === 'anonymous' ? undefined : { admin, push: isPerson && mayWrite, pull: isPerson };
  return ok({ ...repo.view(), default_branch: repo.defaultBranch(), private: !hub.isPublic, permissions });
}

function permission({ hub, params: { username = '' }, mayWrite }: Call) {
  if (!mayWrite) return refusal(403, 'Must have push access to view collaborator permission.');
  const own = hub.permissions[username];
  const level = own === 'none' && hub.isPublic ? 'read' : own;
  return level ? ok({ permission: level, role_name: level, user: userOf(username) }) : notFound;
}

function branch({ repo, params }: Call) {
  const sha = repo.branches().get(params.branch!);
  return sha ? ok({ name: params.branch, commit: { sha } }) : refusal(404, 'Branch not found');
}

function reference({ repo, params }: Call) {
  const sha = repo.commitAt(`refs/${params.ref}`);
  return sha ? ok({ ref: `refs/${params.ref}`, object: { type: 'commit', sha } }) : notFound;
}

function addReference({ repo, mayWrite, body: { ref, sha } }: Call) {
  if (!mayWrite) return notFound;
  if (!repo.commitAt(sha)) return refusal(422, 'Object does not exist');
  if (repo.commitAt(ref)) return refusal(422, 'Reference already exists');
  git(repo.dir, 'update-ref', ref, sha);
  return ok({ ref, object: { type: 'commit', sha } }, 201);
}

function addHook({ repo, hub, user, body: { config, events = ['push'] } }: Call) {
  if (hub.permissions[user.login] !== 'admin') return notFound;
  repo.hooks.push({ ...config, events });
  repo.sync(user);
  const id = nextId('hook');
  repo.announce('ping', user, () => ({ hook_id: id }));
  return ok({ id, name: 'web', active: true, events, config: { url: config.url } }, 201);
}

export const accountRoutes: Routes = {
  'GET /user': [[], (call) => (call.kind === 'person' ? ok(call.user) : refusal(403, notAccessible(call)))],
  'GET ~': [[], repository],
  'GET ~/collaborators/{username}/permission': [[], permission],
  'GET ~/branches/{branch}': [['contents'], branch],
  'GET ~/git/ref/{ref}': [['contents'], reference],
  'POST ~/git/refs': [['contents'], addReference],
  'POST ~/hooks': [['repository_hooks'], addHook],
};
