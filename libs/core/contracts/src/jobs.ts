import { z } from 'zod';
import { RepoRules } from './repo-rules';
import { CheckedChange } from './change-report';
import { CommitSettings } from './commit';
import { RawCall } from './model';
import { GitId, RunId } from './names';
import { BlobRef, Payload } from './payload';
import { Picture } from './picture';
import {
  BaseCommit,
  CachedMatch,
  CachedPass,
  Execution,
  Gate,
  JudgeChange,
  Plan,
  RepoFlags,
  RepoSettings,
  Rewrite,
  SandboxState,
  SetupResult,
  Snapshot,
  Source,
  Workspace,
} from './repo';

/** Why a run cannot start on this repo. The message names the fix. */
export const Refusal = z.object({
  label: z
    .enum([
      'repo_invalid',
      'gate_missing',
      'setup_failed',
      'sandbox_unavailable',
      'mcp_unavailable',
      'pull_request_closed',
      'delivery_failed',
    ])
    .describe('The failure label.'),
  message: z.string().describe('The cause and the fix.'),
});
export type Refusal = z.infer<typeof Refusal>;

const Change = z.object({
  workspace: Workspace,
  by_people: z.array(z.object({ from: GitId, to: GitId, accepted: z.array(z.string()).optional() })),
});

/** The id of the agent's checkout. The job is left to the gate-runner that has that, while it lives. */
const HeldBy = z
  .string()
  .regex(/^[\w-]+$/)
  .optional();

/** The work that a gate-runner does. Each job names everything it needs, so any gate-runner can take it. */
export const jobs = {
  /** Fetches the base, reads its .zombie.yaml and its rules for agents, and settles the plan. Runs no repo code. */
  inspect: {
    input: z.object({
      run: RunId,
      source: Source,
      profile: RepoSettings,
      flags: RepoFlags,
      commit: CommitSettings.optional(),
      allow: z.array(z.string()).optional(),
    }),
    output: z.union([z.object({ base: BaseCommit, plan: Plan, ...RepoRules.shape }), z.object({ refusal: Refusal })]),
  },
  /** Runs set-up on the base, if the plan has one, and checks that each gate can run. */
  setup: {
    input: z.object({ workspace: Workspace }),
    output: SetupResult.extend({ refusal: Refusal.nullable() }),
  },
  /** A tool that reads stays within `max_bytes`. `snapshot` is set only when the call changed the tree, or what that lacks. */
  tool: {
    input: z.object({
      workspace: Workspace,
      call: RawCall,
      max_bytes: z.int().positive(),
      /** With a number, the call runs in that throw-away copy of the code. */
      copy: z.int().positive().optional(),
      held_by: HeldBy,
    }),
    output: z.object({
      output: Payload,
      pictures: z.array(Picture).optional(),
      is_error: z.boolean(),
      snapshot: Snapshot.nullable(),
      sandbox: SandboxState.optional(),
    }),
  },
  /** Records what has changed in the agent's checkout since its last call. */
  record: {
    input: z.object({ workspace: Workspace, held_by: HeldBy }),
    output: z.object({ snapshot: Snapshot.nullable() }),
  },
  /** Runs a gate on what the plan's earlier gates built from the same tree. */
  gate: {
    input: z.object({
      workspace: Workspace,
      gate: Gate,
      takes_rewrites: z.boolean().optional(),
      cached: CachedMatch.optional(),
    }),
    output: Execution.extend({ rewritten: Rewrite.optional(), cached: CachedPass.optional() }),
  },
  /**
   * Finds the judge files that the change touches (the first hundred, and how many). `snapshot` is the change with
   * those as they were, or null if there are none. What people changed on the run's branch, each time from one tree to
   * another, counts as part of the base.
   */
  guard: {
    input: Change,
    output: z.object({ files: z.array(JudgeChange), file_count: z.int().nonnegative(), snapshot: Snapshot.nullable() }),
  },
  /** The checks on the change, from the same base as the guard's. Runs no repo code. */
  checks: { input: Change, output: CheckedChange },
  /** The change for the reviewer, within `max_bytes` and with the `flagged` files first. `left_out` lists what it lacks. */
  diff: {
    input: Change.extend({ flagged: z.array(z.string()), max_bytes: z.int().nonnegative() }),
    output: z.object({ diff: Payload, left_out: z.string() }),
  },
  /**
   * Moves the work onto the current head of the run's branch, which was at the tree `since` when the run last saw it.
   * `overridden` are files that both sides changed. They are as on the branch. `unconfirmed` is a commit whose push
   * was not seen to succeed, and `landed` says that it did. With no `since`, the branch may well be `absent`.
   */
  rejoin: {
    input: z.object({
      workspace: Workspace,
      since: GitId.optional(),
      unconfirmed: z.object({ commit: GitId, tree: GitId }).optional(),
      from: z.union([z.object({ url: z.string(), ref: z.string() }), BaseCommit]),
    }),
    output: z.union([
      z.object({ head: BaseCommit, snapshot: Snapshot, overridden: z.array(z.string()), landed: z.boolean() }),
      z.object({ absent: z.literal(true) }),
      z.object({ refusal: Refusal }),
    ]),
  },
  /**
   * Makes the snapshot one commit on `parent`, or else on the base. The same input gives the same commit, unless it is
   * signed. `pack` is what the parent lacks.
   */
  commit: {
    input: z.object({
      workspace: Workspace,
      message: z.string(),
      at: z.iso.datetime(),
      parent: BaseCommit.optional(),
      by: CommitSettings.optional(),
    }),
    output: z.union([z.object({ commit: GitId, pack: BlobRef }), z.object({ refusal: Refusal })]),
  },
  /** Never forces. A branch that is already at the commit is success. */
  push: {
    input: z.object({
      workspace: Workspace,
      url: z.string(),
      branch: z.string(),
      commit: GitId,
      pack: BlobRef,
      parent: BaseCommit.optional(),
    }),
    output: z.object({ problem: z.string().nullable() }),
  },
};

export type JobKind = keyof typeof jobs;
export type JobInput<Kind extends JobKind> = z.infer<(typeof jobs)[Kind]['input']>;
export type JobOutput<Kind extends JobKind> = z.infer<(typeof jobs)[Kind]['output']>;
