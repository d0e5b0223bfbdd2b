import type { PlaceOf, Post, SlackTrigger, Voice } from '@zombie/contracts';
import type { Credential } from '@zombie/vault';
import { z } from 'zod';
import { unless } from './api';
import { Bot } from './bot';
import type { Layout } from './layout';
import { tsAt } from './shapes';

export const Done = z.object({});

/** With these, Slack adds nothing to what was written. */
export const AS_WRITTEN = { parse: 'none', link_names: false, unfurl_links: false, unfurl_media: false };

/** Speaks in one Slack thread. An unfit credential is a `PlaceError` of each call. */
export function slackVoice(
  trigger: SlackTrigger,
  { channel, ts }: PlaceOf<'slack'>,
  credentials: readonly Credential[],
): Voice {
  const bot = (): Bot => Bot.of(trigger.credential, credentials);
  const layoutOf = async (post: Post): Promise<Layout> =>
    (await import('./layout')).layOut(trigger.approvers.length > 0 ? post : { ...post, approval: undefined });

  return {
    async acknowledge(ref) {
      await bot()
        .call('reactions.add', { channel, timestamp: ref, name: 'eyes' }, Done)
        .catch(unless('already_reacted', 'message_not_found', 'too_many_emoji', 'too_many_reactions', 'missing_scope'));
    },
    async find(mark, since) {
      const { bot_id } = await bot().self();
      for await (const message of bot().replies(channel, ts, { oldest: tsAt(since.getTime()) }))
        if (message.bot_id === bot_id && message.blocks?.[0]?.block_id === mark) return message.ts;
      return undefined;
    },
    async post(post) {
      const message = { channel, thread_ts: ts, ...(await layoutOf(post)), ...AS_WRITTEN, mrkdwn: false };
      return (await bot().call('chat.postMessage', message, z.object({ ts: z.string() }))).ts;
    },
    async edit(id, post) {
      const message = { channel, ts: id, ...(await layoutOf(post)), ...AS_WRITTEN };
      return (await bot().call('chat.update', message, Done).catch(unless('message_not_found'))) !== undefined;
    },
  };
}
