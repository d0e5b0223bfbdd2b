import {
  Actor,
  byteLength,
  EventId,
  limits,
  Receipt,
  ResumeRun,
  RunId,
  RunRecord,
  RunStatus,
  ScheduleView,
  ThreadId,
  ThreadName,
  Zombie,
} from '@zombie/contracts';
import { LogPage } from '@zombie/log';
import { z } from 'zod';
import type { RouteTable } from './route';

export const NewZombie = z.strictObject({
  skill: z.string().describe('The text of `SKILL.md`.'),
  trigger: z.string().describe('The text of `TRIGGER.md`.'),
  set: z.record(z.string(), z.string()).default({}).describe("Values for the bundle's `{{placeholders}}`."),
  default_model: z.string().min(1).optional().describe("The sender's ZOMBIE_MODEL: it yields to the bundle's model."),
});
export type NewZombie = z.infer<typeof NewZombie>;

/** An installed zombie as users see it. */
export const ZombieStatus = Zombie.pick({
  name: true,
  state: true,
  version: true,
  installed_at: true,
  description: true,
  triggers: true,
  repo: true,
  unfilled: true,
}).extend({
  agent: z.string().default('builtin').describe("`builtin`, or an outside agent's name."),
  model: z.string().describe('Its model.'),
  running: z.int().describe('Runs in progress.'),
  waiting: z.int().describe('Runs in line.'),
  parked: z.int().describe('Runs that wait for an approval. `waiting` are those in line, or held for their provider.'),
  last_run: RunRecord.pick({ id: true, status: true, failure_label: true, ended_at: true })
    .nullable()
    .describe('Its latest run.'),
  schedules: z.array(ScheduleView).nullable().describe('Null when no scheduler answers.'),
  next_fire_at: z.iso.datetime().nullable().describe('When a schedule next fires.'),
  warnings: z.array(z.string()).describe('What keeps it from doing its job, each with its fix.'),
});
export type ZombieStatus = z.infer<typeof ZombieStatus>;

export const ZombieList = z.object({ items: z.array(ZombieStatus) });
export type ZombieList = z.infer<typeof ZombieList>;

export const AccessCheck = z.object({
  trigger: z.enum(['forge', 'slack']).describe('Whose tokens were tried.'),
  is_fatal: z.boolean().describe('Whether the zombie cannot work there. A site that does not answer is not fatal.'),
  problems: z.array(z.string()).describe('What they cannot do, each with its fix.'),
});
export type AccessCheck = z.infer<typeof AccessCheck>;

export const AccessChecks = z.object({ items: z.array(AccessCheck) });
export type AccessChecks = z.infer<typeof AccessChecks>;

const Cursor = z
  .string()
  .regex(/^\d{1,15}$/, 'must be a next_cursor from an earlier page')
  .describe('The `next_cursor` of the page before.');

export const ReceiptQuery = z.strictObject({
  actor: z.string().min(1).max(200).optional().describe('Only from these actors. `*` stands for any text.'),
  since: z.iso
    .datetime({ offset: true, error: 'must be a time such as 2030-01-31T09:00:00Z' })
    .optional()
    .describe('Only since this time.'),
  limit: z.coerce.number().int().min(1).max(limits.receiptsAPage).default(100).describe('The most that a page holds.'),
  cursor: Cursor.optional(),
});
export type ReceiptQuery = z.infer<typeof ReceiptQuery>;

/** A receipt, and how its run stands now. */
export const ReceiptView = Receipt.extend({
  status: RunStatus.nullable().describe('How its run stands now.'),
  failure_label: z.string().nullable().describe('Why that run failed.'),
});
export type ReceiptView = z.infer<typeof ReceiptView>;

export const ReceiptPage = z.object({ items: z.array(ReceiptView), next_cursor: z.string().nullable() });
export type ReceiptPage = z.infer<typeof ReceiptPage>;

export const LogQuery = z.strictObject({ cursor: Cursor.optional() });

export const RunMessage = z.strictObject({
  message: z
    .string()
    .refine((text) => text.trim() !== '', 'it is empty. Write what the agent should do.')
    .refine(
      (text) => byteLength(text) <= limits.specBytes,
      `it is over the limit of ${limits.specBytes / 1024 ** 2} MiB. Shorten it.`,
    )
    .transform((text) => text.toWellFormed())
    .pipe(z.string())
    .describe('What the agent should do.'),
  event_id: EventId.optional().describe('Sending the same id again changes nothing. With another message it gets 409.'),
  /** Who is writing. A named token's own name wins. */
  actor: Actor.default('api'),
});
export type RunMessage = z.infer<typeof RunMessage>;

/** With `run_id` it goes into that run, and starts none. */
export const ZombieMessage = RunMessage.extend({
  run_id: RunId.optional().describe('The message goes into this run, and starts none.'),
  thread: ThreadName.optional().describe(
    "The message goes into the thread of this name, which it begins if there is none. Or the id of any of the zombie's threads.",
  ),
  attended: ResumeRun.shape.attended,
}).refine(({ run_id, thread }) => !run_id || thread === undefined, 'give "run_id" or "thread", and not both');
export type ZombieMessage = z.infer<typeof ZombieMessage>;

export const EntryId = z.string().regex(/^[0-9a-f]{24}$/, 'a message id is 24 hexadecimal digits');

export const MessageAccepted = z.object({
  accepted: z.literal(true).describe('It is on disk.'),
  run_id: RunId.describe('The run that gets it.'),
  thread_id: ThreadId.optional().describe('For a message with a `thread`, its id.'),
  message_id: EntryId.optional().describe('For such a message, the id by which to ask for its answer.'),
});
export type MessageAccepted = z.infer<typeof MessageAccepted>;

export const zombieRoutes = {
  installZombie: {
    method: 'POST',
    path: '/v1/zombies',
    access: 'admin',
    summary: 'Install a bundle, as a new version of its zombie',
    details: 'It is refused if a token for its forge or Slack is missing, or cannot do the work.',
    status: 201,
    body: NewZombie,
    response: ZombieStatus,
  },
  checkBundleAccess: {
    method: 'POST',
    path: '/v1/access-checks',
    access: 'admin',
    summary: "Ask a bundle's forge and Slack what its tokens may do, and install nothing",
    body: NewZombie,
    response: AccessChecks,
  },
  checkZombieAccess: {
    method: 'POST',
    path: '/v1/zombies/:zombie/access-checks',
    access: 'admin',
    summary: "Ask a zombie's forge and Slack what its tokens may do",
    response: AccessChecks,
  },
  listZombies: {
    method: 'GET',
    path: '/v1/zombies',
    access: 'read',
    summary: 'List the zombies',
    response: ZombieList,
  },
  getZombie: {
    method: 'GET',
    path: '/v1/zombies/:zombie',
    access: 'read',
    summary: "A zombie's status",
    response: ZombieStatus,
  },
  stopZombie: {
    method: 'POST',
    path: '/v1/zombies/:zombie/stop',
    access: 'admin',
    summary: 'Start no more runs, and keep triggers for later',
    response: ZombieStatus,
  },
  resumeZombie: {
    method: 'POST',
    path: '/v1/zombies/:zombie/resume',
    access: 'admin',
    summary: 'Let a stopped zombie start runs again',
    response: ZombieStatus,
  },
  killZombie: {
    method: 'POST',
    path: '/v1/zombies/:zombie/kill',
    access: 'admin',
    summary: "Cancel a zombie's runs and refuse its triggers",
    response: ZombieStatus,
  },
  deleteZombie: {
    method: 'DELETE',
    path: '/v1/zombies/:zombie',
    access: 'admin',
    summary: 'Kill a zombie and remove it, with its private memory',
    response: ZombieStatus,
  },
  listReceipts: {
    method: 'GET',
    path: '/v1/zombies/:zombie/events',
    access: 'read',
    summary: "What became of a zombie's triggers, newest first",
    query: ReceiptQuery,
    response: ReceiptPage,
  },
  listZombieLogs: {
    method: 'GET',
    path: '/v1/zombies/:zombie/logs',
    access: 'read',
    summary: "The events of a zombie's recent runs, or with a cursor the next ones, which it waits for",
    query: LogQuery,
    response: LogPage,
  },
  messageZombie: {
    method: 'POST',
    path: '/v1/zombies/:zombie/messages',
    access: 'trigger',
    summary: 'Wake a zombie with a message, or send it into a run or a thread',
    status: 202,
    body: ZombieMessage,
    response: MessageAccepted,
  },
  messageRun: {
    method: 'POST',
    path: '/v1/runs/:run/messages',
    access: 'admin',
    summary: 'Send a message into a run that is in progress or in line',
    status: 202,
    body: RunMessage,
    response: MessageAccepted,
  },
} as const satisfies RouteTable;
