import { z } from 'zod';
import { RepoRules } from './repo-rules';
import { CheckedChange } from './change-report';
import { CommitSettings } from './commit';
import { BaseMoved, Merge, MergeCheck, UnchangedBase, WatchedMerge } from './merge';
import { RawCall } from './model';
import { GitId, RunId } from './names';
import { BlobRef, Payload } from './payload';
import { Picture } from './picture';
import {
  BaseCommit,
  CachedMatch,
  CachedPass,
  Execution,
  FileList,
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
      'agent_unavailable',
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

const RemoteRef = z.object({ url: z.string(), ref: z.string() });

const Inspection = z.object({
  run: RunId,
  source: Source,
  profile: RepoSettings,
  /** The base is this, whatever the source has. */
  from: RemoteRef.optional(),
  flags: RepoFlags,
  commit: CommitSettings.optional(),
  allow: z.array(z.string()).optional(),
});
const Inspected = z.object({ base: BaseCommit, plan: Plan, ...RepoRules.shape });

export const BaseMerged = z.object({
  repo: Inspected.describe('The new base, as `repo_inspected` has the first.'),
  merge: Merge.describe('The merge.'),
  snapshot: Snapshot.describe('The code that the run goes on with.'),
  needs_commit: z.boolean().describe('The run has a branch, which lacks the new base.'),
  by_people: Change.shape.by_people.describe('What people changed on the branch or accepted, on top of the new base.'),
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
    input: Inspection,
    output: z.union([Inspected, z.object({ refusal: Refusal })]),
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
  /** Lays the checkout out for an outside agent and finds its program. That gate-runner then takes its orders. */
  agent: {
    input: z.object({ workspace: Workspace, program: z.string(), held_by: HeldBy }),
    output: z.union([z.object({ sandbox: SandboxState }), z.object({ refusal: Refusal })]),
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
    output: Execution.extend({
      rewritten: Rewrite.optional(),
      left_off: FileList.optional(),
      cached: CachedPass.optional(),
    }),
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
      from: z.union([RemoteRef, BaseCommit]),
      /** The work holds a newer base than the branch does. */
      is_merging: z.boolean().optional(),
    }),
    output: z.union([
      z.object({ head: BaseCommit, snapshot: Snapshot, overridden: z.array(z.string()), landed: z.boolean() }),
      z.object({ absent: z.literal(true) }),
      z.object({ refusal: Refusal }),
    ]),
  },
  /**
   * Merges a newer base into the work, which follows `head` if the run has a branch. It `follows` the old base unless
   * another branch was named. The trees of `earlier` merges stay within reach.
   */
  update: {
    input: Change.extend({
      from: z.union([RemoteRef, BaseCommit]),
      follows: z.boolean(),
      head: BaseCommit.optional(),
      earlier: z.array(WatchedMerge),
      inspect: Inspection,
    }),
    output: z.union([
      BaseMerged.extend({ branch: z.string().optional() }),
      z.object({ unchanged: UnchangedBase }),
      z.object({ refusal: Refusal }),
    ]),
  },
  /** Looks for conflict markers, and for changes of either side that the work has thrown away. */
  resolution: { input: z.object({ workspace: Workspace, merges: z.array(WatchedMerge) }), output: MergeCheck },
  /**
   * Makes the snapshot one commit on `parent`, or else on the base. The same input gives the same commit, unless it is
   * signed. `pack` is what the parent lacks.
   * A merge has the base as its second parent. `clone` is where to look whether the base has moved.
   */
  commit: {
    input: z.object({
      workspace: Workspace,
      message: z.string(),
      at: z.iso.datetime(),
      parent: BaseCommit.optional(),
      is_merge: z.boolean().optional(),
      clone: z.object({ path: z.string(), ref: z.string() }).optional(),
      by: CommitSettings.optional(),
    }),
    output: z.union([
      z.object({ commit: GitId, pack: BlobRef, moved: BaseMoved.optional() }),
      z.object({ refusal: Refusal }),
    ]),
  },
  /** Never forces. A branch that is already at the commit is success. Meanwhile it looks whether `base_ref` has moved. */
  push: {
    input: z.object({
      workspace: Workspace,
      url: z.string(),
      branch: z.string(),
      commit: GitId,
      pack: BlobRef,
      parent: BaseCommit.optional(),
      base_ref: z.string().optional(),
    }),
    output: z.object({ problem: z.string().nullable(), moved: BaseMoved.optional() }),
  },
};

export type JobKind = keyof typeof jobs;
export type JobInput<Kind extends JobKind> = z.infer<(typeof jobs)[Kind]['input']>;
export type JobOutput<Kind extends JobKind> = z.infer<(typeof jobs)[Kind]['output']>;
