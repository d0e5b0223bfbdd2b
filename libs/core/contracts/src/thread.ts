import { z } from 'zod';
import { Approval } from './approvals';
import { RunId, ThreadId, ZombieName } from './names';
import { RunStatus } from './record';

export const ThreadName = z.string().regex(/^[^\p{C}]{1,100}$/u, 'must be 1 to 100 printable characters');

/** Where people talk. */
export const Place = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('forge').describe('An issue or a pull request.'),
    repo: z.string().describe("The repo's URL."),
    number: z.int().positive().describe('Its number there.'),
    is_pull: z.boolean().describe('Whether it is a pull request.'),
  }),
  z.object({
    kind: z.literal('slack').describe('A Slack thread.'),
    channel: z.string().describe("The channel's id."),
    ts: z.string().describe('The timestamp of its first message.'),
  }),
  z.object({
    kind: z.literal('steer').describe('`zombiectl steer --thread`, the API or the console.'),
    name: ThreadName.describe("The thread's name."),
  }),
]);
export type Place = z.infer<typeof Place>;
export type PlaceOf<Kind extends Place['kind']> = Extract<Place, { kind: Kind }>;

/** One step of a conversation, with secrets masked. */
export const ThreadEntry = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('message').describe('An order for the agent.'),
    place: Place.describe('Where it was written, which is where it is answered.'),
    actor: z.string().describe('Who wrote it, such as `github:ana`.'),
    text: z.string().describe('What they wrote.'),
    task: z.string().optional().describe('What the agent is told, if that is more than `text`.'),
    ref: z.string().optional().describe('Its id in its place, by which it is acknowledged.'),
    cause: z
      .enum(['ci', 'conflict', 'push'])
      .optional()
      .describe("Set if the runtime wrote it: for red CI, a conflict, or a person's push that came first."),
    is_bot: z.boolean().optional().describe('A bot wrote it, so it counts as red CI does.'),
    written_at: z.iso.datetime().optional().describe("When it was written, by its forge's clock."),
    base: z.string().optional().describe("On the run's pull request: the branch which that targets."),
    attended: z.boolean().optional().describe('Someone is watching it start.'),
  }),
  z.object({
    kind: z.literal('report').describe('The run has ended, or waits for an approval.'),
    run: RunId.describe('The run.'),
    leg: z.int().nonnegative().describe('How often the run had gone back in line by then.'),
    read: z.int().nonnegative().describe("It answers the messages up to this place in the run's inbox."),
    status: RunStatus.describe("The run's status."),
    text: z.string().describe("The agent's answer or question. It may be empty."),
    problem: z.string().nullable().describe("The runtime's word on why the run is not `COMPLETED`."),
    pull_request: z.string().nullable().describe("The URL of the run's pull request."),
    delivered: z.boolean().describe('Whether a new commit was delivered.'),
    branch: z.string().nullable().describe("The run's branch."),
    cost_dollars: z.number().describe('What the run has cost so far.'),
    approval: Approval.nullable().describe('The call that waits.'),
  }),
  z.object({
    kind: z.literal('note').describe('A word from the runtime, such as why it does not act on a message.'),
    place: Place.describe('Where it is posted.'),
    text: z.string().describe('The note.'),
  }),
  z.object({
    kind: z.literal('close').describe('Its issue or pull request was closed, which stops the work.'),
    place: Place.describe('What was closed.'),
    actor: z.string().describe('Who closed it.'),
    run: RunId.optional().describe('The run whose pull request it was.'),
    is_merged: z.boolean().describe('Whether the pull request was merged.'),
  }),
]);
export type ThreadEntry = z.infer<typeof ThreadEntry>;
export type EntryOf<Kind extends ThreadEntry['kind']> = Extract<ThreadEntry, { kind: Kind }>;

/** The id that a thread's message has in a run's inbox. */
export const steerIdOf = (entry: string): string => `thread:${entry}`;
export const entryOfSteer = (steer: string): string | undefined => /^thread:([0-9a-f]{24})$/.exec(steer)?.[1];

/** What a thread is, from its first message on. */
export const ThreadHead = z.object({
  id: ThreadId.describe("The thread's id."),
  zombie: ZombieName.describe('Its zombie.'),
  place: Place.describe('Where it began.'),
  title: z.string().describe("The issue's title, or the start of the first message."),
  url: z.string().nullable().describe('Its page on the forge or in Slack.'),
  repo: z.string().nullable().describe("The repo that it is about, if that is not the zombie's own."),
  base: z.string().optional().describe("The branch to start from, for a person's pull request."),
});
export type ThreadHead = z.infer<typeof ThreadHead>;

/** A piece of a post. `plain` is the runtime's own words. `prose` is Markdown by the agent, and must be made inert. */
export type PostPart = { kind: 'plain' | 'prose' | 'code'; text: string } | { kind: 'link'; text: string; url: string };

export interface Post {
  /** Letters, digits, "_" and "-". It is kept with the post, out of sight, so that a retry finds it. */
  mark: string;
  parts: PostPart[];
  /** The id of an approval that is to be decided here. */
  approval?: string;
}

/** Speaks for the agent in one place. A failure that may pass is a `PlaceError` with a `retryMs`. */
export interface Voice {
  /** Shows that the message with this `ref` was seen. Safe to repeat. */
  acknowledge(ref: string): Promise<void>;
  /** The id of its own post with this mark, which was made after `since` if at all. */
  find(mark: string, since: Date): Promise<string | undefined>;
  /** Resolves to the post's id. It makes one attempt, since one with no answer may have worked. */
  post(post: Post): Promise<string>;
  /** False if the post has been deleted. */
  edit(id: string, post: Post): Promise<boolean>;
}

/** A forge or Slack has refused or failed. Without `retryMs`, it will go on refusing until a person acts. */
export class PlaceError extends Error {
  constructor(
    message: string,
    readonly retryMs?: number,
  ) {
    super(message);
  }
}
