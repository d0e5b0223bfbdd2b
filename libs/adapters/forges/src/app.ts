import { createHash } from 'node:crypto';
import type { GitHubApp } from '@zombie/vault';
import { z } from 'zod';
import { ForgeApi, ForgeError, type Installation } from './client';
import { Recent } from './recent';
import type { Repo } from './repo';
import { Time } from './shapes';

/** A token lasts an hour. One that is handed to git must outlast a slow fetch and the push after it. */
const RENEW_BEFORE_MS = 20 * 60_000;

const Grant = z.object({
  token: z.string(),
  expires_at: Time,
  permissions: z.record(z.string(), z.string()).default({}),
});
type Grant = z.infer<typeof Grant>;

const grants = new Recent<Grant & { renewAt: number }>(5000);

/** Tokens are made for this repo alone, whatever else the App is installed on. */
export function installationOf(app: GitHubApp, apiUrl: string, repo: Repo): Installation {
  const id = createHash('sha256')
    .update(JSON.stringify([app, apiUrl, repo]))
    .digest('hex');
  const name = `${repo.owner}/${repo.repo}`;

  async function asApp<Result>(signal: AbortSignal, work: (api: ForgeApi) => Promise<Result>): Promise<Result> {
    const { createAppAuth } = await import('@octokit/auth-app');
    const { token } = await createAppAuth({ appId: app.id, privateKey: app.privateKey })({ type: 'app' });
    try {
      return await work(new ForgeApi({ apiUrl, token }, repo, signal));
    } catch (error) {
      if (!(error instanceof ForgeError) || error.retryMs !== undefined) throw error;
      const fix =
        error.status === 401
          ? "Check the credential's app_id and private_key, and this machine's clock."
          : `Install the App on ${name}${app.installationId ? ", and check the credential's installation_id" : ''}.`;
      // As a 404, it would pass for a deleted comment or an unknown person.
      const message = `The GitHub App ${app.id} gets no token for ${name}. ${error.message} ${fix}`;
      throw Object.assign(new ForgeError('github', '', 401), { message });
    }
  }

  async function mint(api: ForgeApi): Promise<Grant & { renewAt: number }> {
    const installation = app.installationId ?? (await api.ask('GET', '/installation', z.object({ id: z.number() }))).id;
    const path = '/app/installations/{installation}/access_tokens';
    const { body, headers } = await api.send('POST', path, Grant, { installation, repositories: [repo.repo] });
    // By GitHub's clock, which may not be ours.
    const lastsMs = body.expires_at.getTime() - (Date.parse(String(headers.date)) || Date.now());
    return { ...body, renewAt: Date.now() + lastsMs - Math.min(RENEW_BEFORE_MS, lastsMs / 2) };
  }

  return {
    id,
    async grant(signal) {
      const known = grants.get(id);
      if (known && Date.now() < known.renewAt) return known;
      const grant = await asApp(signal, mint);
      grants.set(id, grant);
      return grant;
    },
    login: (signal) =>
      asApp(signal, async (api) => `${(await api.send('GET', '/app', z.object({ slug: z.string() }))).body.slug}[bot]`),
    forget: () => grants.delete(id),
  };
}
