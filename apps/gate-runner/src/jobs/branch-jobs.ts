import { isUtf8 } from 'node:buffer';
import { mkdir, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import {
  allDone,
  baseMovedAt,
  baseMovedIn,
  GitStore,
  headHas,
  patchFromBase,
  pushCommit,
  pushLfsObjects,
  rejoin,
  removeFolder,
  writeCommit,
} from '@zombie/checkout';
import {
  BadInput,
  NotFound,
  shortRef,
  toPayload,
  type BaseCommit,
  type JobInput,
  type JobOutput,
  type Payload,
  type Workspace,
} from '@zombie/contracts';
import { isOutOfSpace } from '@zombie/messaging';
import type { FolderKeeper } from './folder-keeper';
import { baseOf } from './inspect';
import { checkMerges } from './merge-check';
import { mergeBase } from './update';

const DIFF_PREFIX = 'diff-';

/** The jobs on a run's branch. They need git, and no sandbox. */
export class BranchJobs {
  private swept: Promise<unknown> | undefined;

  constructor(private readonly keeper: FolderKeeper) {}

  rejoin(
    { workspace, from, unconfirmed, is_merging, ...seen }: JobInput<'rejoin'>,
    signal: AbortSignal,
  ): Promise<JobOutput<'rejoin'>> {
    return this.keeper.inRunFolders(workspace, signal, async ({ store }, signal) => {
      try {
        const head = 'url' in from ? await this.fetchHead(workspace.run, from, signal) : from;
        const landed = unconfirmed !== undefined && (await headHas(store, head, unconfirmed.commit, signal));
        const since = landed ? unconfirmed.tree : seen.since;
        if (!since) return { absent: true };
        const { snapshot, overridden } = await rejoin(store, { work: workspace.snapshot, since, head }, signal);
        // The head lacks the new base's submodules, and its files that git would ignore.
        return { head, landed, overridden, snapshot: is_merging ? await store.standOn(snapshot, signal) : snapshot };
      } catch (error) {
        if (!(error instanceof BadInput)) throw error;
        if (error instanceof NotFound && !seen.since) return { absent: true };
        const message =
          error instanceof NotFound
            ? "The run's branch is gone: it was merged or deleted. Start a new run."
            : `The run's branch cannot be read. Resume the run again once it can.\n${error.message}`;
        return { refusal: await this.keeper.masked({ label: 'repo_invalid', message }, signal) };
      }
    });
  }

  update(input: JobInput<'update'>, signal: AbortSignal): Promise<JobOutput<'update'>> {
    const { workspace, from } = input;
    return this.keeper.inRunFolders(workspace, signal, async ({ store }, signal) => {
      try {
        const base = 'url' in from ? await this.fetchHead(workspace.run, from, signal) : from;
        return await mergeBase(this.keeper, store, { ...input, base }, signal);
      } catch (error) {
        if (!(error instanceof BadInput) || isOutOfSpace(error)) throw error;
        const message = `The base cannot be merged, and the run's work is as it was. ${error.message}`;
        return { refusal: await this.keeper.masked({ label: 'repo_invalid', message }, signal) };
      }
    });
  }

  resolution(input: JobInput<'resolution'>, signal: AbortSignal): Promise<JobOutput<'resolution'>> {
    return this.keeper.inRunFolders(input.workspace, signal, ({ store }, signal) => checkMerges(store, input, signal));
  }

  commit(input: JobInput<'commit'>, signal: AbortSignal): Promise<JobOutput<'commit'>> {
    const { workspace, message, at, parent, by, is_merge, clone } = input;
    return this.keeper.inRunFolders(workspace, signal, async ({ store }, signal) => {
      if (parent) await store.loadHead(parent, signal);
      const tree = await store.load(workspace.snapshot, signal);
      const wanted = {
        tree,
        message,
        at: new Date(at),
        parents: parent && [parent.commit, ...(is_merge ? [store.base.commit] : [])],
      };
      try {
        const commit = await writeCommit(store, { ...wanted, by: { ...this.keeper.options, settings: by } }, signal);
        const [pack, moved] = await allDone([
          // What a merge has beyond the new base is far less than what it has beyond the branch.
          store.saveDelivery(commit, signal, is_merge ? store.base : parent),
          Promise.resolve(clone && baseMovedIn(clone.path, { commit, base: store.base.commit, ref: clone.ref }, store)),
        ]);
        return { commit, pack, moved };
      } catch (error) {
        if (!(error instanceof BadInput)) throw error;
        return { refusal: await this.keeper.masked({ label: 'delivery_failed', message: error.message }, signal) };
      }
    });
  }

  push(input: JobInput<'push'>, signal: AbortSignal): Promise<JobOutput<'push'>> {
    return this.keeper.inRunFolders(input.workspace, signal, async ({ store }, signal) => {
      if (input.parent) await store.loadHead(input.parent, signal);
      await store.loadDelivery(input.pack, signal);
      try {
        const { login } = await this.keeper.secrets.login({ run: input.workspace.run, url: input.url }, signal);
        const access = { hostEnv: this.keeper.options.hostEnv, signal, login };
        const [problem, moved] = await allDone([
          pushLfsObjects(store, input, access).then((problem) => problem ?? pushCommit(store.gitDir, input, access)),
          baseMovedAt(input.url, { ref: input.base_ref, commit: input.commit }, store, access),
        ]);
        return problem ? { problem: await this.keeper.secrets.mask(problem, signal) } : { problem, moved };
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
    const { blobs, hostEnv, packs } = this.keeper.options;
    const { signal } = new AbortController();
    await (this.swept ??= this.removeOldDiffs());
    await mkdir(this.keeper.root, { recursive: true });
    const folder = await mkdtemp(join(this.keeper.root, DIFF_PREFIX));
    try {
      const store = await GitStore.create({ folder, base, blobs, hostEnv, packs }, signal);
      const patch = await patchFromBase(store, await store.load(snapshot, signal), signal, first);
      const text = patch.toString();
      const masked = await this.keeper.secrets.maskPatch(text, signal);
      return await (masked === text && !isUtf8(patch) ? blobs.put(patch) : toPayload(blobs, masked));
    } finally {
      await removeFolder(folder);
    }
  }

  /** The head of the branch that a run starts from with `--after`. */
  earlierHead(run: string, from: { url: string; ref: string }, signal: AbortSignal): Promise<BaseCommit> {
    return this.fetchHead(run, from, signal).catch((error: unknown) => {
      if (!(error instanceof NotFound)) throw error;
      throw new BadInput(
        `${from.url} has no branch ${shortRef(from.ref)}. If that was merged, leave out --after. Otherwise push it.`,
      );
    });
  }

  private async fetchHead(run: string, from: { url: string; ref: string }, signal: AbortSignal): Promise<BaseCommit> {
    const { login } = await this.keeper.secrets.login({ run, url: from.url }, signal);
    const scratch = join(this.keeper.folderOf(run), 'fetch');
    return baseOf({ kind: 'remote', ...from }, { ...this.keeper.options, scratch, login }, signal);
  }

  private async removeOldDiffs(): Promise<unknown> {
    const old = (await this.keeper.names()).filter((name) => name.startsWith(DIFF_PREFIX));
    return Promise.allSettled(old.map((name) => removeFolder(join(this.keeper.root, name))));
  }
}
