import { isUtf8 } from 'node:buffer';
import { existsSync, mkdirSync } from 'node:fs';
import { mkdir, mkdtemp, readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { GitStore, headHas, patchFromBase, pushCommit, rejoin, removeFolder, writeCommit } from '@zombie/checkout';
import {
  BadInput,
  messageOf,
  NotFound,
  plainText,
  RunId,
  toPayload,
  upstreamOf,
  type BaseCommit,
  type Blobs,
  type Execution,
  type JobInput,
  type JobOutput,
  type Payload,
  type Refusal,
  type Workspace,
} from '@zombie/contracts';
import type { Verdict } from '@zombie/gates';
import { isOutOfSpace } from '@zombie/messaging';
import { SandboxUnavailable, type Sandbox } from '@zombie/sandbox';
import { readTests } from '@zombie/test-results';
import { isRepeatable, toolNamed } from '@zombie/tools';
import { boundedDiff } from '@zombie/verify';
import AsyncLock from 'async-lock';
import type { ToolJob } from './agent-workspace';
import { FullDiskRetry } from './disk/full-disk-retry';
import { DiskGuard, NoRoom } from './disk/guard';
import { isBelow } from './disk/shares';
import { checks } from './checks';
import { guard } from './guard';
import { IdleSandboxes } from './idle-sandboxes';
import { baseOf, describeRepo } from './inspect';
import { pictureOutput } from './picture-output';
import { patchToRead, withSecretsHidden } from './review-diff';
import { RunFolders } from './run-folders';
import { RunLocks } from './run-locks';
import { JobSecrets, type SecretSource } from './secrets';

export type JobRunnerOptions = {
  /** A folder that no other live JobRunner uses. */
  root: string;
  blobs: Blobs;
  sandbox: () => Promise<Sandbox>;
  /** For git: its PATH, and the config and keys with which it reaches remotes. */
  hostEnv: NodeJS.ProcessEnv;
  keys?: SecretSource;
  /** Hears of a job that waits for room on the disk. The result is disposed of when the wait ends. */
  onWait?: (run: string) => Disposable;
  /** Hears the id of an agent's checkout whose calls should come here, until the result is disposed of. */
  onHold?: (checkout: string) => Disposable;
};

const DIFF_PREFIX = 'diff-';

/** The gate-runner's jobs. Its folders are a cache: each job rebuilds what it lacks from the workspace that it names. */
export class JobRunner {
  readonly secrets: JobSecrets;
  private readonly root: string;
  private readonly runFolders = new Map<string, RunFolders>();
  private readonly locks = new RunLocks();
  /** Calls that read at once must not each make the run's folders. */
  private readonly opening = new AsyncLock({ maxPending: Infinity });
  private readonly idle = new IdleSandboxes();
  private isLeaving = false;
  private readonly disk: DiskGuard;
  private readonly fullDiskRetry: FullDiskRetry;
  private swept: Promise<unknown> | undefined;

  constructor(private readonly options: JobRunnerOptions) {
    this.root = resolve(options.root);
    mkdirSync(this.root, { recursive: true });
    this.disk = new DiskGuard(this.root);
    this.fullDiskRetry = new FullDiskRetry(this.disk, () => this.runFolders.keys(), options.onWait);
    this.secrets = new JobSecrets(options.keys);
  }

  inspect(input: JobInput<'inspect'>, signal: AbortSignal): Promise<JobOutput<'inspect'>> {
    const { run, source } = input;
    const url = upstreamOf(source)?.url ?? '';
    return this.fromScratch(run, signal, async (signal) => {
      try {
        const { login, pushes } = await this.secrets.login({ run, url }, signal);
        const scratch = join(this.folderOf(run), 'fetch');
        const base = await baseOf(source, { ...this.options, scratch, login }, signal);
        const { store } = await this.foldersOf(run, base, signal);
        const access = { hostEnv: this.options.hostEnv, signal, login };
        const problem = pushes && (await pushCommit(store.gitDir, { url, commit: base.commit }, access));
        if (problem) throw new BadInput(problem);
        const found = await describeRepo(store, input, this.secrets, signal);
        return 'refusal' in found ? { refusal: await this.masked(found.refusal, signal) } : found;
      } catch (error) {
        if (!(error instanceof BadInput) || isOutOfSpace(error)) throw error;
        return { refusal: await this.masked({ label: 'repo_invalid', message: error.message }, signal) };
      }
    });
  }

  setup({ workspace }: JobInput<'setup'>, signal: AbortSignal): Promise<JobOutput<'setup'>> {
    return this.fromScratch(workspace.run, signal, async (signal) => {
      const folders = await this.foldersOf(workspace.run, workspace.base, signal);
      try {
        const sandbox = await this.options.sandbox().catch((error: unknown) => {
          throw new SandboxUnavailable(messageOf(error));
        });
        const { verdict, refusal } = await folders.setup({ sandbox, plan: workspace.plan, signal });
        // Its copies must not stand in the way of the runs that are under way.
        if (!refusal && isBelow('reserve', this.disk.disk)) throw new NoRoom();
        return {
          execution: verdict && (await this.executionOf(verdict, signal)),
          refusal: refusal && (await this.masked(refusal, signal)),
        };
      } catch (error) {
        if (!(error instanceof SandboxUnavailable) || isOutOfSpace(error)) throw error;
        return { execution: null, refusal: { label: 'sandbox_unavailable', message: error.message } };
      }
    });
  }

  tool(input: ToolJob, signal: AbortSignal): Promise<JobOutput<'tool'>> {
    const onlyReads = toolNamed(input.call.name).onlyReads === true;
    let hasRun = false;
    const work = async (folders: RunFolders, signal: AbortSignal): Promise<JobOutput<'tool'>> => {
      const refusal = await this.secrets.refusalOf(input.call, signal);
      if (refusal) return { output: { text: refusal }, is_error: true, snapshot: null };
      const job = {
        sandbox: await this.options.sandbox(),
        plan: input.workspace.plan,
        signal,
        findSecrets: (text: string) => this.secrets.spans(text, signal),
        onRun: () => void (hasRun = true),
        onWait: () => this.options.onWait?.(input.workspace.run),
      };
      try {
        const { text, isError, isMasked, picture, snapshot } = await folders.tool(input, job);
        if (picture) return await pictureOutput(this.options.blobs, text, picture);
        const masked = isMasked ? text : await this.secrets.mask(text, signal);
        const sandbox = input.copy ? undefined : folders.agent.state;
        return { output: await toPayload(this.options.blobs, masked), is_error: isError, snapshot, sandbox };
      } catch (error) {
        // Its result will not reach the log, so the next call starts from the recorded snapshot.
        if (!onlyReads && !input.copy) folders.agent.checkout.distrust();
        throw error;
      }
    };
    const mayRepeat = (): boolean => isRepeatable(input.call) || !hasRun;
    return this.inRunFolders(input.workspace, signal, work, { mayRepeat, onlyReads: onlyReads && !input.copy });
  }

  record({ workspace }: JobInput<'record'>, signal: AbortSignal): Promise<JobOutput<'record'>> {
    return this.inRunFolders(workspace, signal, async ({ agent }, signal) => ({
      snapshot: await agent.recordLate(workspace, signal),
    }));
  }

  gate({ workspace, gate }: JobInput<'gate'>, signal: AbortSignal): Promise<JobOutput<'gate'>> {
    return this.inRunFolders(workspace, signal, async (folders, signal) => {
      const job = { sandbox: await this.options.sandbox(), plan: workspace.plan, signal };
      return this.executionOf(await folders.gate(workspace.snapshot, gate, job), signal);
    });
  }

  guard(input: JobInput<'guard'>, signal: AbortSignal): Promise<JobOutput<'guard'>> {
    return this.inRunFolders(input.workspace, signal, ({ store }, signal) => guard(store, input, signal));
  }

  checks(input: JobInput<'checks'>, signal: AbortSignal): Promise<JobOutput<'checks'>> {
    return this.inRunFolders(input.workspace, signal, ({ store }, signal) =>
      checks(store, input, (text) => this.secrets.mask(text, signal), signal),
    );
  }

  diffToReview({ flagged, max_bytes, ...change }: JobInput<'diff'>, signal: AbortSignal): Promise<JobOutput<'diff'>> {
    return this.inRunFolders(change.workspace, signal, async ({ store }, signal) => {
      const patch = await this.secrets.mask(await patchToRead(store, change, signal), signal);
      const { diff, left_out } = boundedDiff(await withSecretsHidden(patch, flagged), flagged, max_bytes);
      return { diff: await toPayload(this.options.blobs, diff), left_out };
    });
  }

  rejoin(
    { workspace, from, unconfirmed, ...seen }: JobInput<'rejoin'>,
    signal: AbortSignal,
  ): Promise<JobOutput<'rejoin'>> {
    return this.inRunFolders(workspace, signal, async ({ store }, signal) => {
      try {
        const head = 'url' in from ? await this.fetchHead(workspace.run, from, signal) : from;
        const landed = unconfirmed !== undefined && (await headHas(store, head, unconfirmed.commit, signal));
        const since = landed ? unconfirmed.tree : seen.since;
        if (!since) return { absent: true };
        return { head, landed, ...(await rejoin(store, { work: workspace.snapshot, since, head }, signal)) };
      } catch (error) {
        if (!(error instanceof BadInput)) throw error;
        if (error instanceof NotFound && !seen.since) return { absent: true };
        const message =
          error instanceof NotFound
            ? "The run's branch is gone: it was merged or deleted. Start a new run."
            : `The run's branch cannot be read. Resume the run again once it can.\n${error.message}`;
        return { refusal: await this.masked({ label: 'repo_invalid', message }, signal) };
      }
    });
  }

  commit({ workspace, message, at, parent }: JobInput<'commit'>, signal: AbortSignal): Promise<JobOutput<'commit'>> {
    return this.inRunFolders(workspace, signal, async ({ store }, signal) => {
      if (parent) await store.loadHead(parent, signal);
      const tree = await store.load(workspace.snapshot, signal);
      const commit = await writeCommit(
        store,
        { tree, message, at: new Date(at), parents: parent && [parent.commit] },
        signal,
      );
      return { commit, pack: await store.saveDelivery(commit, signal, parent) };
    });
  }

  push(input: JobInput<'push'>, signal: AbortSignal): Promise<JobOutput<'push'>> {
    return this.inRunFolders(input.workspace, signal, async ({ store }, signal) => {
      if (input.parent) await store.loadHead(input.parent, signal);
      await store.loadDelivery(input.pack, signal);
      try {
        const { login } = await this.secrets.login({ run: input.workspace.run, url: input.url }, signal);
        const problem = await pushCommit(store.gitDir, input, { hostEnv: this.options.hostEnv, signal, login });
        return { problem: problem && (await this.secrets.mask(problem, signal)) };
      } catch (error) {
        // The credential was changed while the agent worked.
        if (error instanceof BadInput) return { problem: error.message };
        throw error;
      }
    });
  }

  /** A patch from the base to the snapshot. It has a folder of its own, so it never waits for the run's jobs. */
  async diff({ base, snapshot, first }: Workspace & { first?: string[] }): Promise<Payload> {
    if (!snapshot) return { text: '' };
    const { blobs, hostEnv } = this.options;
    const { signal } = new AbortController();
    await (this.swept ??= this.removeOldDiffs());
    await mkdir(this.root, { recursive: true });
    const folder = await mkdtemp(join(this.root, DIFF_PREFIX));
    try {
      const store = await GitStore.create({ folder, base, blobs, hostEnv }, signal);
      const patch = await patchFromBase(store, await store.load(snapshot, signal), signal, first);
      const text = patch.toString();
      const masked = await this.secrets.maskPatch(text, signal);
      return await (masked === text && !isUtf8(patch) ? blobs.put(patch) : toPayload(blobs, masked));
    } finally {
      await removeFolder(folder);
    }
  }

  /** The runs that have folders here. */
  async runs(): Promise<string[]> {
    return (await this.names()).filter((name) => RunId.safeParse(name).success).sort();
  }

  /** Whether the agent's checkout with this id is here. */
  holds(run: string, checkout: string): boolean {
    return this.runFolders.get(run)?.agent.state?.checkout === checkout;
  }

  /** Whether it also has this snapshot's files. */
  isAt({ run, base, snapshot }: Workspace, checkout: string): boolean {
    return this.holds(run, checkout) && this.runFolders.get(run)?.agent.checkout.tree === (snapshot ?? base).tree;
  }

  hasProcesses(run: string): boolean {
    return Boolean(this.runFolders.get(run)?.agent.state?.processes);
  }

  /** Ends the processes of a run that waits. Its files stay. */
  rest(run: string): Promise<void> {
    return this.locks
      .acquire(run, new AbortController().signal, async () => this.runFolders.get(run)?.rest())
      .catch(() => undefined);
  }

  /** For a process that is stopping: other gate-runners leave no more calls to it. */
  letGo(): void {
    this.isLeaving = true;
    for (const { agent } of this.runFolders.values()) agent.letGo();
  }

  /** Ends every sandbox. */
  async close(): Promise<void> {
    await Promise.all([...this.runFolders.values()].map((folders) => folders.rest()));
  }

  /** Stops the run's jobs, which reject, and then removes its folders. */
  discard(run: string): Promise<void> {
    return this.locks.interrupt(run, new Error(`The checkout of ${run} was discarded.`), () => this.drop(run));
  }

  private async drop(run: string): Promise<void> {
    const folders = this.runFolders.get(run);
    this.runFolders.delete(run);
    await folders?.close();
    await removeFolder(this.folderOf(run));
  }

  /** For a run that has no work here yet. While it waits for room, it holds none. */
  private fromScratch<T>(run: string, signal: AbortSignal, job: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const attempt = (signal: AbortSignal): Promise<T> =>
      job(signal).catch(async (error: unknown) => {
        if (isOutOfSpace(error)) await this.drop(run);
        throw error;
      });
    return this.locks.acquire(run, signal, (signal) =>
      this.fullDiskRetry.withRoom({ run, line: 'reserve', signal }, () => attempt(signal)),
    );
  }

  private inRunFolders<T>(
    { run, base }: Workspace,
    signal: AbortSignal,
    job: (folders: RunFolders, signal: AbortSignal) => Promise<T>,
    { mayRepeat, onlyReads }: { mayRepeat?: () => boolean; onlyReads?: boolean } = {},
  ): Promise<T> {
    return this.locks.acquire(
      run,
      signal,
      (signal) =>
        this.fullDiskRetry.withRoom({ run, line: 'critical', signal, mayRepeat }, async () =>
          job(await this.opening.acquire(run, () => this.foldersOf(run, base, signal)), signal),
        ),
      { onlyReads },
    );
  }

  private async foldersOf(run: string, base: BaseCommit, signal: AbortSignal): Promise<RunFolders> {
    const known = this.runFolders.get(run);
    if (known?.store.base.commit === base.commit && existsSync(known.store.gitDir)) return known;
    // A folder from an earlier process may be in any state.
    await this.drop(run);
    const folder = this.folderOf(run);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const store = await GitStore.create({ ...this.options, folder, base }, signal);
    const onHold = (checkout: string): Disposable | undefined =>
      this.isLeaving ? undefined : this.options.onHold?.(checkout);
    const folders = new RunFolders(store, folder, { disk: this.disk, idle: this.idle, onHold });
    this.runFolders.set(run, folders);
    return folders;
  }

  private async fetchHead(run: string, from: { url: string; ref: string }, signal: AbortSignal): Promise<BaseCommit> {
    const { login } = await this.secrets.login({ run, url: from.url }, signal);
    const scratch = join(this.folderOf(run), 'fetch');
    return baseOf({ kind: 'remote', ...from }, { ...this.options, scratch, login }, signal);
  }

  private folderOf(run: string): string {
    return join(this.root, RunId.parse(run));
  }

  private async names(): Promise<string[]> {
    return existsSync(this.root) ? readdir(this.root) : [];
  }

  private async removeOldDiffs(): Promise<unknown> {
    const old = (await this.names()).filter((name) => name.startsWith(DIFF_PREFIX));
    return Promise.allSettled(old.map((name) => removeFolder(join(this.root, name))));
  }

  private async masked({ label, message }: Refusal, signal: AbortSignal): Promise<Refusal> {
    return { label, message: await this.secrets.mask(message, signal) };
  }

  private async executionOf(verdict: Verdict, signal: AbortSignal): Promise<Execution> {
    const { passed, exitCode, durationMs } = verdict;
    const mask = (text = ''): Promise<string> => this.secrets.mask(text, signal);
    const [problem, stdout, stderr] = await Promise.all([
      mask(verdict.problem),
      mask(verdict.stdout),
      mask(verdict.stderr),
    ]);
    const tests = verdict.files && (await readTests({ stdout, stderr, files: verdict.files }, mask));
    return {
      outcome: passed ? 'PASS' : 'FAIL',
      exit_code: exitCode,
      // It quotes file names and make, and is shown among the runtime's own lines.
      ...(problem && { problem: plainText(problem).trimEnd().replaceAll('\n', '\n| ') }),
      stdout: await toPayload(this.options.blobs, stdout),
      stderr: await toPayload(this.options.blobs, stderr),
      duration_ms: Math.round(durationMs),
      ...(tests && { tests }),
    };
  }
}
