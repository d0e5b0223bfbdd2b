// The GitHub stand-in's Apps: a signed JWT buys an installation's token, which expires.
import { generateKeyPairSync, randomBytes, verify, type KeyObject } from 'node:crypto';
import { notFound, ok, page, refusal, type Call, type Caller, type Grants, type Routes } from './github-call';
import { nextId, stamp, userOf } from './github-repo';

const GRANTS: Grants = {
  ...{ contents: 'write', issues: 'write', pull_requests: 'write' },
  ...{ metadata: 'read', statuses: 'read', checks: 'read', actions: 'read' },
};

interface App {
  id: number;
  slug: string;
  client_id: string;
  publicKey: KeyObject;
  permissions: Grants;
  installations: { id: number; owner: string }[];
}

const decoded = (part = '') => JSON.parse(Buffer.from(part, 'base64url').toString());

export class Apps {
  /** Of the tokens that are made from now on. */
  tokenLifeMs = 3_600_000;
  readonly tokens = new Map<string, Caller & { expiresAt: number }>();
  readonly all: App[] = [];

  /** Registers an App and installs it for each of `owners`. It writes as "SLUG[bot]". */
  add(slug = 'zed-app', { owners = ['acme'], permissions = GRANTS } = {}) {
    const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const id = 1000 + this.all.length;
    const installations = owners.map((owner) => ({ id: nextId('installation'), owner }));
    this.all.push({ id, slug, client_id: `Iv23li${id}`, publicKey, permissions, installations });
    const pem = privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();
    return { id, clientId: `Iv23li${id}`, login: `${slug}[bot]`, privateKey: pem, installations };
  }

  expireTokens() {
    for (const token of this.tokens.values()) token.expiresAt = 0;
  }

  callerOf(token: string): Caller | undefined {
    const known = this.tokens.get(token);
    if (known) return known.expiresAt > Date.now() ? known : undefined;
    const app = /^eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+$/.test(token) ? this.signerOf(token) : undefined;
    return app && { kind: 'app', user: userOf(`${app.slug}[bot]`) };
  }

  private signerOf(jwt: string) {
    const [header, claims, signature] = jwt.split('.');
    const [{ iss, iat, exp }, now] = [decoded(claims), Date.now() / 1000];
    const app = this.all.find(({ id, client_id }) => [String(id), client_id].includes(String(iss)));
    if (!app || decoded(header).alg !== 'RS256' || !(iat <= now && now < exp && exp <= now + 600)) return undefined;
    const signed = Buffer.from(`${header}.${claims}`);
    return verify('sha256', signed, app.publicKey, Buffer.from(signature!, 'base64url')) ? app : undefined;
  }
}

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
