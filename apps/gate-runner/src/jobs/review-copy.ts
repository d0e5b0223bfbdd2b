import type { Checkout, GitStore, Layer } from '@zombie/checkout';
import type { JobInput } from '@zombie/contracts';
import type { SandboxConfig } from '@zombie/sandbox';
import { runTool, type FindSecrets, type SandboxToolResult } from '@zombie/sandbox-tools';
import type { SandboxCall } from '@zombie/tools';
import type { Shared } from './agent-workspace';
import { CheckoutSandbox } from './checkout-sandbox';
import type { DiskGuard } from './disk/guard';
import type { SetupJob } from './setup-runner';
import { committedConfig } from './sandbox-config';

/** The reviewer's checkout. No snapshot is ever taken of it, and its commands reach no host. */
export class ReviewCopy {
  readonly sandbox: CheckoutSandbox;
  private readonly disk: DiskGuard;
  private made: { copy: number | undefined; config: SandboxConfig } | undefined;

  constructor(
    private readonly store: GitStore,
    readonly checkout: Checkout,
    { disk, idle }: Shared,
    private readonly layerOf: (tree: string, job: SetupJob) => Promise<Layer>,
  ) {
    this.disk = disk;
    this.sandbox = new CheckoutSandbox(store, this.checkout, idle, false);
  }

  async close(): Promise<void> {
    await this.sandbox.rest();
    this.disk.forget(this.checkout);
  }

  /** A review's calls share one copy, and the next review gets a clean one. */
  async tool(
    { workspace, call, copy, max_bytes: maxBytes }: JobInput<'tool'> & { call: SandboxCall },
    job: SetupJob & { findSecrets: FindSecrets; onRun: () => void },
  ): Promise<SandboxToolResult> {
    const { signal } = job;
    const tree = await this.store.load(workspace.snapshot, signal);
    const wanted = { tree, layer: await this.layerOf(tree, job), plan: { ...job.plan, allow: [] } };
    return this.sandbox.use(job.sandbox, wanted.plan, (lasting) =>
      this.disk.use(this.checkout, lasting, { share: 1 / 2, isRepeatable: false }, async (sandbox) => {
        if (this.disk.wasCleared(this.checkout) || this.made?.copy !== copy) this.made = undefined;
        if (!this.made) await lasting.close();
        this.made ??= { copy, config: await committedConfig(this.store, this.checkout, wanted, signal) };
        job.onRun();
        return runTool(sandbox, this.made.config, call, { maxBytes, signal, findSecrets: job.findSecrets });
      }),
    );
  }
}
