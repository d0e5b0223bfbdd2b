import { z } from 'zod';
import { limits } from './limits';
import { EnvName, GateName, GitId, RunId } from './names';
import { BlobRef, Payload } from './payload';
import { TestReport } from './test-report';
import { Unrecorded } from './unrecorded';
import { Pin } from './pins';

const Command = z.string().refine((text) => !text.includes('\0'), 'must not contain a NUL character');
const Env = z.record(EnvName, Command);
const Folder = z.string().min(1).max(4096);
const Repairs = z.int().min(0).max(100);

/** A server that the repo's tests need. It is started inside the sandbox, and `ready` succeeds once it serves. */
export const RepoService = z.object({ command: Command, ready: Command.optional() });
export type RepoService = z.infer<typeof RepoService>;

const confinement = {
  /** For the Docker sandbox. */
  image: z.string().min(1).optional(),
  cpus: z.number().positive().optional(),
  pids: z.int().positive().optional(),
  services: z.array(RepoService).optional(),
};

/** What a profile or a repo's .zombie.yaml says about building the repo. Absent means "not said". */
export const RepoSettings = z.object({
  /** Only a profile says this. */
  package: Folder.optional(),
  /** An empty string means no set-up at all. */
  setup: Command.optional(),
  env: Env,
  memory_bytes: z.int().positive().optional(),
  ...confinement,
  guard: z.boolean().optional(),
  hooks: z.boolean().optional(),
  judge_files: z.array(z.string()).optional(),
  max_repair_loops: Repairs.optional(),
  gates: z
    .array(
      z.object({
        name: GateName,
        command: Command.optional(),
        max_repair_loops: Repairs.optional(),
        timeout_ms: z.int().positive().optional(),
      }),
    )
    .optional(),
});
export type RepoSettings = z.infer<typeof RepoSettings>;

/** What the command line says. A gate with an empty command is dropped. */
export const RepoFlags = z.strictObject({
  package: Folder.optional().describe('As `--package`: a folder, by its path from the top of the repo.'),
  settings_files: z
    .record(z.string().regex(/(^|\/)\.zombie\.yaml$/), z.string().max(limits.settingsFileBytes).nullable())
    .optional()
    .describe("By its path, the text of a `.zombie.yaml` to use in place of the base's, or null for none."),
  setup: Command.optional().describe('As `--setup`.'),
  env: Env.default({}).describe('As `--env`.'),
  max_repair_loops: Repairs.optional().describe('As `--max-repair-loops`.'),
  gates: z
    .array(
      z.strictObject({
        name: GateName.describe('The gate to replace or add.'),
        command: Command.describe('Its command. An empty one drops the gate.'),
      }),
    )
    .default([])
    .describe('As `--gate`.'),
});
export type RepoFlags = z.infer<typeof RepoFlags>;

export const Gate = z.object({
  name: GateName,
  command: Command,
  max_repair_loops: Repairs,
  timeout_ms: z.int().positive(),
});
export type Gate = z.infer<typeof Gate>;

/** A part of the plan that was read from the project's own files, or something in those that the plan lacks. */
export const Inferred = z.object({
  what: z.string().describe("`set-up` or a gate's name. For what was left out, the step, command or hook."),
  from: z.string().describe('The file that it comes from, or several with commas between.'),
  command: z.string().optional().describe('Of set-up: what to write in `.zombie.yaml` to have the same.'),
  left_out: z.string().optional().describe('Why it was left out. Absent for a part of the plan.'),
});
export type Inferred = z.infer<typeof Inferred>;

/** Flags, profile, .zombie.yaml and defaults, merged. Fixed for the whole run. */
export const Plan = z.object({
  package: z.string().optional().describe('The folder whose settings and gates these are. Absent for the whole repo.'),
  setup: Command.nullable(),
  env: Env,
  memory_bytes: z.int().positive(),
  ...confinement,
  allow: z.array(z.string()).optional().describe('`network.allow`, for commands, gates and a second set-up.'),
  gates: z.array(Gate),
  inferred: z.array(Inferred).optional().describe('What was inferred and from where, and what was left out.'),
  pins: z.array(Pin).optional().describe('The tool versions that the repo asks for, and those that commands get.'),
  guard: z
    .object({ judge_files: z.array(z.string()) })
    .optional()
    .describe('Absent when there is no guard pass. `judge_files` are globs that add to the usual ones.'),
});
export type Plan = z.infer<typeof Plan>;

/** The commit that a run starts from, packed so that any gate-runner can rebuild it. */
export const BaseCommit = z.object({
  commit: GitId.describe('The commit.'),
  tree: GitId.describe('Its tree.'),
  pack: BlobRef.describe('Its pack, from `POST /v1/blobs`.'),
});
export type BaseCommit = z.infer<typeof BaseCommit>;

/** Where a local repo's branch is pushed, and the branch there that its pull request targets. */
export const Upstream = z.object({
  url: z.string().min(1).describe('The remote, to which the branch is pushed.'),
  ref: z.string().min(1).optional().describe('The ref there that the work is based on.'),
});
export type Upstream = z.infer<typeof Upstream>;

export const Source = z.discriminatedUnion('kind', [
  /** `path` is on the client's machine, which need not be the server's. Runs with one `name` are on one repo. */
  z.object({
    kind: z
      .literal('local')
      .describe(
        '`remote` takes `url` and `ref`. `zombiectl` sends a `local` repo as an uploaded pack. `scratch` is for zombies with no repo.',
      ),
    path: z.string().describe("Where a local repo is on the client's machine."),
    name: z.string().min(1).max(4096).optional().describe('Runs with one name are on one repo.'),
    base: BaseCommit.describe("A local repo's base commit."),
    ref: z
      .string()
      .min(1)
      .max(4096)
      .optional()
      .describe('The branch of a local repo that the base is the head of, such as `refs/heads/main`.'),
    upstream: Upstream.optional().describe("Where a local repo's branch is pushed."),
  }),
  z.object({ kind: z.literal('remote'), ...Upstream.shape }),
  /** No repo: the sandbox tools get an empty folder, no gate runs and nothing is delivered. */
  z.object({ kind: z.literal('scratch') }),
]);
export type Source = z.infer<typeof Source>;

/** Where the run's branch is pushed, if anywhere. */
export const upstreamOf = (source: Source): Upstream | undefined =>
  source.kind === 'remote' ? source : source.kind === 'local' ? source.upstream : undefined;

/** The run's code at one moment. */
export const Snapshot = z.object({
  tree: GitId,
  changes: BlobRef.describe("The objects that are new since the snapshot before, and a link to that one's."),
  files: z.array(z.string()).describe('Paths that differ from the base: the first hundred, and how many there are.'),
  file_count: z.int().nonnegative(),
  unrecorded: z
    .array(Unrecorded)
    .optional()
    .describe("The agent's work that the tree lacks. Past a hundred, the last entry stands for the rest."),
  left_out: z
    .array(z.string())
    .optional()
    .describe("The first 20 new or changed files that it lacks because they are a compiler's or set-up's output."),
  rewritten_from: GitId.optional().describe("The agent's own last tree, if gates have rewritten files since."),
});
export type Snapshot = z.infer<typeof Snapshot>;

export const FileList = z.object({
  files: z.array(z.string()).describe('The first 100 files.'),
  file_count: z.int().positive().describe('How many there are.'),
});
export type FileList = z.infer<typeof FileList>;

/** What a gate did to tracked files, as a formatter or a generator does. */
export const Rewrite = FileList.extend({ snapshot: Snapshot.describe('The code with its changes.') });
export type Rewrite = z.infer<typeof Rewrite>;

/** What the agent has on a gate-runner beyond its snapshot. An id that changes means that what it stood for is lost. */
export const SandboxState = z.object({
  checkout: z.string().describe('Stands for its ignored files, its git folder and its home folder.'),
  processes: z.string().nullable().describe('Stands for its processes and `/tmp`. Null when the sandbox has ended.'),
  may_differ: z.boolean().describe('Its files may have changes that the snapshot lacks.'),
});
export type SandboxState = z.infer<typeof SandboxState>;

/** All that a gate-runner needs to rebuild a run's checkout. With no snapshot, the code is the base. */
export const Workspace = z.object({ run: RunId, base: BaseCommit, plan: Plan, snapshot: Snapshot.nullable() });
export type Workspace = z.infer<typeof Workspace>;

/** One execution of set-up or a gate. Output is whole, colours included, up to the stated limit. */
export const Execution = z.object({
  outcome: z.enum(['PASS', 'FAIL']).describe('Whether it passed.'),
  exit_code: z.int().nullable().describe('Null when the command was stopped or never ran.'),
  problem: z
    .string()
    .optional()
    .describe('Why it failed, where the exit code does not say: a timeout, the memory limit, a target with no rule.'),
  stdout: Payload.describe('Its standard output.'),
  stderr: Payload.describe('Its standard error.'),
  duration_ms: z.int().nonnegative().describe('How long it took.'),
  tests: TestReport.optional().describe("A gate's test results, if it ran tests in a known format."),
});
export type Execution = z.infer<typeof Execution>;

/** Which earlier base a gate's pass may come from: one with this base's files, or any with its tests. */
export const CachedMatch = z.enum(['same_files', 'same_tests']);
export type CachedMatch = z.infer<typeof CachedMatch>;

export const CachedPass = z.object({
  commit: GitId.describe('The base that it ran on.'),
  stands_in: z.boolean().describe("True if it only says how many tests this run's base has."),
});

/** How set-up went on the base. */
export const SetupResult = z.object({
  execution: Execution.nullable().describe('Null when there is no set-up, or it did not have to run.'),
  cached_at: GitId.optional().describe("Set-up did not run: an earlier run's output, from this commit, is used."),
  outdated_by: z
    .string()
    .optional()
    .describe("A path that has changed since an earlier run's set-up, and that it depends on."),
  is_cold: z.boolean().optional().describe('The build caches are empty, so the gates first run on the base.'),
});

/** A judge file that the change touches. */
export const JudgeChange = z.object({
  path: z.string().describe('The file.'),
  change: z.enum(['changed', 'added', 'removed']).describe('What became of it.'),
});
export type JudgeChange = z.infer<typeof JudgeChange>;
