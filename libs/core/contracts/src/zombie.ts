import { z } from 'zod';
import { ModelSpec } from './model';
import { Resumes, ZombieName } from './names';
import { Profile } from './profile';

/** A value as typed, or tests that must all pass. */
export const Wanted = z.union([
  z.string(),
  z.object({ contains: z.string().optional(), mentions: z.string().optional(), glob: z.string().optional() }),
]);
export type Wanted = z.infer<typeof Wanted>;

/** What follows "It must". */
export function describeWanted(wanted: readonly Wanted[]): string {
  const values = wanted.filter((each) => typeof each === 'string');
  const tests = wanted
    .filter((each) => typeof each !== 'string')
    .map(({ contains, mentions, glob }) =>
      [contains && `contain "${contains}"`, mentions && `mention @${mentions}`, glob && `fit ${glob}`]
        .filter(Boolean)
        .join(' and '),
    );
  return [...(values.length > 0 ? [`be ${values.join(' or ')}`] : []), ...tests].join(' or ');
}

export const WebhookTrigger = z.object({
  type: z.literal('webhook'),
  source: z.string().optional(),
  /** Empty means every event. */
  events: z.array(z.string()),
  /** Dotted payload paths and what each may hold. */
  match: z.record(z.string(), z.array(Wanted)),
  group: z.object({ by: z.array(z.string()), wait_ms: z.int().optional(), cooldown_ms: z.int().optional() }).optional(),
  signature: z
    .object({
      secret_ref: z.string(),
      header: z.string().optional(),
      prefix: z.string().optional(),
      ts_header: z.string().optional(),
    })
    .optional(),
  /** Whether the echo of the zombie's own comments and pushes wakes it. */
  own_events: z.boolean().optional(),
  /** Whose issues, comments and reviews wake it, beside those with write access. Logins are in lower case. */
  from: z.union([z.literal('anyone'), z.array(z.string())]).optional(),
});
export type WebhookTrigger = z.infer<typeof WebhookTrigger>;

/** Issues and pull requests are threads. The profile's `delivery` says which forge it is, and has the credential. */
export const ForgeTrigger = z.object({
  type: z.literal('forge'),
  /** HTTP URLs, without ".git". */
  repos: z.array(z.string()),
  /** These two are in lower case, and the mention has no "@". */
  label: z.string(),
  mention: z.string(),
  /** Whose words are orders, beside those with write access. Logins are in lower case. */
  from: z.array(z.string()),
  /** Whose words are none, whatever their access. */
  ignore: z.array(z.string()).optional(),
  approvers: z.array(z.string()),
  poll_ms: z.int().positive(),
  /** How often in a row red CI goes back to the agent. */
  ci_repairs: z.int().nonnegative(),
  /** For a webhook, which only makes it look sooner. */
  secret_ref: z.string().optional(),
});
export type ForgeTrigger = z.infer<typeof ForgeTrigger>;

/** Slack's threads, over Socket Mode. People and channels are named by their ids, and an empty list is no limit. */
export const SlackTrigger = z.object({
  type: z.literal('slack'),
  /** It has the `app_token` and the `bot_token`. */
  credential: z.string(),
  channels: z.array(z.string()),
  from: z.array(z.string()),
  /** With none, nobody decides an approval in Slack. */
  approvers: z.array(z.string()),
});
export type SlackTrigger = z.infer<typeof SlackTrigger>;

/** A trigger as a bundle declares it. */
export const DeclaredTrigger = z.discriminatedUnion('type', [
  WebhookTrigger,
  ForgeTrigger,
  SlackTrigger,
  z.object({ type: z.literal('cron'), schedule: z.string(), timezone: z.string(), message: z.string().optional() }),
  z.object({ type: z.literal('api') }),
]);
export type DeclaredTrigger = z.infer<typeof DeclaredTrigger>;

/** `stopped` keeps its triggers for later. `killed` refuses them. `deleted` is only there for the scheduler to tidy up. */
export const ZombieState = z.enum(['active', 'stopped', 'killed', 'deleted']);

/** An installed bundle. */
export const Zombie = z.object({
  name: ZombieName.describe('Its name.'),
  version: z.int().positive().describe('Counts installs.'),
  state: ZombieState.describe('`stopped` keeps its triggers for later, and `killed` refuses them.'),
  installed_at: z.iso.datetime().describe('When this version was installed.'),
  description: z.string().describe('From `SKILL.md`.'),
  profile: Profile,
  /** As it was at install. A scheduler prefers its own, current price for the same id. */
  model: ModelSpec,
  triggers: z.array(DeclaredTrigger).describe('What wakes it.'),
  repo: z.object({ url: z.string(), base: z.string().optional() }).nullable().describe('The repo that it works on.'),
  unfilled: z.array(z.string()).describe('The `{{placeholders}}` that were given no value.'),
  /** Its runs up to this place among the arrivals are cancelled: it was killed there. */
  cancel_through: z.int().nonnegative(),
  /** Kept by the registry: see `scheduledSince`. */
  scheduled_since: z.record(z.string(), z.iso.datetime()).optional(),
});
export type Zombie = z.infer<typeof Zombie>;

/** A zombie's runs that hold a slot, and how far into its waiting line slots have been given out. */
export const Slots = z.object({
  active: z.array(
    z.object({
      run: z.string(),
      position: z.int(),
      resumes: Resumes,
      /** It has waited for this model since its claim `epoch`. Once `due`, it only waits for room. */
      wait: z
        .object({ model: z.string(), epoch: z.int(), concurrency: z.int().optional(), due: z.boolean() })
        .optional(),
    }),
  ),
  position: z.int(),
});
export type Slots = z.infer<typeof Slots>;
