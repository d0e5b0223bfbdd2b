import { join } from 'node:path';
import { pushCommit, trySigning } from '@zombie/checkout';
import { BadInput, toPayload, upstreamOf, type JobInput, type JobOutput } from '@zombie/contracts';
import { isOutOfSpace } from '@zombie/messaging';
import { boundedDiff } from '@zombie/verify';
import { BranchJobs } from './branch-jobs';
import { checks } from './checks';
import { FolderKeeper } from './folder-keeper';
import { guard } from './guard';
import { baseOf, describeRepo } from './inspect';
import { patchToRead, withSecretsHidden } from './review-diff';
import { SandboxJobs } from './sandbox-jobs';

/** The gate-runner's jobs. Those here only read the repo or the change. */
export class JobRunner extends FolderKeeper {
  readonly inSandbox = new SandboxJobs(this);
  readonly onBranch = new BranchJobs(this);

  inspect(input: JobInput<'inspect'>, signal: AbortSignal): Promise<JobOutput<'inspect'>> {
    const { run, source, from } = input;
    const url = upstreamOf(source)?.url ?? '';
    return this.fromScratch(run, signal, async (signal) => {
      try {
        const { login, pushes } = await this.secrets.login({ run, url }, signal);
        const scratch = join(this.folderOf(run), 'fetch');
        const base = from
          ? await this.onBranch.earlierHead(run, from, signal)
          : await baseOf(source, { ...this.options, scratch, login }, signal);
        const { store } = await this.foldersOf(run, base, signal);
        const access = { hostEnv: this.options.hostEnv, signal, login };
        const problem = pushes && (await pushCommit(store.gitDir, { url, commit: base.commit }, access));
        if (problem) throw new BadInput(problem);
        await trySigning(store, { ...this.options, settings: input.commit }, signal);
        const found = await describeRepo(store, input, { ...this.options, secrets: this.secrets }, signal);
        return 'refusal' in found ? { refusal: await this.masked(found.refusal, signal) } : found;
      } catch (error) {
        if (!(error instanceof BadInput) || isOutOfSpace(error)) throw error;
        return { refusal: await this.masked({ label: 'repo_invalid', message: error.message }, signal) };
      }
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
}
