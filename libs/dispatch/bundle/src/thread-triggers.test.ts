import { DeclaredTrigger } from '@zombie/contracts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { coderBundle, parseBundle } from './index';
import { attempt } from './problems';
import { readRepoAddress } from './repo-address';

const skill = '---\nname: helper\ndescription: Helps.\nversion: 1\n---\nHelp.\n';
const parse = (triggers: string, repo = '{}', tools = 'coder') =>
  parseBundle({
    skill,
    trigger: `---\nname: helper\nx-usezombie:\n  triggers: ${triggers}\n  repo: ${repo}\n  tools: ${tools}\n  budget: { daily_dollars: 5 }\n---\n`,
  });
const SHOP = 'https://github.com/acme/shop';

test('a forge trigger needs only its repos, and sets up delivery', () => {
  const { triggers, repo, profile } = parse('{ type: github, repos: [acme/shop, acme/web, acme/shop.git] }');
  const repos = [SHOP, 'https://github.com/acme/web'];
  const defaults = { label: 'helper', mention: 'helper', from: [], approvers: [], poll_ms: 60_000, ci_repairs: 3 };
  expect(triggers.map((each) => DeclaredTrigger.parse(each))).toEqual([{ type: 'forge', repos, ...defaults }]);
  expect(repo).toEqual({ url: SHOP });
  expect(profile.delivery).toEqual({ forge: 'github', pull_request: true });
});

test('every key of a forge trigger is read', () => {
  const keys = `label: Good First, mention: "@Bot[bot]", from: ["@Ana", "ci[bot]"], approvers: Bo, poll: 200ms, ci_repairs: 0`;
  const url = 'http://127.0.0.1:3000/git/acme/shop';
  const { triggers, profile } = parse(
    `{ type: forgejo, ${keys}, signature: { secret_ref: hook } }`,
    `{ url: "${url}.git", pull_request: false }`,
  );
  const people = { from: ['ana', 'ci[bot]'], approvers: ['bo'] };
  const rest = { poll_ms: 200, ci_repairs: 0, secret_ref: 'hook' };
  expect(triggers).toEqual([{ type: 'forge', repos: [url], label: 'good first', mention: 'bot', ...people, ...rest }]);
  expect(profile.delivery).toEqual({ forge: 'gitea', pull_request: false });
});

test('repo.forge needs no trigger, and opens no pull request by itself', () => {
  expect(parse('api', '{ forge: Forgejo }').profile.delivery).toEqual({ forge: 'gitea' });
});

test('a Slack trigger takes ids, bare or as Slack copies them', () => {
  const none = { type: 'slack', credential: 'slack', channels: [], from: [], approvers: [] };
  expect(parse('slack').triggers).toEqual([none]);
  expect(
    parse('{ type: slack, channels: [C1, "https://acme.slack.com/archives/C2"], from: "<@U1>", approvers: W2 }')
      .triggers,
  ).toEqual([{ ...none, channels: ['C1', 'C2'], from: ['U1'], approvers: ['W2'] }]);
});

test("the word coder stands for the coder's tools", () => {
  const { tools } = parseBundle(coderBundle).profile;
  expect(tools).toContain('shell');
  expect(parse('api', '{}', '[coder, shell, http_request]').profile.tools).toEqual([...tools, 'http_request']);
});

test.each([
  [`${SHOP}.git/`, SHOP],
  [`${SHOP}?tab=readme`, SHOP],
  ['http://www.GitHub.com/acme/shop/', SHOP],
  ['github.com/acme/shop', SHOP],
  ['git@github.com-work:acme/shop.git', SHOP],
  ['ssh://git@ssh.github.com:443/acme/shop.git', SHOP],
  ['git@codeberg.org:acme/shop.js.git', 'https://codeberg.org/acme/shop.js'],
  ['git.example.com:3000/acme/shop', 'https://git.example.com:3000/acme/shop'],
  ['/srv/acme/shop', undefined],
  ['../acme/shop', undefined],
  ['https://github.com/acme', undefined],
  ['github.com/acme', undefined],
  ['file:///acme/shop', undefined],
  ['shop', undefined],
])('the address %s is %s', (typed, url) => expect(readRepoAddress(typed)).toBe(url));

test('an address that was read reads the same again', () => {
  const start = fc.constantFrom('', 'https://h/', 'git@h:', 'ssh://h:22/', 'github.com/');
  const property = fc.property(start, fc.stringMatching(/^[ab./:]{1,4}\/[ab./]{1,4}$/), (scheme, path) => {
    const url = attempt(() => readRepoAddress(scheme + path));
    if (typeof url === 'string') expect(readRepoAddress(url)).toBe(url);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([
  ['github', '{}', 'repos: missing. Add it'],
  ['github', '{ url: /srv/shop }', 'repos: missing. Add it'],
  [`{ type: github, repos: "${SHOP}/issues/7" }`, '{}', `is a page within a repo. Write "${SHOP}".`],
  ['{ type: github, repos: "https://a:secret@github.com/a/b" }', '{}', /^(?!.*secret).*has a login in it/],
  ['{ type: github, repos: [a/b, "https://example.com/a/b"] }', '{}', 'is not on https://github.com.'],
  ['{ type: github, repos: a/b }', '{ url: "https://example.com/a/b" }', 'repo.url: "https://example.com/a/b" is not'],
  ['{ type: gitea, repos: a/b }', '{}', 'is on GitHub. Write the whole URL'],
  ['{ type: github, repos: a/b, from: anyone }', '{}', '"anyone" is not taken here'],
  ['{ type: github, repos: a/b, poll: 0.5s }', '{}', 'poll: that is too often. Write 1s or more.'],
  ['{ type: github, repos: a/b }', '{ follow_reviews: true }', 'follow_reviews: this is needless'],
  ['{ type: github, repos: a/b }', '{ forge: gitea }', 'repo.forge: the trigger says that it is github'],
  ['[github, gitea]', `{ url: "${SHOP}" }`, 'a zombie has one forge trigger'],
  ['[slack, slack]', '{}', 'a zombie has one Slack trigger'],
  ['{ type: slack, approvers: ursula }', '{}', 'Copy member ID'],
  ['{ type: slack, channels: general }', '{}', "click the channel's name"],
  ['\n    type: slack\n    channels: #dev', '{}', 'channels: has no value'],
])('%s with the repo %s is refused', (triggers, repo, message) => {
  expect(() => parse(triggers, repo)).toThrow(message);
});

test('match keeps a value as text, and reads tests', () => {
  const match = '{ a: [x, { equals: y }, { glob: "r/*" }], b: { mentions: "<@U1>", contains: " go" } }';
  expect(parse(`{ type: webhook, match: ${match} }`).triggers).toMatchObject([
    { match: { a: ['x', 'y', { glob: 'r/*' }], b: [{ mentions: 'U1', contains: ' go' }] } },
  ]);
});

test.each([
  ['{}', 'it is empty'],
  ['{ contains: }', 'contains: has no value'],
  ['{ mention: a }', 'Did you mean "mentions"?'],
  ['{ regex: a }', 'Use a glob'],
  ['{ glob: "{a,b}/*" }', 'only "*" is special'],
  ['{ equals: a, glob: b }', 'leaves nothing to test'],
])('match refuses %s', (wanted, message) => {
  expect(() => parse(`{ type: webhook, match: { a: ${wanted} } }`)).toThrow(message);
});
