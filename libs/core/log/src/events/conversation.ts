import {
  Attachment,
  ModelFailure,
  ModelReply,
  Nanos,
  Sha256,
  StageEnd,
  ToolDefinition,
  Trouble,
} from '@zombie/contracts';
import { z } from 'zod';
import { Count, event } from './define';
import { Relayed } from './outside';

export const Prompt = z.object({
  system: z.string().describe('The system prompt.'),
  tools: z.array(ToolDefinition).describe('The tools, as the model is shown them.'),
});
export type Prompt = z.infer<typeof Prompt>;

const NoticeReason = z.enum([
  'store_snapshot',
  'consider_checkpoint',
  'checkpoint_required',
  'reply_unusable',
  'steer',
  'joined',
  'stuck',
  'forked',
  'rebuilt',
  'rewritten',
  'finish_expected',
  'folder_rules',
  'wrap_up',
  'cut_short',
]);

export const conversationEvents = [
  event('prompt_set', 'The system prompt and the tool definitions. It comes again only if they change.', Prompt),
  event(
    'stage_started',
    'A stage begins with this message, in a fresh conversation unless it `continues` the last one.',
    z.object({
      stage: Count.describe('Its number, from 1.'),
      actor: z.string().describe('Who or what it runs for.'),
      opening: z.string().describe('Its first message.'),
      fixed_tokens: Count.describe('A bound on the tokens of the system prompt and the tools.'),
      continues: z
        .object({ results: z.array(z.object({ call_id: z.string(), text: z.string() })) })
        .optional()
        .describe(
          "After a resume, the last stage's conversation goes on. `results` answer the calls that it left open.",
        ),
    }),
  ),
  event(
    'pictures_attached',
    "The task's pictures join the opening message.",
    z.object({
      text: z.string().describe('Their names, and why any is not shown.'),
      pictures: z.array(Attachment).describe('Those that the model saw.'),
    }),
  ),
  event(
    'notice_added',
    'What the runtime told the agent.',
    z.object({ reason: NoticeReason.describe('Why it was told.'), text: z.string().describe('What it was told.') }),
  ),
  event(
    'model_requested',
    "A request's hash, its transcript version (`renderer`), its limit and its worst case. It is on disk before the request leaves.",
    z.object({
      request: Count.describe('Its number in the run.'),
      max_tokens: Count.describe('The limit on the reply.'),
      input_bound: Count.describe("A bound on the prompt's tokens."),
      worst_case_nanos: Nanos.describe('The most that it can cost.'),
      request_hash: Sha256.describe('The SHA-256 by which a rebuilt request is checked.'),
      renderer: Count.describe('The transcript version that built it.'),
      relayed: Relayed.optional().describe("An outside agent's request, which no transcript built."),
    }),
  ),
  event(
    'model_replied',
    "The reply's blocks, thinking included, with its stop reason, usage and cost. `overrun_nanos` is the part of the cost above the worst case.",
    ModelReply.extend({
      request: Count.describe("The request's number."),
      cost_nanos: Nanos.describe('What it cost.'),
      overrun_nanos: Nanos.describe('The part above the worst case.'),
    }),
  ),
  event(
    'model_failed',
    'A request gave no reply. With `estimated`, the provider reported no usage and the cost is an upper bound.',
    ModelFailure.extend({
      request: Count.describe("The request's number."),
      cost_nanos: Nanos.describe('What it is charged.'),
      estimated: z.boolean().describe('The cost is an upper bound.'),
    }),
  ),
  event(
    'model_retried',
    'The pause after a failed request is over.',
    z.object({ attempt: Count.describe('Which try this is.') }),
  ),
  event(
    'provider_awaited',
    "The model's provider is in trouble, so the run is parked until the next `run_claimed`.",
    z.object({
      trouble: Trouble.describe('`account` is the key, the credit or a spend limit.'),
      message: z.string().describe("The provider's words, and the fix."),
      retry_after_ms: z.int().nonnegative().optional().describe('The pause that the provider asked for.'),
    }),
  ),
  event(
    'model_switched',
    "The conversation goes on with the run's other model, at that model's prices.",
    z.object({
      model: z.string().describe('The model that is asked from here on.'),
      reason: z
        .enum(['refusal', 'outage', 'return'])
        .describe('What the last model did. `return` gives the first model another try.'),
    }),
  ),
  event(
    'cache_extended',
    "From here on, the model's prompts are cached for an hour and not five minutes, at the price of that.",
    z.object({ pause_ms: Count.describe('The pause that five minutes did not cover.') }),
  ),
  event(
    'checkpoint_saved',
    'The summary that a stage leaves, and whether the agent or the runtime wrote it.',
    z.object({
      checkpoint_id: z.string().describe('Its id.'),
      author: z.enum(['agent', 'runtime']).describe('Who wrote it.'),
      summary: z.string().describe('What the next stage is told.'),
    }),
  ),
  event(
    'stage_ended',
    'How a stage ended. `abandoned` are the calls that it left with no result: `unknown` if started, or else `not_sent`.',
    z.object({
      stage: Count.describe('Its number.'),
      ended: StageEnd.describe('How it ended.'),
      exit_ok: z.boolean().describe('Whether it ended in order.'),
      checkpoint_id: z.string().describe('The checkpoint that it left.'),
      abandoned: z
        .array(z.object({ call_id: z.string(), name: z.string(), outcome: z.enum(['unknown', 'not_sent']) }))
        .optional()
        .describe('The calls with no result.'),
    }),
  ),
] as const;
