import { existsSync, mkdirSync } from 'node:fs';
import { mkdir, readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Cache } from '@zombie/caches';
import { DamagedLayer, GitStore, PackCache, removeFolder } from '@zombie/checkout';
import { RunId, type BaseCommit, type Blobs, type Refusal, type Workspace } from '@zombie/contracts';
import { isOutOfSpace } from '@zombie/messaging';
import type { Sandbox } from '@zombie/sandbox';
import AsyncLock from 'async-lock';
import { FullDiskRetry } from './disk/full-disk-retry';
import { DiskGuard } from './disk/guard';
import { IdleSandboxes } from './idle-sandboxes';
import type { AgentLinks } from './outside/links';
import { RunFolders } from './run-folders';
import { RunLocks } from './run-locks';
import { JobSecrets, type SecretSource } from './secrets';

export type KeeperOptions = {
  /** A folder that no other live gate-runner uses. */
  root: string;
  /** Another such folder on the same disk, which outlasts the process, and how much it may hold. */
  cache?: { folder: string; maxBytes: number };
  blobs: Blobs;
  sandbox: () => Promise<Sandbox>;
  /** For git: its PATH, and the config and keys with which it reaches remotes. */
  hostEnv: NodeJS.ProcessEnv;
  /** The folder of git settings that commits may be signed with. */
  signers?: string;
  keys?: SecretSource;
  /** Hears of a job that waits for room on the disk. The result is disposed of when the wait ends. */
  onWait?: (run: string) => Disposable;
  /** Hears the id of an agent's checkout whose calls should come here, until the result is disposed of. */
  onHold?: (checkout: string) => Disposable;
  links?: AgentLinks;
};

/** Keeps the runs' folders, their locks and room on the disk. The folders are a cache: a job rebuilds what it lacks. */
export class FolderKeeper {
  readonly secrets: JobSecrets;
  readonly root: string;
  readonly options: KeeperOptions & { packs: PackCache };
  private readonly runFolders = new Map<string, RunFolders>();
  private readonly locks = new RunLocks();
  /** Calls that read at once must not each make the run's folders. */
  private readonly opening = new AsyncLock({ maxPending: Infinity });
  private readonly idle = new IdleSandboxes();
  private isLeaving = false;
  readonly disk: DiskGuard;
  readonly cache: Cache;
  private readonly fullDiskRetry: FullDiskRetry;

  constructor(options: KeeperOptions) {
    this.root = resolve(options.root);
    this.options = { ...options, packs: new PackCache(join(this.root, 'packs')) };
    mkdirSync(this.root, { recursive: true });
    this.cache = new Cache(options.cache?.folder ?? join(this.root, 'cache'), options.cache?.maxBytes ?? 0);
    this.disk = new DiskGuard(this.root, () => {
      this.options.packs.clear();
      return this.cache.sweep(0);
    });
    this.fullDiskRetry = new FullDiskRetry(this.disk, () => this.runFolders.keys(), options.onWait);
    this.secrets = new JobSecrets(options.keys);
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
    await this.cache.sweep();
  }

  /** Stops the run's jobs, which reject, and then removes its folders. */
  discard(run: string): Promise<void> {
    return this.locks.interrupt(run, new Error(`The checkout of ${run} was discarded.`), () =>
      this.drop(run, { isDone: true }),
    );
  }

  private async drop(run: string, how?: { isDone: boolean }): Promise<void> {
    const folders = this.runFolders.get(run);
    this.runFolders.delete(run);
    await folders?.close(how);
    await removeFolder(this.folderOf(run));
  }

  /** For a run that has no work here yet. While it waits for room, it holds none. */
  fromScratch<T>(run: string, signal: AbortSignal, job: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const attempt = (signal: AbortSignal): Promise<T> =>
      this.withSoundCache(run, () => job(signal)).catch(async (error: unknown) => {
        if (isOutOfSpace(error)) await this.drop(run);
        throw error;
      });
    return this.locks.acquire(run, signal, (signal) =>
      this.fullDiskRetry.withRoom({ run, line: 'reserve', signal }, () => attempt(signal)),
    );
  }

  inRunFolders<T>(
    { run, base }: Workspace,
    signal: AbortSignal,
    job: (folders: RunFolders, signal: AbortSignal) => Promise<T>,
    { mayRepeat, onlyReads }: { mayRepeat?: () => boolean; onlyReads?: boolean } = {},
  ): Promise<T> {
    return this.locks.acquire(
      run,
      signal,
      (signal) =>
        this.fullDiskRetry.withRoom({ run, line: 'critical', signal, mayRepeat }, () =>
          this.withSoundCache(run, async () =>
            job(await this.opening.acquire(run, () => this.foldersOf(run, base, signal)), signal),
          ),
        ),
      { onlyReads },
    );
  }

  /** A damaged cache shows while a checkout is laid out, before anything runs there. The run is then set up afresh. */
  private async withSoundCache<T>(run: string, job: () => Promise<T>): Promise<T> {
    try {
      return await job();
    } catch (error) {
      if (!(error instanceof DamagedLayer)) throw error;
      this.runFolders.get(run)?.cache?.discardAll();
      await this.drop(run);
      return job();
    }
  }

  async foldersOf(run: string, base: BaseCommit, signal: AbortSignal): Promise<RunFolders> {
    const known = this.runFolders.get(run);
    if (known?.store.base.commit === base.commit && existsSync(known.store.gitDir)) return known;
    // A folder from an earlier process may be in any state.
    await this.drop(run);
    const folder = this.folderOf(run);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const store = await GitStore.create({ ...this.options, folder, base }, signal);
    const onHold = (checkout: string): Disposable | undefined =>
      this.isLeaving ? undefined : this.options.onHold?.(checkout);
    const folders = new RunFolders(store, folder, { disk: this.disk, cache: this.cache, idle: this.idle, onHold });
    this.runFolders.set(run, folders);
    return folders;
  }

  folderOf(run: string): string {
    return join(this.root, RunId.parse(run));
  }

  async names(): Promise<string[]> {
    return existsSync(this.root) ? readdir(this.root) : [];
  }

  async masked({ label, message }: Refusal, signal: AbortSignal): Promise<Refusal> {
    return { label, message: await this.secrets.mask(message, signal) };
  }
}
