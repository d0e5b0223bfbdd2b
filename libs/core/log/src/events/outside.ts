import { AgentApi, AgentExit, BlobRef, SandboxState, Snapshot } from '@zombie/contracts';
import { z } from 'zod';
import { Count, event } from './define';

const Index = z.int().nonnegative();

/** An outside agent's request, as what it adds to an earlier one. Its pieces are JSON, as they were sent. */
export const Relayed = z.object({
  api: AgentApi.describe('The API that it was made to.'),
  model: z.string().describe('The model that it asked for.'),
  by: z.enum(['agent', 'subagent', 'aside']).describe('`aside` is a request with no tools, such as one for a title.'),
  betas: z.string().optional().describe('Its `anthropic-beta` header.'),
  like: Count.optional().describe('The earlier request that it refers to.'),
  fields: z
    .array(z.union([z.string(), z.tuple([z.string(), z.string()])]))
    .describe("The body's fields in order: a name and a value, or only the name where `like` has the value."),
  items: z
    .array(z.union([z.string(), z.tuple([Index, Index])]))
    .describe('The conversation: each entry is a new item, or where a run of items starts and ends in `like`.'),
});
export type Relayed = z.infer<typeof Relayed>;

export const outsideEvents = [
  event(
    'agent_prepared',
    "A gate-runner has the checkout ready for an outside agent's next turn.",
    z.object({ sandbox: SandboxState.describe("The agent's sandbox.") }),
  ),
  event(
    'agent_started',
    "An outside agent's program is about to start. It is given all that it has not been told.",
    z.object({
      turn: Count.describe('Its number in the run.'),
      session_id: z.string().describe('The id of its conversation.'),
    }),
  ),
  event(
    'request_refused',
    'The gateway did not send a request, since it could not be priced.',
    z.object({ message: z.string().describe('What was in it, and the fix.'), by: Relayed.shape.by }),
  ),
  event(
    'call_received',
    "The outside agent has called one of the runtime's tools.",
    z.object({
      call_id: z.string().describe("The call's id."),
      name: z.string().describe('The tool.'),
      input: z.string().describe('Its input, as JSON.'),
    }),
  ),
  event(
    'agent_saved',
    "What has changed of the outside agent's files, so that any gate-runner can go on.",
    z.object({
      snapshot: Snapshot.optional().describe('The code, if it changed.'),
      session: z
        .object({ pack: BlobRef })
        .optional()
        .describe('What its conversation files have gained. The pack names the one before it.'),
      sandbox: SandboxState.optional().describe("The agent's sandbox, if that changed."),
    }),
  ),
  event(
    'agent_ended',
    "The outside agent's program is no longer running.",
    z.object({
      how: z
        .enum(['exited', 'stopped', 'lost'])
        .describe('`stopped` is by the runtime, and `lost` is with its gate-runner.'),
      ...AgentExit.shape,
    }),
  ),
] as const;
