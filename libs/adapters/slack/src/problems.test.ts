import { readFileSync } from 'node:fs';
import type { SlackTrigger } from '@zombie/contracts';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { Slack } from '../../../../test/support/slack';
import { slackProblems } from './problems';
import { tokensOf } from './tokens';

const trigger: SlackTrigger = { type: 'slack', credential: 'slack', channels: [], from: [], approvers: [] };
const problem = (words: string, isFatal: boolean) => ({ problem: expect.stringContaining(words), isFatal });
const fields = { app_token: 'xapp-1-hush', bot_token: 'xoxb-1-hush' };
const stored = (more: object) => [{ name: 'slack', host: null, fields, added_at: '', ...more }];

test("the guide's manifest has every scope that is needed, and no other", async () => {
  const guide = readFileSync(new URL('../../../../docs/guides/slack.md', import.meta.url), 'utf8');
  const scopes: string[] = parse(/```yaml\n( +display_information[^`]+)/.exec(guide)![1]!).oauth_config.scopes.bot;
  const slack = await Slack.start();
  slack.scopes = scopes;
  const named = { ...trigger, channels: ['C0DEV', 'D0ANA'], approvers: ['U0ANA'] };
  expect(await slackProblems(named, [slack.credential()])).toEqual([]);
  for (const scope of scopes) {
    slack.scopes = scopes.filter((each) => each !== scope);
    expect(await slackProblems(named, [slack.credential()])).toMatchObject([
      { problem: expect.stringContaining(scope) },
    ]);
  }
  expect(slack.sockets).toEqual([]);
});

test('channels without the bot, unknown people and revoked tokens are named', async () => {
  const slack = await Slack.start();
  const named = { ...trigger, channels: ['C0ELSEWHERE', 'C0NONE'], from: ['U0NOBODY'] };
  const credential = slack.credential();
  expect(await slackProblems(named, [credential])).toEqual([
    problem('C0ELSEWHERE. Type "/invite @zombie"', false),
    problem('C0NONE', false),
    problem('U0NOBODY', false),
  ]);
  slack.tokens = fields;
  expect(await slackProblems(named, [credential])).toEqual([problem('app_token', true), problem('bot_token', true)]);
});

test.each([
  [{ name: 'other' }, 'is not in the vault'],
  [{ host: 'github.com' }, 'only to github.com'],
  [{ host: 'slack.com.evil.example' }, 'is not Slack'],
  [{ host: 'http://slack.com' }, 'is not Slack'],
  [{ fields: { app_token: fields.bot_token, bot_token: fields.app_token } }, 'swapped'],
  [{ fields: { bot_token: fields.bot_token } }, 'has no app_token'],
  [{ fields: { ...fields, bot_token: 'xoxp-1-hush' } }, 'beginning "xoxb-"'],
  [{ fields: { ...fields, bot_token: 'xoxb-1\nhush' } }, 'not one word'],
])('the credential %j is refused: %s', (more, words) => {
  expect(() => tokensOf('slack', stored(more))).toThrow(words);
  expect(() => tokensOf('slack', stored(more))).not.toThrow('hush');
});

test.each([null, 'slack.com', 'api.slack.com'])('tokens with the host %s go to Slack, trimmed', (host) => {
  expect(tokensOf('slack', stored({ host, fields: { ...fields, bot_token: ' xoxb-1-hush\n' } }))).toEqual({
    apiUrl: 'https://slack.com/api/',
    app: fields.app_token,
    bot: fields.bot_token,
  });
});
