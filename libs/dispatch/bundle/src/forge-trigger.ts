import { BadInput, type ForgeKind, type ForgeTrigger } from '@zombie/contracts';
import { z } from 'zod';
import { credentialName } from './credential-name';
import { list, optional, sameHint, scalar, section, straightQuotes, whole, type Complain } from './fields';
import { attempt, quoted } from './problems';
import { readRepoAddress, siteOf } from './repo-address';
import { A_DURATION, parseDuration } from './units';

export const FORGES = ['github', 'gitea', 'forgejo'] as const;
export type ForgeName = (typeof FORGES)[number];
export const kindOf = (forge: ForgeName): ForgeKind => (forge === 'github' ? 'github' : 'gitea');

/** Each of these could be a stranger's account. */
export const A_CROWD =
  /^(all|any|anybody|every(one|body)|public|true|false|none|nobody|writers|members|collaborators)$/i;

const login = scalar('a user name on the forge', (typed) => {
  const name = typed.trim().toLowerCase().replace(/^@/, '');
  if (name === 'anyone' || A_CROWD.test(name)) {
    throw new BadInput(`${quoted(typed)} is not taken here, since a stranger could give orders. List user names.`);
  }
  return /^\w[\w.-]*(\[bot\])?$/.test(name) ? name : undefined;
});

export const readLabel = (typed: string): string | undefined =>
  /^[^\p{C}]{1,64}$/u.exec(straightQuotes(typed.trim()))?.[0].toLowerCase();

export const mention = scalar(
  'one name, such as helper',
  (typed) => /^(?:<?@|\/)?(\w[\w.-]{0,63})(?:\[bot\]|>)?$/i.exec(typed.trim())?.[1],
);

/** No other duration has milliseconds, since `timeout: 5ms` is a slip. */
const MS = /^\d{1,6} ?ms$/i;
const interval = scalar(
  'a duration, such as 30s',
  (typed) => (MS.test(typed) ? parseInt(typed) : parseDuration(typed)),
  {
    ...A_DURATION,
    pattern: new RegExp(`${MS.source}|${A_DURATION.pattern?.source}`, 'i'),
  },
);

const A_REPO = "a repo's URL, or owner/name for github.com";

export const forgeTrigger = section(
  {
    type: z.literal(FORGES).describe('A label or a mention on an issue or a pull request wakes it.'),
    repos: optional(list(A_REPO, scalar(A_REPO, readRepoAddress), 1, 500)).describe(
      'The repos that it watches, all on one site: URLs, SSH addresses, or `owner/name` for github.com. The default is `repo.url`.',
    ),
    label: optional(scalar("a label's name, of up to 64 characters", readLabel)).describe(
      "The label that hands it an issue. The default is the zombie's name. Case does not count.",
    ),
    mention: optional(mention).describe(
      "It answers to `@` and this name, or to a line that begins with `/` and it. The default is the zombie's name.",
    ),
    from: optional(list('a list of user names', login)).describe(
      'Whose words are orders, beside those of people with write access.',
    ),
    ignore: optional(list('a list of user names', login)).describe(
      "Whose words are no orders though they have write access, such as a CI system's account.",
    ),
    approvers: optional(list('a list of user names', login)).describe(
      'Who may decide an approval by a comment. By default, nobody.',
    ),
    poll: optional(interval).meta({
      description: 'How often it looks: at least `1s`, or `200ms` for a forge on the same machine.',
      default: '60s',
    }),
    ci_repairs: optional(whole(0, 100)).meta({
      description: 'How often in a row red CI on its pull request goes back to the agent.',
      default: 3,
    }),
    signature: optional(
      section({ secret_ref: credentialName.describe('The credential whose `webhook_secret` the forge signs with.') }),
    ).describe('Lets a webhook to `/v1/webhooks/{zombie}` make it look at once.'),
  },
  {
    ...sameHint(['credential', 'token'], 'the token is named by "credential" under "repo". Move it there.'),
    ...sameHint(['url', 'repo'], 'unknown key. Did you mean "repos"?'),
    ...sameHint(['events', 'event', 'match'], 'only a webhook trigger has this key. Remove it, or use type: webhook.'),
  },
);
export type WrittenForge = z.infer<typeof forgeTrigger>;

export const isForge = <Other extends { type: string }>(trigger: Other | WrittenForge): trigger is WrittenForge =>
  FORGES.some((name) => name === trigger.type);

/** The keys of `repo` that bear on a forge trigger. */
export interface RepoKeys {
  url?: string;
  forge?: ForgeName;
  follow_reviews?: boolean;
}

function ownRepo({ url }: RepoKeys): string | undefined {
  const own = url && attempt(() => readRepoAddress(url));
  return typeof own === 'string' ? own : undefined;
}

function reposOf({ repos }: WrittenForge, repo: RepoKeys): string[] {
  const all = repos ?? [ownRepo(repo) ?? []].flat();
  return [...new Map(all.map((url) => [url.toLowerCase(), url])).values()];
}

/** `at` is the trigger's path. */
export function checkForge(trigger: WrittenForge, repo: RepoKeys, at: PropertyKey[], complain: Complain): void {
  const { type, poll } = trigger;
  if (repo.follow_reviews) {
    complain(['repo', 'follow_reviews'], `this is needless: a ${type} trigger follows reviews itself. Remove it.`);
  }
  if (repo.forge && kindOf(repo.forge) !== kindOf(type)) {
    complain(['repo', 'forge'], `the trigger says that it is ${type}. Remove this key.`);
  }
  const [first, ...others] = reposOf(trigger, repo);
  if (!first) return complain([...at, 'repos'], `missing. Add it: ${A_REPO}.`);
  const [site, { hostname }, own] = [siteOf(first), new URL(first), ownRepo(repo)];
  const stray = others.find((url) => siteOf(url) !== site);
  const oneSite = (url: string): string => `${quoted(url)} is not on ${site}. Give each site a zombie of its own.`;
  if (stray) complain([...at, 'repos'], oneSite(stray));
  else if (hostname === 'github.com' && type !== 'github') {
    complain([...at, 'repos'], `${quoted(first)} is on GitHub. Write the whole URL of the repo, or use type: github.`);
  } else if (own && new URL(own).hostname !== hostname) complain(['repo', 'url'], oneSite(own));
  const isNear = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
  if (poll !== undefined && poll < (isNear ? 200 : 1000)) {
    complain([...at, 'poll'], `that is too often. Write ${isNear ? '200ms' : '1s'} or more.`);
  }
}

export const toForgeTrigger = (written: WrittenForge, zombie: string, repo: RepoKeys): ForgeTrigger => ({
  type: 'forge',
  repos: reposOf(written, repo),
  label: written.label ?? zombie,
  mention: written.mention?.toLowerCase() ?? zombie,
  from: written.from ?? [],
  ignore: written.ignore,
  approvers: written.approvers ?? [],
  poll_ms: written.poll ?? 60_000,
  ci_repairs: written.ci_repairs ?? 3,
  secret_ref: written.signature?.secret_ref,
});
