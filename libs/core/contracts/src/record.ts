import { z } from 'zod';
import { Approval } from './approvals';
import { RunEvidence } from './evidence';
import { Breach } from './ledger';
import { BaseMoved } from './merge';
import { Outage } from './model';
import { RunId, ThreadId, ZombieName } from './names';
import { Inferred, JudgeChange } from './repo';
import { TestReport } from './test-report';
import { Unrecorded } from './unrecorded';
import { Pin } from './pins';

export const RunStatus = z.enum([
  'QUEUED',
  'RUNNING',
  'WAITING',
  'COMPLETED',
  'NEEDS_REVIEW',
  'NEEDS_INPUT',
  'FAILED',
  'CANCELLED',
]);
export type RunStatus = z.infer<typeof RunStatus>;

export const StageEnd = z.enum(['finished', 'context_full', 'budget_breach', 'error', 'cancelled']);
export type StageEnd = z.infer<typeof StageEnd>;

export const GatePurpose = z.enum(['gate', 'agent', 'baseline', 'guard', 'without_change']);
export type GatePurpose = z.infer<typeof GatePurpose>;

/** A run as users see it. It is derived from the log, never stored as the truth. */
export const RunRecord = z.object({
  id: RunId.describe("The run's id."),
  zombie: ZombieName.describe("The profile's name."),
  zombie_version: z
    .int()
    .nullable()
    .describe('Which install of the zombie it ran as. Null for a run that brought its own profile.'),
  actor: z.string().describe('Who or what asked for it.'),
  title: z.string().describe('The task, in a line.'),
  forked_from: z
    .object({ run: RunId.describe('The original run.'), seq: z.int().describe('The step of the original.') })
    .nullable()
    .describe('For a fork, where it began.'),
  after: RunId.nullable().default(null).describe('The run whose branch it started from.'),
  thread: z
    .object({
      id: ThreadId.describe("The thread's id."),
      title: z.string().describe("The issue's title, or the start of the first message."),
      url: z.string().nullable().describe('Its page on the forge or in Slack.'),
    })
    .nullable()
    .default(null)
    .describe('The conversation that the run belongs to.'),
  status: RunStatus.describe(
    '`WAITING` is for an approval or a provider. `NEEDS_REVIEW` has findings that a person must look at. With `NEEDS_INPUT`, `result` is the question or the obstacle.',
  ),
  approval: Approval.nullable().describe('The call that a `WAITING` run waits with.'),
  outage: Outage.nullable()
    .default(null)
    .describe("Why it waits for its model's provider. It stays while the run is `RUNNING` to try the provider again."),
  waits_for_disk: z
    .boolean()
    .default(false)
    .describe('Whether a `RUNNING` run waits for room on the disk. This is not in its log.'),
  failure_label: z.string().nullable().describe('Why a `FAILED` run failed.'),
  failure_message: z.string().nullable().describe('What went wrong and what to do about it, for a person.'),
  result: z.string().nullable().describe("The agent's last answer, apart from one to the guard's question."),
  unread_messages: z
    .array(z.object({ actor: z.string().describe('Who wrote it.'), text: z.string().describe('The message.') }))
    .default([])
    .describe(
      "Operators' messages that the run took in and its agent has not replied to. A resume passes on each that started no run of its own.",
    ),
  agent: z.string().nullable().describe("`builtin`, or an outside agent's name. Null for a check."),
  model: z.string().nullable().describe("The model's id. Null for a check."),
  cost_dollars: z.number().describe('What it has spent.'),
  estimated_dollars: z
    .number()
    .describe('The part of the cost that is a worst case, since the provider never reported the usage.'),
  continuations: z.int().describe('Fresh conversations after a checkpoint, since the run began or was last resumed.'),
  resumes: z.int().describe('How often it was resumed.'),
  stages: z
    .array(
      z.object({
        ended: StageEnd.nullable().describe('How it ended. Null while it is open.'),
        exit_ok: z.boolean().describe('Whether it ended in order.'),
        checkpoint_id: z.string().optional().describe('The checkpoint that it left.'),
      }),
    )
    .describe('Each conversation with the model.'),
  gate_loops: z
    .array(
      z.object({
        gate: z.string().describe("The gate's name."),
        purpose: GatePurpose.describe(
          '`gate` is the gate loop, `agent` a call of `run_gate`, `baseline` on the base, `guard` the guard pass, and `without_change` the new tests on the base.',
        ),
        outcome: z.enum(['PASS', 'FAIL']).describe('Whether it passed.'),
        exit_code: z.int().nullable().describe('Null when the command was stopped or never ran.'),
        problem: z.string().optional().describe('Why it failed, where the exit code does not say.'),
        tree: z.string().describe('The git tree that it ran on.'),
        cached_at: z.string().optional().describe("It did not run: an earlier run's pass on this commit was used."),
        reused: z
          .boolean()
          .optional()
          .describe('True if it was not run again, and an earlier outcome on that tree stands.'),
        on_old_base: z.boolean().optional().describe('True if an update has merged a newer base since.'),
      }),
    )
    .describe('Each outcome of a gate.'),
  gate_failure: z
    .object({
      gate: z.string().describe("The gate's name."),
      repair_attempts: z.int().describe('The repairs that were spent on it.'),
      stdout: z.string().describe('Its last standard output.'),
      stderr: z.string().describe('Its last standard error.'),
      tests: TestReport.optional().describe('Its test results.'),
    })
    .nullable()
    .describe('The failing gate that ended the run.'),
  baselines: z
    .array(
      z.object({
        gate: z.string().describe("The gate's name."),
        outcome: z.enum(['PASS', 'FAIL']).describe('Its outcome on the base.'),
        new_output: z.string().describe('What its last failure printed and the base did not, up to 8 KiB.'),
      }),
    )
    .describe('Each gate that failed in the gate loop, compared with the base.'),
  flakes: z
    .array(z.object({ gate: z.string().describe("The gate's name."), tree: z.string().describe('That tree.') }))
    .describe('Gates that failed and then passed on the same tree.'),
  guard: z
    .object({
      files: z.array(JudgeChange).describe('The first 100.'),
      file_count: z.int().describe('How many there are.'),
    })
    .nullable()
    .describe('The judge files that the change touches, if any. With a `commit`, this and `review` are about it.'),
  review: z
    .object({
      gate: z.string().describe('The gate that fails with the judge files as they were.'),
      stdout: z.string().describe('Its standard output.'),
      stderr: z.string().describe('Its standard error.'),
      reason: z.string().describe("The agent's reason for changing them."),
      tests: TestReport.optional().describe('Its test results, as in `gate_failure`.'),
    })
    .nullable()
    .describe('A guard pass that failed. `evidence` has every kind of finding.'),
  evidence: RunEvidence.nullable()
    .default(null)
    .describe('What verification found in the held work, or else on the branch. Null until there is a verdict.'),
  unrecorded: z
    .array(Unrecorded)
    .default([])
    .describe("The agent's work that could not be recorded, so that the gates and the branch lack it."),
  inferred: z
    .array(Inferred)
    .optional()
    .describe('The set-up and gates that were inferred and from where, and what was left out.'),
  pins: z.array(Pin).optional().describe('The tool versions that the repo asks for, and those that commands got.'),
  setup_failure: z
    .object({ stdout: z.string().describe('Its standard output.'), stderr: z.string().describe('Its standard error.') })
    .nullable()
    .describe('A set-up that failed.'),
  budget_breach: z
    .object({
      cap: Breach.shape.cap.describe('Which one.'),
      installation: Breach.shape.installation,
      cap_dollars: z.number().describe('Its size.'),
      spent_dollars: z.number().describe('What was spent of it.'),
      frees_at: Breach.shape.frees_at.describe('When it has room again. Null when waiting does not help.'),
    })
    .nullable()
    .describe('The cap that ended the run.'),
  repo: z
    .object({
      kind: z.enum(['local', 'remote']).describe('A folder, or a URL.'),
      location: z.string().describe('Its path or URL.'),
      base: z.string().nullable().describe('The commit that the run started from, or that it was last updated to.'),
      package: z.string().optional().describe('The folder whose settings and gates it used, unless that is the top.'),
    })
    .nullable()
    .describe('Null for a run with no repo.'),
  base_ref: z
    .string()
    .nullable()
    .default(null)
    .describe("The base's ref. Null for a remote's default branch, and for a local base that is no branch."),
  base_moved: BaseMoved.nullable()
    .default(null)
    .describe(
      'Set if the base had moved when the branch was delivered. For a branch that is only in a local repo, `zombiectl` looks again.',
    ),
  branch: z.string().nullable().describe('The branch that was delivered.'),
  pushed_to: z
    .string()
    .nullable()
    .default(null)
    .describe('The remote that has the branch. Null if it is only in a local repo.'),
  branch_command: z
    .string()
    .nullable()
    .describe(
      'For a branch in a local repo, which a server may not reach: the command that creates it there if it is missing.',
    ),
  commit: z.string().nullable().describe('The commit that was delivered.'),
  pull_request: z.string().nullable().describe("The pull request's URL."),
  created_at: z.iso.datetime().describe('When it was asked for.'),
  ended_at: z.iso.datetime().nullable().describe('When it ended.'),
});
export type RunRecord = z.infer<typeof RunRecord>;
