import { BadInput, messageOf, type DeclaredTrigger } from '@zombie/contracts';
import { signatureProblem } from '@zombie/webhooks';
import { Cron } from 'croner';
import { z } from 'zod';
import { credentialName } from './credential-name';
import {
  eitherKey,
  expected,
  isMapping,
  list,
  matching,
  optional,
  scalar,
  section,
  text,
  yesOrNo,
  type Complain,
} from './fields';
import { A_CROWD, checkForge, FORGES, forgeTrigger, isForge, type RepoKeys, type WrittenForge } from './forge-trigger';
import { match, payloadPath } from './match';
import { nearest, quoted, shown, suggestion } from './problems';
import { slackTrigger } from './slack-trigger';
import { A_DURATION, parseDelay } from './units';

const lowerCased = (what: string, pattern: RegExp): z.ZodType<string> =>
  matching(what, pattern).transform((typed) => typed.toLowerCase());

const header = lowerCased('a header name, such as x-signature', /^[\w-]+$/);
// It is part of a URL and of an actor.
const source = lowerCased(`the sender's name (letters, digits, ".", "-" and "_"), such as github`, /^\w[\w.-]{0,63}$/);
// A header's value is ASCII and never begins with a space.
const prefix = matching('text in straight quotes, such as "sha256="', /^([!-~][ -~]*)?$/);
const delay = scalar('a duration, such as 30s', parseDelay, A_DURATION);
const events = list('a list of event names', matching('one event name, such as push', /^[^,]+$/), 1);

const login = scalar('a user name on GitHub or GitLab, or anyone', (typed) => {
  const name = typed.toLowerCase().replace(/^@/, '');
  if (A_CROWD.test(typed)) {
    throw new BadInput(`write "anyone", or list user names. Without this key, only those with write access count.`);
  }
  return /^\w[\w.-]*$/.test(name) ? name : undefined;
});
const from = list('a list of user names, or anyone', login).transform((names) =>
  names.includes('anyone') ? ('anyone' as const) : names,
);

const webhook = section({
  type: z.literal('webhook').describe('A delivery to `/v1/webhooks/{zombie}` wakes it.'),
  source: optional(source).describe(
    'The sender: `github`, `gitlab`, `slack`, `linear`, `grafana`, `pagerduty`, `sentry`, `standard`, `svix` or a name of your own. It decides how a delivery is verified.',
  ),
  events: optional(events).describe(
    'The events to take, by default all. `issues` takes every action, and `issues.opened` only that one. Case does not count.',
  ),
  event: optional(events).meta({ description: 'Another spelling of `events`.', sameAs: 'events' }),
  match: optional(match).describe(
    'Each dotted path into the payload, such as `alerts.0.labels.severity`, must hold one of its values, or pass one of its tests. Where it holds a list, one item is enough.',
  ),
  group: optional(
    section({
      by: optional(list('a list of paths', payloadPath)).describe(
        'Deliveries with the same values at these paths share a run. With no `by`, all do.',
      ),
      wait: optional(delay).describe(
        'The run starts this long after the first delivery: `30s` by default, or at once if `cooldown` is set.',
      ),
      cooldown: optional(delay).meta({
        description: 'Deliveries still join for this long after the wait.',
        default: '0s',
      }),
    }),
  ).describe('Lets related deliveries share a run.'),
  own_events: optional(yesOrNo).meta({
    description: "Whether the echo of the zombie's own comments and pushes wakes it.",
    default: false,
  }),
  from: optional(from).describe(
    'Whose issues, comments and reviews count, beside those of people with write access: user names, or `anyone`.',
  ),
  signature: optional(
    section({
      secret_ref: credentialName.describe('The credential whose `webhook_secret` the sender signs with.'),
      header: optional(header).describe(
        "For a sender of your own: the header with the body's HMAC-SHA256, in hex or base64.",
      ),
      prefix: optional(prefix).describe('What precedes the HMAC in that header, such as `sha256=`.'),
      ts_header: optional(header).describe(
        'A header with the time in Unix seconds. The signed text is then `<seconds>:<body>`, good for 5 minutes.',
      ),
    }),
  ).describe('How a delivery is verified. Without it, the sender needs a bearer token.'),
})
  .check(eitherKey('event', 'events'))
  .superRefine((trigger, context) => {
    const problem = signatureProblem(trigger);
    if (problem) context.addIssue({ code: 'custom', path: ['signature', problem.key], message: problem.message });
  })
  .transform(({ event, events, match, group, ...rest }): DeclaredTrigger => ({
    ...rest,
    events: events ?? event ?? [],
    match: match ?? {},
    group: group && { by: group.by ?? [], wait_ms: group.wait, cooldown_ms: group.cooldown },
  }));

export function readSchedule(typed: string): string | undefined {
  // Croner would take text with a colon for a single date.
  if (typed.includes(':') || typed.length > 500) return undefined;
  const schedule = typed.trim().replace(/\s+/g, ' ');
  let next: Date | null;
  try {
    next = new Cron(schedule, { utcOffset: 0 }).nextRun();
  } catch (error) {
    const reason = /^@|^(\S+ ){4,6}\S+$/.test(schedule) ? ` (${shown(messageOf(error).replace(/^\w+: /, ''))})` : '';
    throw new BadInput(
      `${quoted(typed)} is not a cron schedule${reason}. Write minute, hour, day, month and weekday, as in "0 9 * * 1-5".`,
    );
  }
  if (!next) throw new BadInput(`${quoted(typed)} never comes. Check the day and the month.`);
  return schedule;
}

export function readTimeZone(typed: string): string {
  try {
    new Intl.DateTimeFormat('en', { timeZone: typed });
    return typed;
  } catch {
    const meant = nearest(typed, ['UTC', ...Intl.supportedValuesOf('timeZone')]);
    const fix = meant ? `Did you mean "${meant}"?` : 'Use an IANA name, such as Europe/Berlin.';
    throw new BadInput(`unknown time zone ${quoted(typed)}. ${fix}`);
  }
}

const cron = section({
  type: z.literal('cron').describe('A schedule wakes it.'),
  schedule: scalar('a cron schedule, such as "0 9 * * 1-5"', readSchedule).describe(
    'Minute, hour, day, month and weekday, as in `"0 9 * * 1-5"`, or `@hourly`, `@daily`, `@weekly`, `@monthly` or `@yearly`. A sixth field, in front, is the second.',
  ),
  timezone: optional(scalar('a time zone, such as Europe/Berlin', readTimeZone)).meta({
    description: "An IANA name, such as `Europe/Berlin`. The machine's own zone is never used.",
    default: 'UTC',
  }),
  message: optional(text('what the agent is to do')).describe(
    "The run's task. By default it is to act on its instructions.",
  ),
}).transform((written): DeclaredTrigger => ({ ...written, timezone: written.timezone ?? 'UTC' }));

const api = section({
  type: z.literal(['api', 'chat']).describe('A message wakes it, as from `zombiectl steer`. `chat` means the same.'),
}).transform((): DeclaredTrigger => ({ type: 'api' }));

const MAX_TRIGGERS = 100;
const TYPES = ['webhook', 'cron', 'api', 'chat', ...FORGES, 'slack'];

function badType({ input }: { input?: unknown }): string {
  const type = isMapping(input) ? input.type : input;
  if (typeof type === 'string') return `unknown trigger type ${quoted(type)}. ${suggestion(type, TYPES)}`;
  return expected('a trigger type (github, gitea, forgejo, slack, webhook, cron or api)').error({ input: type });
}

type WrittenTrigger = DeclaredTrigger | WrittenForge;

export const triggers: z.ZodType<WrittenTrigger[]> = list(
  'at least one trigger, such as { type: api }',
  z
    .preprocess(
      (value) => (typeof value === 'string' ? { type: value } : value),
      z.discriminatedUnion('type', [forgeTrigger, slackTrigger, webhook, cron, api], { error: badType }),
    )
    .meta({ shorthand: 'type' }),
  1,
  MAX_TRIGGERS,
);

/** What the triggers of threads need of each other and of `repo`. It waits until each key is sound by itself. */
export const threadTriggersFit = z.superRefine<{
  triggers?: WrittenTrigger[];
  trigger?: WrittenTrigger[];
  repo?: RepoKeys;
}>(
  (block, context) => {
    const complain: Complain = (path, message) => context.addIssue({ code: 'custom', path, message });
    const key = block.triggers ? 'triggers' : 'trigger';
    const seen = new Set<string>();
    block[key]?.forEach((trigger, index) => {
      if (!isForge(trigger) && trigger.type !== 'slack') return;
      const [kind, merged] = isForge(trigger) ? ['forge', 'repos'] : ['Slack', 'channels'];
      if (seen.has(kind))
        complain([key, index], `a zombie has one ${kind} trigger. List all its ${merged} in the first.`);
      else if (isForge(trigger)) checkForge(trigger, block.repo ?? {}, [key, index], complain);
      seen.add(kind);
    });
  },
  { when: ({ issues }) => issues.length === 0 },
);
