import { z } from 'zod';
import { ZombieName } from './names';
import { RepoSettings } from './repo';

export const ContextKnobs = z.object({
  tool_window: z.int().positive(),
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

/** How a run reaches its remote, and what it does there beyond the push. */
export const DeliverySettings = z.object({
  /** The vault's credential for git and for GitHub's API. */
  credential: z.string().optional(),
  pull_request: z.boolean().optional(),
  /** Whether a review of the pull request, by someone with write access, resumes the run. */
  follow_reviews: z.boolean().optional(),
});

/** A call of `tool` waits for a person. With a `method`, only an `http_request` with that method does. */
export const ApprovalRule = z.object({
  tool: z.string(),
  method: z.string().optional(),
  timeout_ms: z.int().positive().optional(),
});
export type ApprovalRule = z.infer<typeof ApprovalRule>;

/** The part of a bundle that a run is bound to, with defaults filled in. */
export const Profile = z.object({
  name: ZombieName,
  version: z.string(),
  /** SKILL.md's body. */
  instructions: z.string(),
  model: z.string().min(1).optional(),
  concurrency: z.int().positive(),
  /** As listed. The tools that every agent has need not be. */
  tools: z.array(z.string()),
  credentials: z.array(z.string()),
  /** `network.allow`: the hosts that the agent's requests, its commands and the gates may reach. */
  allow: z.array(z.string()),
  budget: Caps,
  context: ContextKnobs,
  repo: RepoSettings,
  delivery: DeliverySettings.optional(),
  approvals: z.array(ApprovalRule).optional(),
});
export type Profile = z.infer<typeof Profile>;
