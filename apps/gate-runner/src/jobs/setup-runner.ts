import { SnapshotProblem, type Checkout, type GitStore, type Layer } from '@zombie/checkout';
import type { Plan } from '@zombie/contracts';
import { runSetup, type Verdict } from '@zombie/gates';
import type { Sandbox } from '@zombie/sandbox';
import { NoRoom, type DiskGuard, type DiskGuardOptions } from './disk/guard';
import { committedConfig } from './sandbox-config';

const SETUP_MS = 30 * 60_000;
/** What set-up makes is copied to the agent's checkout and the gates', which then need room to work. */
const SETUP_TERMS: DiskGuardOptions = { share: 1 / 4, isRepeatable: true };

export type SetupJob = { sandbox: Sandbox; plan: Plan; signal: AbortSignal };
/** With no layer, set-up failed. With no verdict, there was none to run. */
export type BuiltLayer = { layer: Layer; verdict: Verdict | null } | { layer: null; verdict: Verdict };
type Wanted = { tree: string; start: Layer; network: 'setup' | 'none' };

export const failureOf = ({ problem, exitCode }: Verdict): string => problem ?? `It exited with code ${exitCode}.`;

/** Runs the plan's set-up in a checkout of its own, which then holds the pristine copy of its layer. */
export class SetupRunner {
  constructor(
    private readonly store: GitStore,
    private readonly disk: DiskGuard,
  ) {}

  async run(checkout: Checkout, wanted: Wanted, job: SetupJob): Promise<BuiltLayer> {
    await checkout.remove();
    let built: BuiltLayer | undefined;
    try {
      built = await this.disk.use(checkout, job.sandbox, SETUP_TERMS, (sandbox) =>
        this.setUp(checkout, wanted, { ...job, sandbox }),
      );
      if (built.layer && this.disk.wasCleared(checkout)) throw new NoRoom();
      return built;
    } finally {
      this.disk.forget(checkout);
      if (!built?.layer) await checkout.remove();
    }
  }

  private async setUp(
    checkout: Checkout,
    { tree, start, network }: Wanted,
    { sandbox, plan, signal }: SetupJob,
  ): Promise<BuiltLayer> {
    const config = {
      ...(await committedConfig(this.store, checkout, { tree, layer: start, plan }, signal)),
      ownsGit: true,
    };
    await checkout.openForSetup(signal);
    const verdict = await runSetup(sandbox, config, {
      command: plan.setup ?? '',
      timeoutMs: SETUP_MS,
      network,
      signal,
    });
    signal.throwIfAborted();
    if (!verdict.passed) return { layer: null, verdict };
    try {
      return { layer: await checkout.freeze(signal), verdict };
    } catch (error) {
      if (!(error instanceof SnapshotProblem)) throw error;
      return {
        layer: null,
        verdict: { ...verdict, passed: false, problem: `Its output cannot be kept: ${error.message}` },
      };
    }
  }
}
