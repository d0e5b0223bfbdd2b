import { Module } from '@nestjs/common';
import { EventStoreModule } from '@zombie/event-store';
import { startService, type RunningService, type ServiceContext } from '@zombie/messaging';
import type { Sandbox } from '@zombie/sandbox';
import { GateRunner } from './gate-runner';
import { GateRunnerController } from './gate-runner.controller';
import { JobRunner } from './jobs/job-runner';
import { VaultClient } from './vault-client';

export interface GateRunnerSettings {
  /** The folder for checkouts. No other gate-runner may use it at the same time. */
  root: string;
  cache?: { folder: string; maxBytes: number };
  sandbox: () => Promise<Sandbox>;
  hostEnv: NodeJS.ProcessEnv;
  signers?: string;
}

const SWEEP_MS = 30_000;

@Module({
  imports: [EventStoreModule],
  controllers: [GateRunnerController],
  providers: [GateRunner],
})
class GateRunnerModule {}

export async function startGateRunner(context: ServiceContext, settings: GateRunnerSettings): Promise<RunningService> {
  const keys = new VaultClient(context.bus.calls, context.log);
  const onWait = (run: string): Disposable => {
    context.log.warn({ run }, `a run waits for room on the disk of ${settings.root}`);
    return context.bus.liveness.hold('disk', run);
  };
  const onHold = (checkout: string): Disposable => {
    const held = [
      context.bus.liveness.hold('checkout', checkout),
      context.bus.direct.serve(checkout, (job, traceparent) => service.get(GateRunner).answer(job, traceparent)),
    ];
    return { [Symbol.dispose]: () => held.forEach((each) => each[Symbol.dispose]()) };
  };
  const { blobs, direct, tunnels } = context.bus;
  const links = { takeOrders: direct.serve.bind(direct), openTunnel: tunnels.open.bind(tunnels) };
  const jobRunner = new JobRunner({ ...settings, blobs, keys, onWait, onHold, links });
  const service = await startService(GateRunnerModule, context, [{ provide: JobRunner, useValue: jobRunner }]);
  if (!context.takesWork) return service;
  const runner = service.get(GateRunner);
  const sweeping = setInterval(() => void runner.sweep(), SWEEP_MS);
  return {
    async close(): Promise<void> {
      keys.stopping = true;
      jobRunner.letGo();
      clearInterval(sweeping);
      await runner.sweep();
      await Promise.all([runner.drain(), service.close()]).finally(() => jobRunner.close());
    },
  };
}
