import { BadInput, type SlackTrigger } from '@zombie/contracts';
import { z } from 'zod';
import { credentialName } from './credential-name';
import { list, optional, scalar, section } from './fields';
import { quoted } from './problems';

/** Slack's own markup and links hold the id, and are taken too. */
function slackId(what: string, initials: string, where: string): z.ZodType<string> {
  const id = `([${initials}][A-Z\\d]{1,20})`;
  const pattern = new RegExp(`^(?:${id}|<[@#]${id}(?:\\|[^>]*)?>|https://[\\w.-]+/(?:archives|team)/${id}/?)$`);
  return scalar(
    what,
    (typed) => {
      const found = pattern.exec(typed.trim())?.slice(1).find(Boolean);
      if (found) return found;
      throw new BadInput(`${quoted(typed)} is not ${what}. Names can change hands, so write the id: ${where}.`);
    },
    { name: 'id', pattern },
  );
}

const member = slackId(
  'a member id, such as U024BE7LH',
  'UW',
  'in Slack, open their profile, then the three dots, then "Copy member ID"',
);
const channel = slackId(
  'a channel id, such as C024BE91L',
  'CGD',
  "in Slack, click the channel's name, and it is at the bottom of About",
);

export const slackTrigger = section({
  type: z.literal('slack').describe('A mention or a direct message in Slack wakes it, over Socket Mode.'),
  credential: optional(credentialName).meta({
    description: "The credential with the Slack app's `app_token` and `bot_token`.",
    default: 'slack',
  }),
  // With no value, as `channels: #dev` has, these two would be no limit at all.
  channels: list('channel ids, such as C024BE91L (a "#" begins a comment)', channel, 1)
    .optional()
    .describe('The ids of the channels where it listens. By default, all that it is invited to.'),
  from: list('member ids, such as U024BE7LH', member, 1)
    .optional()
    .describe('The ids of the people whose messages count. By default, all full members of the workspace.'),
  approvers: optional(list('member ids, such as U024BE7LH', member)).describe(
    'The ids of the people who may decide an approval in Slack. By default, nobody.',
  ),
}).transform(({ type, credential = 'slack', channels = [], from = [], approvers = [] }): SlackTrigger => ({
  type,
  credential,
  channels,
  from,
  approvers,
}));
