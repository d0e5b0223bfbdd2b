// The GitHub stand-in's Apps: a signed JWT buys an installation's token, which expires.
import { generateKeyPairSync, verify, type KeyObject } from 'node:crypto';
import type { Caller, Grants } from './github-caller';
import { nextId, userOf } from './github-repo';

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
