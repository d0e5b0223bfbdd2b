import { Approval, RunId, RunRecord, ThreadEntry, ThreadHead, ThreadId, ZombieName } from '@zombie/contracts';
import { RunEvent } from '@zombie/log';
import { z } from 'zod';
import type { RouteTable } from './route';
import { OutcomeQuery, RunQuery } from './runs';
import { EntryId } from './zombies';

export const ThreadView = ThreadHead.omit({ base: true }).extend({
  active_at: z.iso.datetime().describe('When its last entry was added.'),
  run: RunRecord.pick({
    id: true,
    status: true,
    failure_label: true,
    cost_dollars: true,
    branch: true,
    pull_request: true,
    approval: true,
    outage: true,
    model: true,
  })
    .nullable()
    .describe('Its last run, as that stands now.'),
  problem: z.string().nullable().describe('Why it cannot post on its forge or in Slack, if it cannot.'),
});
export type ThreadView = z.infer<typeof ThreadView>;

export const ThreadQuery = RunQuery.pick({ limit: true, cursor: true }).extend({
  zombie: ZombieName.optional().describe("Only this zombie's."),
});
export type ThreadQuery = z.infer<typeof ThreadQuery>;

export const ThreadPage = z.object({ items: z.array(ThreadView), next_cursor: z.string().nullable() });
export type ThreadPage = z.infer<typeof ThreadPage>;

export const EntryView = z.object({
  id: EntryId.describe("The entry's id. A message's is the `message_id` that its sender got."),
  position: z.int().describe('It rises from each entry to the next, by one or more.'),
  at: z.iso.datetime().describe('When it was added.'),
  entry: ThreadEntry.describe('The entry.'),
});
export type EntryView = z.infer<typeof EntryView>;

export const EntryQuery = RunQuery.pick({ limit: true, cursor: true }).extend({
  after: z.coerce.number().int().min(0).default(0).describe('Only the entries after the one with this `position`.'),
});
export type EntryQuery = z.infer<typeof EntryQuery>;

export const EntryPage = z.object({ items: z.array(EntryView), next_cursor: z.string().nullable() });
export type EntryPage = z.infer<typeof EntryPage>;

export const ThreadAnswer = z.object({
  answer: EntryView.nullable().describe(
    'The `report` that answers the message, or a `note` on why nothing will. Null while there is neither.',
  ),
});
export type ThreadAnswer = z.infer<typeof ThreadAnswer>;

/** An event with its words, since those depend on all that came before it. */
export const RunStep = z.object({
  run: RunId.describe('The run.'),
  event: RunEvent.describe('The event.'),
  line: z.string().nullable().describe('The event in words. Null if someone who watches can do without it.'),
  detail: z.string().describe('More words, or none.'),
  tone: z
    .enum(['plain', 'quiet', 'strong', 'busy', 'good', 'review', 'warning', 'bad'])
    .optional()
    .describe('What the line means to its reader.'),
  elapsed_ms: z.number().describe('The time since the run began or last went on.'),
  in_stage: z.boolean().describe('Whether it is inside a stage.'),
  approval: Approval.nullable().describe('The call that waits.'),
});
export type RunStep = z.infer<typeof RunStep>;

export const AnswerProgress = z.union([z.object({ step: RunStep }), z.object({ answer: EntryView })]);
export type AnswerProgress = z.infer<typeof AnswerProgress>;

const BY_NAME = '`thread` is its id, or the name that it was given with `steer --thread`.';

export const threadRoutes = {
  listThreads: {
    method: 'GET',
    path: '/v1/threads',
    access: 'read',
    summary: 'List threads, most recently active first',
    query: ThreadQuery,
    response: ThreadPage,
  },
  getThread: {
    method: 'GET',
    path: '/v1/zombies/:zombie/threads/:thread',
    access: 'read',
    summary: 'A thread, and how its last run stands',
    details: BY_NAME,
    response: ThreadView,
  },
  listThreadEntries: {
    method: 'GET',
    path: '/v1/zombies/:zombie/threads/:thread/entries',
    access: 'read',
    summary: "A thread's messages, reports and notes, newest first",
    details: BY_NAME,
    query: EntryQuery,
    response: EntryPage,
  },
  getAnswer: {
    method: 'GET',
    path: '/v1/zombies/:zombie/threads/:thread/entries/:message/answer',
    access: 'read',
    summary: 'The answer to a message, after waiting for that if asked to',
    details:
      "With `Accept: text/event-stream`, it sends each `step` of the thread's run since the message, and ends with the `answer`.",
    params: { thread: ThreadId, message: EntryId },
    query: OutcomeQuery,
    response: ThreadAnswer,
    events: AnswerProgress,
  },
} as const satisfies RouteTable;
