import { z } from 'zod';
import { Finding } from './findings';
import { Decision } from './approvals';
import { EarlierRun } from './merge';
import { ModelSpec } from './model';
import { RunId, ZombieName } from './names';
import { Payload } from './payload';
import { Attachment } from './picture';
import { Caps, Profile } from './profile';
import { BaseCommit, RepoFlags, Source } from './repo';
import { ThreadHead } from './thread';

export const TriggerSource = z.enum(['webhook', 'cron', 'steer', 'nats', 'grpc', 'forge', 'slack']);
export type TriggerSource = z.infer<typeof TriggerSource>;

/** Someone watches it start, so an account error before the first reply ends the run instead of holding it. */
const Attended = z
  .boolean()
  .optional()
  .describe('Someone watches it start, so an account error before the first reply ends the run instead of holding it.');

const OwnThread = ThreadHead.omit({ zombie: true, title: true });

/** What woke an installed zombie, with secrets masked. */
export const Trigger = z.object({
  /** Derives from the zombie, the source and the event's identity. It is the run's id, unless it joined a group. */
  id: RunId,
  source: TriggerSource,
  actor: z.string(),
  /** The sender's name for the kind of event. */
  event: z.string().nullable(),
  /** Words from an operator or a schedule, which the agent follows. */
  message: z.string().nullable(),
  /** What the run is called, if no message says what it is about. Its commit is then named after the agent's answer. */
  title: z.string().optional(),
  /** Outside data, which the agent only reads. */
  payload: Payload.nullable(),
  /** A group's run waits until then for more deliveries. */
  not_before: z.iso.datetime().nullable(),
  /** The conversation that the run belongs to, and speaks in. */
  thread: OwnThread.optional(),
  attended: Attended,
});
export type Trigger = z.infer<typeof Trigger>;

/** Everything that a run is bound to. It becomes the run's first event. */
export const RunRequest = z.object({
  run: RunId.describe("The run's id."),
  actor: z.string().describe('Who or what asked.'),
  profile: Profile.describe("The bundle's settings, with defaults filled in."),
  source: Source.describe('The repo.'),
  flags: RepoFlags.describe('What the command line said.'),
  agent: z
    .object({
      task: z.string(),
      attachments: z.array(Attachment).optional(),
      model: ModelSpec,
      reviewer: ModelSpec.optional(),
    })
    .nullable()
    .describe(
      'Null for a check, which runs set-up and the gates with no agent. With no `reviewer`, there is no review.',
    ),
  timeout_ms: z.int().positive().nullable().describe("From `--timeout`. It wins over the profile's."),
  key_id: z
    .string()
    .optional()
    .describe(
      "Tells the sender's model key from others, so that a command which hosts spends no key on another's run.",
    ),
  attended: Attended,
  after: EarlierRun.optional().describe('The run whose branch this one starts from.'),
  fork: z
    .object({ run: RunId, seq: z.int().positive(), message: z.string().nullable(), own_profile: z.boolean() })
    .optional()
    .describe(
      "The run goes on from another's first `seq` events. With `own_profile`, it does not keep that run's prompt.",
    ),
  trigger: Trigger.omit({ message: true })
    .extend({
      zombie_version: z.int().positive(),
      /** Why the payload gives no base under the install that it is bound to. The run is refused. */
      base_problem: z.string().optional(),
    })
    .optional()
    .describe("For a run of an installed zombie. The trigger's message is the task."),
});
export type RunRequest = z.infer<typeof RunRequest>;

/** An order to go on with a run that has ended. */
export const Resumption = z.object({
  number: z.int().positive().describe("1 for the run's first."),
  id: z.string().describe('The same id is the same order.'),
  actor: z.string().describe('Who resumed it.'),
  message: z.string().nullable().describe('What they told the agent.'),
  budget: Caps.describe('The caps from here on.'),
  timeout_ms: Profile.shape.timeout_ms.describe("The profile's time limit from here on."),
  allow_hosts: z.array(z.string()).optional().describe('Added to `network.allow`.'),
  head: BaseCommit.optional().describe("The head of the run's branch, where that is only in a local repo."),
  update: z
    .object({
      ref: z.string().optional().describe('The branch to merge, if it was named.'),
      base: BaseCommit.optional().describe('The new base, where that is only in a local repo.'),
    })
    .optional()
    .describe('Set by `--update`.'),
  key_id: z.string().optional().describe("Tells the sender's model key from others."),
  attended: Attended,
  thread: OwnThread.optional().describe('Set when a run that began outside a thread goes on in one.'),
  install: z
    .object({ zombie_version: z.int().positive(), profile: Profile })
    .optional()
    .describe("Set when a thread goes on after its zombie was installed anew: the run's settings from here on."),
  accepted: z
    .object({
      findings: z.array(Finding).describe('What they accepted.'),
      message: z.string().nullable().describe('Their reason.'),
    })
    .optional()
    .describe('Set by `run accept`. The run then only delivers.'),
});
export type Resumption = z.infer<typeof Resumption>;

/** `concurrency` is that of a run which brought its own profile. */
const Return = z.object({ leg: z.int().positive(), concurrency: z.int().positive().optional() });

/** An accepted run, in its zombie's waiting line. */
export const Arrival = z.object({
  run: RunId,
  zombie: ZombieName,
  traceparent: z.string(),
  /** Of a fork's or a resume's order, which tells a repeat from another order with the same `event_id`. */
  digest: z.string().optional(),
  origin: z.union([
    z.object({ request: RunRequest }),
    z.object({ trigger: Trigger }),
    Return.extend({ resumption: Resumption }),
    Return.extend({ decision: Decision, event_id: z.string().optional() }),
  ]),
});
export type Arrival = z.infer<typeof Arrival>;

/** What became of one attempt to wake a zombie. `missed` is a schedule's instant that passed with no run. */
export const Receipt = z.object({
  at: z.iso.datetime().describe('When it came.'),
  source: TriggerSource.describe('The kind of trigger.'),
  actor: z.string().describe('Who or what sent it.'),
  event: z.string().nullable().describe("The sender's name for the kind of event."),
  outcome: z
    .enum(['accepted', 'duplicate', 'grouped', 'filtered', 'rejected', 'missed'])
    .describe("What became of it. `missed` is a schedule's time that passed with no run."),
  reason: z.string().nullable().describe('Why, where that needs saying.'),
  run_id: RunId.nullable().describe('The run that it started or joined.'),
  payload: Payload.optional().describe('That of a delivery which joined a group.'),
});
export type Receipt = z.infer<typeof Receipt>;
