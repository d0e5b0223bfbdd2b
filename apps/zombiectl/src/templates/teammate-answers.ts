import { FORGES, quoted, readLabel, readRepoAddress, siteOf, type ForgeName } from '@zombie/bundle';
import { BadInput, gitHostOf, type GitHubAccess } from '@zombie/contracts';

const refuse = (message: string): never => {
  throw new BadInput(message);
};

/** Commas or spaces part them. What is no repo is not quoted, since it may be the token. */
export function readRepos(typed: string): string[] {
  const fix = "Give a repo's URL, or owner/name for github.com, as in: --repo acme/shop";
  const repos = (typed.match(/[^\s,]+/g) ?? []).map(
    (each) => readRepoAddress(each) ?? refuse(`That is no repo. ${fix}`),
  );
  const [first = refuse(`There is no repo. ${fix}`)] = repos;
  const stray = repos.find((url) => siteOf(url) !== siteOf(first));
  if (stray) refuse(`${quoted(stray)} is not on ${siteOf(first)}. Give each site a zombie of its own.`);
  if (/(^|\.)(gitlab|bitbucket)\./.test(new URL(first).hostname)) {
    refuse(`A teammate works on GitHub, Gitea and Forgejo, and ${siteOf(first)} is none of them.`);
  }
  return [...new Set(repos)];
}

export function inferForge(repo: string, github: GitHubAccess): ForgeName | undefined {
  const { host } = new URL(repo);
  if (host === gitHostOf(github)) return 'github';
  return host === 'codeberg.org' ? 'forgejo' : FORGES.find((name) => host.split(/[.:-]/).includes(name));
}

export const readForge = (typed: string): ForgeName =>
  FORGES.find((name) => name === typed.toLowerCase()) ??
  refuse('The URL does not say which forge it is. Give github, gitea or forgejo, as in: --forge gitea');

export const checkLabel = (typed: string): string =>
  readLabel(typed) === undefined ? refuse("A label's name has 1 to 64 printable characters.") : typed.trim();

/** Empty for none. */
export function readToken(typed: string): string {
  const token = typed.trim();
  return /^[\w.~+/=-]*$/.test(token) ? token : refuse('That is not a token. Give the token alone, as one word.');
}
