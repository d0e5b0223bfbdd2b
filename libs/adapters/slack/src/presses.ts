import { oneLine } from '@zombie/contracts';
import { unless } from './api';
import type { Bot } from './bot';
import type { Press } from './envelopes';
import { AS_WRITTEN, Done } from './voice';

const OUTCOME_LENGTH = 400;

/** Only whoever pressed sees it. `text` is the runtime's own words. */
export async function tellPresser(bot: Bot, { channel, user, message }: Press, text: string): Promise<void> {
  await bot.call(
    'chat.postEphemeral',
    { channel: channel.id, user: user.id, thread_ts: message.thread_ts, text },
    Done,
  );
}

export async function replaceButtons(bot: Bot, { channel, message }: Press, outcome: string): Promise<void> {
  const blocks = [
    ...(message.blocks ?? []).filter(({ type }) => type !== 'actions'),
    { type: 'context', elements: [{ type: 'plain_text', text: oneLine(outcome, OUTCOME_LENGTH), emoji: false }] },
  ];
  await bot
    .call('chat.update', { channel: channel.id, ts: message.ts, text: message.text, blocks, ...AS_WRITTEN }, Done)
    .catch(unless('message_not_found'));
}
