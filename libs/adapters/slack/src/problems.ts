import { PlaceError, type SlackTrigger } from '@zombie/contracts';
import type { Credential } from '@zombie/vault';
import { z } from 'zod';
import { callsWith, unless } from './api';
import { Bot } from './bot';

export interface SlackProblem {
  problem: string;
  /** No conversation can be held until it is mended. */
  isFatal: boolean;
}

/** The bot's scopes, and what is lost without each. Null where that is everything. */
const SCOPES = {
  'app_mentions:read': null,
  'chat:write': null,
  'users:read': null,
  'channels:history': null,
  'groups:history': 'it cannot talk in private channels',
  'im:history': 'it gets no direct messages',
  'reactions:write': 'it cannot show that it has seen a message',
  'channels:read': 'it cannot list its public channels, to catch up after downtime',
  'groups:read': 'it cannot list its private channels, to catch up after downtime',
  'im:read': 'it cannot list its direct messages, to catch up after downtime',
};
const REINSTALL = 'Add it under OAuth & Permissions, and install the app again.';

const Channel = z.object({ channel: z.object({ is_member: z.boolean().optional(), is_im: z.boolean().optional() }) });

/** A failure as a problem. One that may pass is not fatal. */
const failed =
  (subject: string) =>
  (error: unknown): SlackProblem[] => {
    if (!(error instanceof PlaceError)) throw error;
    return [{ problem: `${subject}${error.message}`, isFatal: error.retryMs === undefined }];
  };

async function channelProblems(bot: Bot, channel: string): Promise<SlackProblem[]> {
  const found = await bot.call('conversations.info', { channel }, Channel).catch(unless('channel_not_found'));
  if (found?.channel.is_member || found?.channel.is_im) return [];
  const problem = `The bot is not in the channel ${channel}. Type "/invite @${(await bot.self()).user}" there.`;
  return [{ problem, isFatal: false }];
}

async function personProblems(bot: Bot, id: string): Promise<SlackProblem[]> {
  const problem = `Slack knows nobody with the id ${id}. Use "Copy member ID" in the person's profile.`;
  return (await bot.person(id)) ? [] : [{ problem, isFatal: false }];
}

async function botProblems(bot: Bot, { channels, from, approvers }: SlackTrigger): Promise<SlackProblem[]> {
  const { scopes } = (await bot.self()).response_metadata;
  const missing = Object.entries(SCOPES).filter(([scope]) => scopes && !scopes.includes(scope));
  const named = [
    ...channels.map((channel) => channelProblems(bot, channel)),
    ...[...new Set([...from, ...approvers])].map((id) => personProblems(bot, id)),
  ];
  const found = await Promise.all(named.map((check) => check.catch(unless('missing_scope'))));
  return [
    ...missing.map(([scope, loss]) => ({
      problem: `The bot lacks the scope ${scope}${loss ? `, so ${loss}` : ''}. ${REINSTALL}`,
      isFatal: loss === null,
    })),
    ...found.flatMap((problems) => problems ?? []),
  ];
}

/** What stands in the way of a Slack trigger. It posts nothing, and opens no socket, which would take events. */
export async function slackProblems(
  trigger: SlackTrigger,
  credentials: readonly Credential[],
): Promise<SlackProblem[]> {
  try {
    const bot = Bot.of(trigger.credential, credentials);
    const opening = callsWith(bot.tokens.apiUrl, bot.tokens.app)('apps.connections.open', {}, z.object({}));
    const found = await Promise.all([
      opening.then(() => [], failed(`The app_token of "${trigger.credential}": `)),
      botProblems(bot, trigger).catch(failed(`The bot_token of "${trigger.credential}": `)),
    ]);
    return found.flat();
  } catch (error) {
    return failed('')(error);
  }
}
