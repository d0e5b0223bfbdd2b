import {
  CachedPass,
  CheckedChange,
  Execution,
  FileList,
  GatePurpose,
  GitId,
  JudgeChange,
  Review,
  Rewrite,
  Snapshot,
} from '@zombie/contracts';
import { z } from 'zod';
import { Count, event } from './define';

export const verificationEvents = [
  event(
    'check_raised',
    'A step of verification found fault with the finished work, and gave the agent one turn to mend it.',
    z.object({
      check: z
        .string()
        .describe(
          'The step. `unrecorded` is for work that no snapshot holds, and `checks` for the checks on the change.',
        ),
      text: z.string().describe('What the agent was told.'),
    }),
  ),
  event(
    'gate_started',
    'A gate is about to run.',
    z.object({
      gate: z.string().describe("The gate's name."),
      command: z.string().describe('What it runs.'),
      purpose: GatePurpose.describe("As in the run record's `gate_loops`."),
    }),
  ),
  event(
    'gate_finished',
    "A gate's outcome, with the tree that it ran on and its whole output.",
    Execution.extend({
      gate: z.string().describe("The gate's name."),
      purpose: GatePurpose.describe("As in the run record's `gate_loops`."),
      tree: GitId.describe('The git tree that it ran on.'),
      cached: CachedPass.optional().describe("It did not run: this is an earlier run's pass on a base."),
      rewritten: Rewrite.optional().describe(
        "What it did to tracked files. That is part of the agent's work from now on.",
      ),
      left_off: FileList.optional().describe(
        'The new files that it wrote, which git does not ignore and the work does not take in.',
      ),
    }),
  ),
  event(
    'rewrites_undone',
    "A gate changed tracked files each time it ran. The work goes back to before that, and takes no more of that gate's changes.",
    Rewrite.extend({
      gate: z.string().describe("The gate's name."),
      drops_more: z.boolean().describe('Whether it had also changed files that then stayed as they were.'),
      snapshot: Snapshot.describe('The code before its first change.'),
    }),
  ),
  event(
    'gate_reused',
    'A gate was not run again, since it had run on the same tree. Its outcome then counts for this purpose too.',
    z.object({
      gate: z.string().describe("The gate's name."),
      purpose: GatePurpose.describe("As in the run record's `gate_loops`."),
      loop: Count.describe("That execution's place in `gate_loops`, from 1."),
    }),
  ),
  event(
    'base_compared',
    "A failed gate's `outcome` on the base, and which of its output is new. `loop` is the failure's place among the run's gate executions.",
    z.object({
      gate: z.string().describe("The gate's name."),
      loop: Count.describe("The failure's place among the run's gate executions."),
      outcome: Execution.shape.outcome.describe('Its outcome on the base.'),
      new_output: z.string().describe('What the failure printed and the base did not.'),
    }),
  ),
  event(
    'repair_requested',
    'What the agent was told about a failed gate.',
    z.object({
      gate: z.string().describe("The gate's name."),
      attempt: Count.describe('Which repair of this gate it is.'),
      limit: Count.describe('How many it may have.'),
      text: z.string().describe('What the agent was told.'),
    }),
  ),
  event(
    'judges_found',
    'The judge files that `tree` touches. `snapshot` is that tree with them as they were, or null if it touches none.',
    z.object({
      tree: GitId.describe('The git tree that was examined.'),
      files: z.array(JudgeChange).describe('The first 100.'),
      file_count: z.int().describe('How many there are.'),
      snapshot: Snapshot.nullable().describe('The code for the guard pass.'),
    }),
  ),
  event(
    'guard_raised',
    'What the agent was told when the guard pass failed.',
    z.object({
      gate: z.string().describe('The gate that failed.'),
      text: z.string().describe('What the agent was told.'),
    }),
  ),
  event(
    'change_checked',
    'What the checks on the change found in `tree`, with the files and the tests that it changes.',
    CheckedChange.extend({ tree: GitId.describe('The git tree that was examined.') }),
  ),
  event('review_finished', "The reviewer's verdict on a tree, or why there is none.", Review),
] as const;
