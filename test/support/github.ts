import { onTestFinished } from 'vitest';
import { serveGitHub, TOKEN } from './github-server';

export { TOKEN };
export type { Reply } from './github-call';
export type { Pull } from './github-repo';
export type { ApiRequest } from './site-http';

/** The GitHub stand-in until the test ends, with the repo acme/shop, a bare copy of `from`. */
export async function startGitHub(from: string) {
  const hub = await serveGitHub();
  onTestFinished(() => hub.close());
  const repo = hub.addRepo('acme/shop', from);
  const env = { GITHUB_API_URL: hub.apiUrl, GITHUB_TOKEN: TOKEN };
  const shop = Object.assign(hub, { repo, env, dir: repo.dir, url: `${repo.url}.git`, issues: repo.items });
  return Object.defineProperty(shop, 'pulls', { get: () => repo.pulls }) as typeof shop & Pick<typeof repo, 'pulls'>;
}
