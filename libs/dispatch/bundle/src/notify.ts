import { BadInput, NotifyTopic, type NotifyTarget } from '@zombie/contracts';
import { z } from 'zod';
import { accept, list, optional, scalar, section } from './fields';
import { quoted, suggestion } from './problems';
import { credentialName } from './credential-name';

const MAX_TARGETS = 10;
const TYPES = ['slack', 'webhook'] as const;
const DEFAULT_TOPICS: NotifyTopic[] = ['approval', 'escalation', 'breach', 'failure'];

const targetType = scalar('slack or webhook', (typed) => accept(z.enum(TYPES), typed.trim().toLowerCase()), {
  name: 'choice',
  choices: TYPES,
});

const topic = scalar(
  `one of ${NotifyTopic.options.join(', ')}`,
  (typed) => {
    const word = typed.trim().toLowerCase();
    const known = NotifyTopic.options.find((each) => [each, `${each}s`, `${each}es`].includes(word));
    if (known) return known;
    if (/[\s,]/.test(word)) throw new BadInput(`${quoted(typed)} is not one event. Write a list, as in [a, b].`);
    throw new BadInput(`unknown event ${quoted(typed)}. ${suggestion(word, NotifyTopic.options)}`);
  },
  {
    name: 'choice',
    choices: NotifyTopic.options,
    pattern: new RegExp(`^(${NotifyTopic.options.join('|')})(e?s)?$`, 'i'),
  },
);

const intoVault = (field: string): string =>
  `this is a secret. Store it as {"${field}": "..."} with "zombiectl credential add NAME", and write "credential: NAME".`;

const target = section(
  {
    type: targetType.describe('A Slack incoming webhook, or a signed webhook to a receiver of your own.'),
    credential: credentialName.describe('The credential with its `url`, and for a `webhook` its `signing_secret`.'),
    on: optional(list('a list of events, such as [approval, failure]', topic, 1)).meta({
      description: 'What it is told of.',
      default: DEFAULT_TOPICS,
    }),
  },
  {
    url: intoVault('url'),
    secret: intoVault('signing_secret'),
    signing_secret: intoVault('signing_secret'),
    events: 'this key is called "on".',
    channel: "a Slack webhook's URL decides its channel. Leave this key out.",
  },
).transform(({ type, credential, on }): NotifyTarget => ({ type, credential, on: [...new Set(on ?? DEFAULT_TOPICS)] }));

export const notify = list('a list of webhooks, such as [{ type: slack, credential: ops }]', target, 0, MAX_TARGETS)
  .refine(
    (targets) => new Set(targets.map(({ credential }) => credential)).size === targets.length,
    'two entries name one credential. Join their "on" lists.',
  )
  .describe('Webhooks that are told of approvals, escalations, breaches and failures.');
