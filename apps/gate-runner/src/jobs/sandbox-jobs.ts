import { messageOf, plainText, toPayload, type Execution, type JobInput, type JobOutput } from '@zombie/contracts';
import type { Verdict } from '@zombie/gates';
import { isOutOfSpace } from '@zombie/messaging';
import { SandboxUnavailable } from '@zombie/sandbox';
import { readTests } from '@zombie/test-results';
import { isRepeatable, toolNamed } from '@zombie/tools';
import type { ToolJob } from './agent-workspace';
import { keepResult, keptResult } from './base-results';
import { NoRoom } from './disk/guard';
import { isBelow } from './disk/shares';
import type { FolderKeeper } from './folder-keeper';
import { pictureOutput } from './picture-output';
import type { RunFolders } from './run-folders';

/** The jobs that run the repo's or the agent's code. */
export class SandboxJobs {
  constructor(private readonly keeper: FolderKeeper) {}

  setup({ workspace }: JobInput<'setup'>, signal: AbortSignal): Promise<JobOutput<'setup'>> {
    return this.keeper.fromScratch(workspace.run, signal, async (signal) => {
      const folders = await this.keeper.foldersOf(workspace.run, workspace.base, signal);
      try {
        const sandbox = await this.keeper.options.sandbox().catch((error: unknown) => {
          throw new SandboxUnavailable(messageOf(error));
        });
        const { verdict, refusal, cachedAt, because, isCold } = await folders.setup({
          sandbox,
          plan: workspace.plan,
          signal,
        });
        // Its copies must not stand in the way of the runs that are under way.
        if (!refusal && isBelow('reserve', this.keeper.disk.disk)) throw new NoRoom();
        return {
          execution: verdict && (await this.executionOf(verdict, signal)),
          refusal: refusal && (await this.keeper.masked(refusal, signal)),
          cached_at: cachedAt,
          outdated_by: because,
          is_cold: isCold || undefined,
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
      const refusal = await this.keeper.secrets.refusalOf(input.call, signal);
      if (refusal) return { output: { text: refusal }, is_error: true, snapshot: null };
      const job = {
        sandbox: await this.keeper.options.sandbox(),
        plan: input.workspace.plan,
        signal,
        findSecrets: (text: string) => this.keeper.secrets.spans(text, signal),
        onRun: () => void (hasRun = true),
        onWait: () => this.keeper.options.onWait?.(input.workspace.run),
      };
      try {
        const { text, isError, isMasked, picture, snapshot } = await folders.tool(input, job);
        if (picture) return await pictureOutput(this.keeper.options.blobs, text, picture);
        const masked = isMasked ? text : await this.keeper.secrets.mask(text, signal);
        const sandbox = input.copy ? undefined : folders.agent.state;
        return { output: await toPayload(this.keeper.options.blobs, masked), is_error: isError, snapshot, sandbox };
      } catch (error) {
        // Its result will not reach the log, so the next call starts from the recorded snapshot.
        if (!onlyReads && !input.copy) folders.agent.checkout.distrust();
        throw error;
      }
    };
    const mayRepeat = (): boolean => isRepeatable(input.call) || !hasRun;
    return this.keeper.inRunFolders(input.workspace, signal, work, { mayRepeat, onlyReads: onlyReads && !input.copy });
  }

  record({ workspace }: JobInput<'record'>, signal: AbortSignal): Promise<JobOutput<'record'>> {
    return this.keeper.inRunFolders(workspace, signal, async ({ agent }, signal) => ({
      snapshot: await agent.recordLate(workspace, signal),
    }));
  }

  gate(input: JobInput<'gate'>, signal: AbortSignal): Promise<JobOutput<'gate'>> {
    return this.keeper.inRunFolders(input.workspace, signal, async (folders, signal) => {
      const job = { sandbox: await this.keeper.options.sandbox(), plan: input.workspace.plan, signal };
      const kept = await keptResult(folders, input, this.keeper.options.blobs, signal);
      if (kept) return kept;
      const { rewritten, left_off, ...verdict } = await folders.gate(input, job);
      const execution = await this.executionOf(verdict, signal);
      await keepResult(folders, input, this.keeper.options.blobs, execution);
      return { ...execution, ...(rewritten && { rewritten }), ...(left_off && { left_off }) };
    });
  }

  private async executionOf(verdict: Verdict, signal: AbortSignal): Promise<Execution> {
    const { passed, exitCode, durationMs } = verdict;
    const mask = (text = ''): Promise<string> => this.keeper.secrets.mask(text, signal);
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
      stdout: await toPayload(this.keeper.options.blobs, stdout),
      stderr: await toPayload(this.keeper.options.blobs, stderr),
      duration_ms: Math.round(durationMs),
      ...(tests && { tests }),
    };
  }
}
