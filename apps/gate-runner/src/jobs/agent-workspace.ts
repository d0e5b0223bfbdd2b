import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import type { Cache } from '@zombie/caches';
import { type Checkout, type GitStore, type Layer } from '@zombie/checkout';
import type { JobInput, Plan, SandboxState, Snapshot, Workspace } from '@zombie/contracts';
import { isOutOfSpace } from '@zombie/messaging';
import { REPO, type Sandbox, type SandboxConfig } from '@zombie/sandbox';
import { runTool, type FindSecrets, type SandboxToolResult } from '@zombie/sandbox-tools';
import { reliesOnSandbox, toolNamed, type SandboxCall } from '@zombie/tools';
import AsyncLock from 'async-lock';
import { CheckoutSandbox } from './checkout-sandbox';
import type { DiskGuard, DiskGuardOptions } from './disk/guard';
import { roomForSnapshot } from './disk/shares';
import type { IdleSandboxes } from './idle-sandboxes';
import type { SetupJob } from './setup-runner';
import { CLEARED, noteOnBuilt, noteOnUnrecorded, NOT_DELIVERED, STOPPED_FOR_DISK, UNDONE, withLine } from './notes';

export type ToolJob = JobInput<'tool'> & { call: SandboxCall };
export type WatchedJob = SetupJob & {
  findSecrets: FindSecrets;
  onRun: () => void;
  onWait: () => Disposable | undefined;
};
export type ToolOutcome = SandboxToolResult & { snapshot: Snapshot | null };

/** What all the runs of a gate-runner share. `onHold` hears the id of a checkout that has more than its snapshot. */
export type Shared = {
  disk: DiskGuard;
  cache: Cache;
  idle: IdleSandboxes;
  onHold?: (checkout: string) => Disposable | undefined;
};

const TOOL_TERMS: DiskGuardOptions = { share: 1 / 2, isRepeatable: false };
const SNAPSHOT_TRIES = 3;
const PATCH_MS = 60_000;
/** After a command, every file is looked at if that adds little: a few files, and more for each millisecond that it took. */
const THOROUGH = { files: 200, filesPerMs: 10 };

/** The agent's checkout and its lasting sandbox. Calls that only read may run at once. */
export class AgentWorkspace {
  readonly sandbox: CheckoutSandbox;
  /** An outside agent's turn. It ends before the sandbox does. */
  guest: AsyncDisposable | undefined;
  private readonly disk: DiskGuard;
  private readonly lock = new AsyncLock({ maxPending: Infinity });
  /** It changes whenever the checkout is laid out afresh. */
  private id: string | undefined;
  private held: Disposable | undefined;
  /** A process has run since every file was last looked at. */
  private isUnchecked = false;
  /** The last tree that it was patched up to. */
  private rewritten: string | undefined;

  constructor(
    private readonly store: GitStore,
    readonly checkout: Checkout,
    private readonly shared: Shared,
  ) {
    this.disk = shared.disk;
    this.sandbox = new CheckoutSandbox(store, this.checkout, shared.idle, true);
  }

  get state(): SandboxState | undefined {
    const processes = this.sandbox.current?.id ?? null;
    const mayDiffer = this.isUnchecked || this.checkout.hasHeardOfChanges;
    return this.id ? { checkout: this.id, processes, may_differ: mayDiffer } : undefined;
  }

  /** Other gate-runners stop leaving the run's calls to this one. */
  letGo(): void {
    this.held?.[Symbol.dispose]();
    this.held = undefined;
  }

  async close(): Promise<void> {
    this.letGo();
    await this.rest();
    this.disk.forget(this.checkout);
  }

  /** Ends its processes. Its files stay. */
  async rest(): Promise<void> {
    await this.guest?.[Symbol.asyncDispose]();
    await this.sandbox.rest();
  }

  /** Leaves the checkout as it is if that is at `tree`. */
  prepare(tree: string, layer: Layer, signal: AbortSignal): Promise<void> {
    return this.lock.acquire('checkout', async () => {
      if (this.id && this.checkout.tree === tree) return;
      this.id = undefined;
      this.isUnchecked = false;
      this.letGo();
      await this.sandbox.rest();
      await this.checkout.reset(tree, layer, signal);
      await this.checkout.openForAgent(signal);
      this.id = randomUUID().slice(0, 13);
    });
  }

  async tool(input: ToolJob, job: WatchedJob, baseLayer: () => Promise<Layer>): Promise<ToolOutcome> {
    const { workspace, call, max_bytes: maxBytes } = input;
    const { checkout, disk } = this;
    const { signal, findSecrets } = job;
    const { onlyReads } = toolNamed(call.name);
    const [tree, layer] = await this.lock.acquire(
      'checkout',
      async () => [await this.store.load(workspace.snapshot, signal), await baseLayer()] as const,
    );
    let isUndone = false;
    const outcome = await this.sandbox.use(job.sandbox, job.plan, (lasting) =>
      disk.use(checkout, lasting, TOOL_TERMS, async (confined): Promise<ToolOutcome> => {
        await this.takeRewrites(workspace.snapshot, confined, signal);
        await this.prepare(tree, layer, signal);
        if (reliesOnSandbox(call) || input.held_by) this.held ??= this.shared.onHold?.(this.id ?? '');
        job.onRun();
        const began = performance.now();
        const sandbox = onlyReads ? lasting : confined;
        const result = await runTool(sandbox, lasting.config, call, { maxBytes, signal, findSecrets });
        signal.throwIfAborted();
        // What a tool reads fills its room, so the news waits.
        if (onlyReads) return { ...result, snapshot: null };
        const news = [
          ...lasting.takeNews(),
          ...(disk.wasStopped(checkout) ? [STOPPED_FOR_DISK] : []),
          ...(disk.wasCleared(checkout) ? [CLEARED] : []),
        ];
        const told = news.length > 0 ? { text: news.reduce(withLine, result.text), isError: result.isError } : result;
        const affordable = THOROUGH.files + (performance.now() - began) * THOROUGH.filesPerMs;
        const isThorough = call.name === 'shell' && this.store.baseEntries.size <= affordable;
        if (call.name === 'shell') this.isUnchecked = true;
        const recorded = await this.patiently(job, () => this.record(input, told, isThorough, signal));
        isUndone = !recorded;
        return recorded ?? { text: withLine(told.text, UNDONE), isError: true, snapshot: null };
      }),
    );
    // It has just been told.
    if (isUndone) disk.wasCleared(checkout);
    return outcome;
  }

  /** Gives `work` the lasting sandbox under the disk's limits, for commands that are no tool's. */
  inSandbox<T>(
    backEnd: Sandbox,
    plan: Plan,
    work: (sandbox: Sandbox, config: SandboxConfig) => Promise<T>,
  ): Promise<T> {
    return this.sandbox.use(backEnd, plan, (lasting) =>
      this.disk.use(this.checkout, lasting, TOOL_TERMS, (confined) => work(confined, lasting.config)),
    );
  }

  /** Brings the checkout to the snapshot for an outside agent, which then has more here than any snapshot holds. */
  async prepareGuest({ snapshot }: Workspace, job: SetupJob, layer: Layer): Promise<void> {
    const tree = await this.store.load(snapshot, job.signal);
    await this.inSandbox(job.sandbox, job.plan, async (confined) => {
      await this.takeRewrites(snapshot, confined, job.signal);
      await this.prepare(tree, layer, job.signal);
    });
    this.held ??= this.shared.onHold?.(this.id ?? '');
  }

  /** Records what an outside agent has changed. Once its turn is over, every file is looked at. */
  recordTurn(previous: Snapshot | null, isOver: boolean, signal: AbortSignal): Promise<Snapshot | null> {
    this.isUnchecked = true;
    return this.snapshot(previous, signal, { isThorough: isOver });
  }

  /** Records what has changed since the last call. Null too if the checkout is not the one that the call left. */
  async recordLate({ base, snapshot }: Workspace, signal: AbortSignal): Promise<Snapshot | null> {
    const { current } = this.sandbox;
    if (!current) return null;
    return this.disk.use(this.checkout, current, TOOL_TERMS, async (confined) => {
      await this.takeRewrites(snapshot, confined, signal);
      if (this.checkout.tree !== (snapshot ?? base).tree) return null;
      return this.snapshot(snapshot, signal, { isThorough: true });
    });
  }

  /** Patches in what gates rewrote, from inside, so that the agent keeps its processes, commits and builds. */
  private takeRewrites(snapshot: Snapshot | null, sandbox: Sandbox, signal: AbortSignal): Promise<void> {
    return this.lock.acquire('checkout', async () => {
      const [{ tree }, config] = [this.checkout, this.sandbox.current?.config];
      if (!this.id || !config || !tree || !snapshot?.rewritten_from || snapshot.tree === tree) return;
      if (![snapshot.rewritten_from, this.rewritten].includes(tree)) return;
      await this.store.load(snapshot, signal);
      const script = `git diff-tree -p --binary ${tree} ${snapshot.tree} | git apply --whitespace=nowarn`;
      await sandbox.run(config, { script, timeoutMs: PATCH_MS, signal });
      // If that has not given the snapshot's tree, the checkout is laid out afresh.
      await this.snapshot(snapshot, signal, { isThorough: false });
      this.rewritten = snapshot.tree;
    });
  }

  /** The command has run, so a full disk is waited out. Undefined if the checkout itself has to go. */
  private async patiently<T>({ signal, onWait }: WatchedJob, record: () => Promise<T>): Promise<T | undefined> {
    const isEvicted = (): boolean => this.disk.isEvicted(this.checkout);
    for (let tries = 1; !isEvicted(); tries++) {
      try {
        return await record();
      } catch (error) {
        if (!isOutOfSpace(error) || tries === SNAPSHOT_TRIES) throw error;
        using _ = onWait();
        await this.disk.awaitRoom('critical', signal, isEvicted);
      }
    }
    return undefined;
  }

  private async snapshot(
    previous: Snapshot | null,
    signal: AbortSignal,
    options: { isThorough: boolean; written?: string },
  ): Promise<Snapshot | null> {
    const { current, isBusy } = this.sandbox;
    const all = { ...options, skipped: current?.serviceFiles, room: roomForSnapshot(this.disk.disk) };
    const snapshot = await this.checkout.snapshot(previous, signal, all);
    // A process that was running may write behind the look, and be gone by the next call.
    if (options.isThorough) this.isUnchecked = isBusy;
    return snapshot;
  }

  private async record(
    { workspace, call }: ToolJob,
    result: SandboxToolResult,
    isThorough: boolean,
    signal: AbortSignal,
  ): Promise<ToolOutcome> {
    const { checkout } = this;
    const { tree } = workspace.snapshot ?? workspace.base;
    const known = new Set(checkout.leftOutFiles);
    const hasEdited = toolNamed(call.name).edits && !result.isError;
    const written = hasEdited && 'path' in call.input ? inRepo(call.input.path ?? '') : undefined;
    const snapshot = await this.snapshot(workspace.snapshot, signal, { written, isThorough });
    const notes = [
      ...noteOnBuilt(checkout.leftOutFiles.filter((path) => !known.has(path))),
      ...noteOnUnrecorded(workspace.snapshot?.unrecorded, snapshot?.unrecorded),
    ];
    if (written !== undefined && notes.length === 0 && !checkout.holds(written)) {
      if (!(await this.store.read(snapshot?.tree ?? tree, written, 0, signal))) notes.push(NOT_DELIVERED);
    }
    const text = notes.reduce(withLine, result.text);
    return notes.length > 0 ? { text, isError: result.isError, snapshot } : { ...result, snapshot };
  }
}

function inRepo(path: string): string | undefined {
  const relative = posix.relative(REPO, posix.resolve(REPO, path));
  return relative.startsWith('../') ? undefined : relative;
}
