import { z } from 'zod';
import { CommitSettings } from './commit';
import { Effort, type ModelSpec } from './model';
import { ZombieName } from './names';
import { OutsideAgent } from './outside-agent';
import { RepoSettings } from './repo';

export const DEFAULT_TOOL_WINDOW = 20;

export const ContextKnobs = z.object({
  tool_window: z.int().positive(),
  /** The profile chose its window. Without this, one of the default's size is the default. */
  tool_window_is_set: z.literal(true).optional(),
  memory_checkpoint_every: z.int().positive(),
  stage_chunk_threshold: z.number().gt(0).max(1),
  /** 0 means the model's own window. */
  context_cap_tokens: z.int().nonnegative(),
});
export type ContextKnobs = z.infer<typeof ContextKnobs>;

const Dollars = z.number().positive().max(1_000_000);

export const Caps = z.object({
  daily_dollars: Dollars,
  monthly_dollars: Dollars.optional(),
  run_dollars: Dollars.optional(),
});
export type Caps = z.infer<typeof Caps>;

/** Forgejo counts as Gitea. */
export const ForgeKind = z.enum(['github', 'gitea']);
export type ForgeKind = z.infer<typeof ForgeKind>;

/** How a run reaches its remote, and what it does there beyond the push. */
export const DeliverySettings = z.object({
  /** The vault's credential for git and for GitHub's API. */
  credential: z.string().optional(),
  /** Without it, only GitHub's URLs are known to have an API. */
  forge: ForgeKind.optional(),
  pull_request: z.boolean().optional(),
  /** Whether a review of the pull request, by someone with write access, resumes the run. */
  follow_reviews: z.boolean().optional(),
  commit: CommitSettings.optional(),
});

/** A call of `tool` waits for a person. With a `method`, only an `http_request` with that method does. */
export const ApprovalRule = z.object({
  tool: z.string(),
  method: z.string().optional(),
  timeout_ms: z.int().positive().optional(),
});
export type ApprovalRule = z.infer<typeof ApprovalRule>;

export const McpServer = z.object({
  /** Its path and query, like the values of `headers`, may hold `${secrets.NAME.FIELD}`. */
  url: z.string(),
  /** Its token is sent as a bearer token. */
  credential: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  timeout_ms: z.int().positive().optional(),
  /** The tools that the profile lists: the server's own name for each, by the name that the agent knows. */
  tools: z.record(z.string(), z.string()),
});
export type McpServer = z.infer<typeof McpServer>;

export const NotifyTopic = z.enum(['approval', 'escalation', 'breach', 'failure', 'completion']);
export type NotifyTopic = z.infer<typeof NotifyTopic>;

/** The credential has the `url`, and for a `webhook` the `signing_secret`. */
export const NotifyTarget = z.object({
  type: z.enum(['slack', 'webhook']).describe('The kind of receiver.'),
  credential: z.string().describe('The credential with its URL.'),
  on: z.array(NotifyTopic).describe('What it is told of.'),
});
export type NotifyTarget = z.infer<typeof NotifyTarget>;

/** The part of a bundle that a run is bound to, with defaults filled in. */
export const Profile = z.object({
  name: ZombieName,
  version: z.string(),
  /** SKILL.md's body. */
  instructions: z.string(),
  /** Without one, the built-in agent. */
  agent: OutsideAgent.optional(),
  model: z.string().min(1).optional(),
  fallback_model: z.string().min(1).optional(),
  effort: Effort.optional(),
  concurrency: z.int().positive(),
  /** Those listed, by the names that the agent knows. The tools that every agent has need not be. */
  tools: z.array(z.string()),
  credentials: z.array(z.string()),
  /** `network.allow`: the hosts that the agent's requests, its commands and the gates may reach. */
  allow: z.array(z.string()),
  budget: Caps,
  /** The longest that a run may take, unless it was given a limit of its own. */
  timeout_ms: z.int().positive().optional(),
  context: ContextKnobs,
  repo: RepoSettings,
  review: z.object({ enabled: z.boolean().optional(), model: z.string().min(1).optional() }).optional(),
  delivery: DeliverySettings.optional(),
  approvals: z.array(ApprovalRule).optional(),
  mcp: z.record(z.string(), McpServer).optional(),
  notify: z.array(NotifyTarget).optional(),
});
export type Profile = z.infer<typeof Profile>;

/** The model that reviews the work of a run on `model`, unless the profile has no review. */
export async function reviewerFor(
  { review }: Profile,
  model: ModelSpec,
  load: (id: string) => Promise<ModelSpec>,
): Promise<ModelSpec | undefined> {
  if (review?.enabled === false) return undefined;
  return review?.model && review.model !== model.id ? load(review.model) : model;
}
