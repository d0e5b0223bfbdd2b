import { BadInput, GITHUB_COM } from '@zombie/contracts';
import { quoted } from './problems';

const SHORT = /^[\w-]+\/[\w.-]+\/?$/;
const SCP_STYLE = /^(?:[^/:@]+@)?([^/:@]+):(?!\/\/|\d+\/[^/]+\/[^/])\/?(.+)$/;
const PAGE = /^(issues|pulls?|tree|blob|src|actions|settings)$/;

function withScheme(typed: string): string {
  if (SHORT.test(typed)) return `https://github.com/${typed}`;
  // SSH's port says nothing of the site's.
  const [, host, path] = /^(?:git\+)?(?:ssh|git):\/\/(?:[^/@]+@)?([^/:]+)(?::\d+)?\/(.+)$/i.exec(typed) ?? [];
  if (host) return `https://${host}/${path}`;
  if (typed.includes('://') || /^[./~]/.test(typed)) return typed;
  return `https://${typed.replace(SCP_STYLE, '$1/$2')}`;
}

/** A repo's page, from any address that people use for it. Undefined if it is none. */
export function readRepoAddress(typed: string): string | undefined {
  const address = withScheme(typed.trim());
  if (typed.length > 500 || !/^https?:\/\/\S+$/i.test(address) || !URL.canParse(address)) return undefined;
  const url = new URL(address);
  if (url.username || url.password) {
    throw new BadInput('this URL has a login in it. Leave that out, and name the token in repo.credential.');
  }
  const path = url.pathname.replace(/(\.git)?\/*$/i, '');
  const parts = path.split('/').slice(1);
  const isGitHubCom = GITHUB_COM.test(url.host);
  if (parts.length < 2 || !parts.every((part) => /^[\w.-]+$/.test(part))) return undefined;
  const site = isGitHubCom ? 'https://github.com' : url.origin;
  // Another forge may be served from a folder.
  const end = parts.findIndex((part, index) => index >= 2 && (isGitHubCom || PAGE.test(part)));
  if (end < 0) return `${site}${path}`;
  const repo = [site, ...parts.slice(0, end)].join('/');
  throw new BadInput(`${quoted(typed)} is a page within a repo. Write ${quoted(repo)}.`);
}

/** The forge's own URL, given what `readRepoAddress` gave. */
export const siteOf = (repo: string): string => repo.split('/').slice(0, -2).join('/');
