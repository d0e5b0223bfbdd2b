import { isUtf8 } from 'node:buffer';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { patchFromBase, pushCommit, rejoin, removeFolder, Store } from '@zombie/checkout';
import { BadInput, limits, messageOf, RunId, toPayload } from '@zombie/contracts';
import type { Base, Blobs, Execution, JobInput, JobOutput, Payload, Workspace } from '@zombie/contracts';
import type { Sandbox, Verdict } from '@zombie/sandbox';
import { Bench } from './bench';
import { guard } from './guard';
import { baseOf, describeRepo } from './inspect';
import { Turns } from './turns';

export type WorkshopOptions = {
  /** A folder that no other live Workshop uses. */
  root: string;
  blobs: Blobs;
  sandbox: () => Promise<Sandbox>;
  /** For git: its PATH, and the config and keys with which it reaches remotes. */
  hostEnv: NodeJS.ProcessEnv;
};

const DIFF_PREFIX = 'diff-';

/** The gate-runner's jobs. Its folders are a cache: each job rebuilds what it lacks from the workspace that it names. */
export class Workshop {
  private readonly root: string;
  private readonly benches = new Map<string, Bench>();
  private readonly turns = new Turns();
  private swept: Promise<unknown> | undefined;

  constructor(private readonly options: WorkshopOptions) {
    this.root = resolve(options.root);
  }

  inspect(input: JobInput<'inspect'>, signal: AbortSignal): Promise<JobOutput<'inspect'>> {
    return this.turns.take(input.run, signal, async (signal) => {
      try {
        const scratch = join(this.folderOf(input.run), 'fetch');
        const base = await baseOf(input.source, { ...this.options, scratch }, signal);
        return await describeRepo((await this.benchOf(input.run, base, signal)).store, input, signal);
      } catch (error) {
        if (!(error instanceof BadInput)) throw error;
        return { refusal: { label: 'repo_invalid', message: error.message } };
      }
    });
  }

  setup({ workspace }: JobInput<'setup'>, signal: AbortSignal): Promise<JobOutput<'setup'>> {
    return this.atBench(workspace, signal, async (bench, signal) => {
      let sandbox: Sandbox;
      try {
        sandbox = await this.options.sandbox();
      } catch (error) {
        return { execution: null, refusal: { label: 'sandbox_unavailable', message: messageOf(error) } };
      }
      const { verdict, refusal } = await bench.setup({ sandbox, plan: workspace.plan, signal });
      return { execution: verdict && (await this.executionOf(verdict)), refusal };
    });
  }

  tool(input: JobInput<'tool'>, signal: AbortSignal): Promise<JobOutput<'tool'>> {
    return this.atBench(input.workspace, signal, async (bench, signal) => {
      const job = { sandbox: await this.options.sandbox(), plan: input.workspace.plan, signal };
      try {
        const { text, isError, snapshot } = await bench.tool(input, job);
        return { output: await toPayload(this.options.blobs, text), is_error: isError, snapshot };
      } catch (error) {
        bench.abandonTool();
        throw error;
      }
    });
  }

  gate({ workspace, gate }: JobInput<'gate'>, signal: AbortSignal): Promise<JobOutput<'gate'>> {
    return this.atBench(workspace, signal, async (bench, signal) => {
      const job = { sandbox: await this.options.sandbox(), plan: workspace.plan, signal };
      return this.executionOf(await bench.gate(workspace.snapshot, gate, job));
    });
  }

  guard(input: JobInput<'guard'>, signal: AbortSignal): Promise<JobOutput<'guard'>> {
    return this.atBench(input.workspace, signal, ({ store }, signal) => guard(store, input, signal));
  }

  rejoin({ workspace, since, from }: JobInput<'rejoin'>, signal: AbortSignal): Promise<JobOutput<'rejoin'>> {
    return this.atBench(workspace, signal, async ({ store }, signal) => {
      try {
        const scratch = join(this.folderOf(workspace.run), 'fetch');
        const head =
          'url' in from ? await baseOf({ kind: 'remote', ...from }, { ...this.options, scratch }, signal) : from;
        return { head, ...(await rejoin(store, { work: workspace.snapshot, since, head }, signal)) };
      } catch (error) {
        if (!(error instanceof BadInput)) throw error;
        const message = `The run's branch cannot be read. If it was merged or deleted, start a new run.\n${error.message}`;
        return { refusal: { label: 'repo_invalid', message } };
      }
    });
  }

  commit({ workspace, message, at, parent }: JobInput<'commit'>, signal: AbortSignal): Promise<JobOutput<'commit'>> {
    return this.atBench(workspace, signal, async ({ store }, signal) => {
      if (parent) await store.loadHead(parent, signal);
      const tree = await store.load(workspace.snapshot, signal);
      const commit = await store.commit(tree, message, new Date(at), signal, parent);
      return { commit, pack: await store.saveDelivery(commit, signal, parent) };
    });
  }

  push(input: JobInput<'push'>, signal: AbortSignal): Promise<JobOutput<'push'>> {
    return this.atBench(input.workspace, signal, async ({ store }, signal) => {
      if (input.parent) await store.loadHead(input.parent, signal);
      await store.loadDelivery(input.pack, signal);
      return { problem: await pushCommit(store.gitDir, input, { hostEnv: this.options.hostEnv, signal }) };
    });
  }

  /** A patch from the base to the snapshot. It has a folder of its own, so it never waits for the run's jobs. */
  async diff({ base, snapshot }: Workspace): Promise<Payload> {
    if (!snapshot) return { text: '' };
    const { blobs, hostEnv } = this.options;
    const { signal } = new AbortController();
    await (this.swept ??= this.removeOldDiffs());
    await mkdir(this.root, { recursive: true });
    const folder = await mkdtemp(join(this.root, DIFF_PREFIX));
    try {
      const store = await Store.create({ folder, base, blobs, hostEnv }, signal);
      const patch = await patchFromBase(store, await store.load(snapshot, signal), signal);
      const isText = patch.length <= limits.outputBytes && isUtf8(patch);
      return await (isText ? toPayload(blobs, patch.toString()) : blobs.put(patch));
    } finally {
      await removeFolder(folder);
    }
  }

  /** The runs that have folders here. */
  async runs(): Promise<string[]> {
    return (await this.names()).filter((name) => RunId.safeParse(name).success).sort();
  }

  /** Stops the run's jobs, which reject, and then removes its folders. */
  discard(run: string): Promise<void> {
    return this.turns.interrupt(run, new Error(`The checkout of ${run} was discarded.`), async () => {
      this.benches.delete(run);
      await removeFolder(this.folderOf(run));
    });
  }

  private atBench<T>(
    { run, base }: Workspace,
    signal: AbortSignal,
    job: (bench: Bench, signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    return this.turns.take(run, signal, async (signal) => job(await this.benchOf(run, base, signal), signal));
  }

  private async benchOf(run: string, base: Base, signal: AbortSignal): Promise<Bench> {
    const known = this.benches.get(run);
    if (known?.store.base.commit === base.commit && existsSync(known.store.gitDir)) return known;
    this.benches.delete(run);
    // A folder from an earlier process may be in any state.
    const folder = this.folderOf(run);
    await removeFolder(folder);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const bench = new Bench(await Store.create({ ...this.options, folder, base }, signal), folder);
    this.benches.set(run, bench);
    return bench;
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

  private async executionOf({ passed, exitCode, problem, stdout, stderr, durationMs }: Verdict): Promise<Execution> {
    return {
      outcome: passed ? 'PASS' : 'FAIL',
      exit_code: exitCode,
      ...(problem && { problem }),
      stdout: await toPayload(this.options.blobs, stdout),
      stderr: await toPayload(this.options.blobs, stderr),
      duration_ms: Math.round(durationMs),
    };
  }
}
