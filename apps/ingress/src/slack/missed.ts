import { msOf, unless, type Bot, type Message } from '@zombie/slack';
import type { App } from './reader';
import { isAddressed } from './rules';

const MOST_CHANNELS_OF_A_TYPE = 100;
/** Slack lists no recent replies. They are found by their threads' first messages, so older ones are read too. */
const LEAST_READ = 200;
const MOST_READ = 1000;

async function channelsOfType(bot: Bot, type: Parameters<Bot['channels']>[0]): Promise<string[]> {
  const found: string[] = [];
  for await (const id of bot.channels(type)) if (found.push(id) === MOST_CHANNELS_OF_A_TYPE) break;
  return found;
}

/** Where a message may have been missed. */
export async function channelsOf({ bot, listeners }: App): Promise<string[]> {
  const named = listeners.map(({ trigger }) => trigger.channels);
  const types = named.some((ids) => ids.length === 0) ? (['public_channel', 'private_channel', 'im'] as const) : [];
  const joined = await Promise.all(types.map((type) => channelsOfType(bot, type).catch(unless('missing_scope'))));
  return [...new Set([...named, ...joined].flatMap((ids) => ids ?? []))];
}

/** The channel's threads that may hold a missed order, oldest first. */
export async function threadsToRead({ bot, self, since }: App, channel: string): Promise<string[]> {
  const recent: Message[] = [];
  const read = async (): Promise<void> => {
    for await (const message of bot.history(channel))
      if (recent.push(message) >= (msOf(message.ts) > since ? MOST_READ : LEAST_READ)) return;
  };
  await read().catch(unless('missing_scope', 'channel_not_found', 'not_in_channel'));
  const isNew = (ts: string | undefined): boolean => ts !== undefined && msOf(ts) > since;
  const stirred = recent.filter(
    (message) => isNew(message.latest_reply) || (isNew(message.ts) && isAddressed(message, self, channel, false)),
  );
  return [...new Set(stirred.reverse().map(({ ts, thread_ts }) => thread_ts ?? ts))];
}
