import { randomBytes } from 'node:crypto';
import { messageOf } from '@zombie/contracts';
import { ensureProgram, startNats } from '@zombie/embedded';
import { Bus } from '@zombie/messaging';
import { createLog } from '@zombie/telemetry';
import { note } from '../display/output';
import { fingerprint, inHome, type Settings } from '../settings';
import { announce, withdraw, type Host, type Lock } from './host-file';
import type { ServiceName } from './service-names';
import { starters, type Listening } from './services';

export interface HostingPlan {
  settings: Settings;
  role: Host['role'];
  services: readonly ServiceName[];
  /** The data folder's lock, which is released at the end. The embedded NATS server needs it, as does host.json. */
  lock: Lock | undefined;
  listening?: Listening;
  natsPort?: number;
}

export interface Hosting {
  /** Set when ingress is among the services. */
  host: Host | undefined;
  stop(): Promise<void>;
}

const ANY_LOOPBACK_PORT: Listening = { address: '127.0.0.1', port: 0, grpcPort: 0 };

type Undo = (() => unknown)[];

async function embedNats({ settings, natsPort, lock }: HostingPlan, undo: Undo): Promise<string> {
  const program = await ensureProgram('nats-server', settings.env, note);
  const server = await startNats({ program, storeDir: inHome(settings, 'nats'), port: natsPort, inheritFd: lock?.fd });
  let wanted = true;
  undo.push(() => {
    wanted = false;
    return server.stop();
  });
  void server.exited.then(() => {
    if (!wanted) return;
    // Nothing can be recorded any more, so nothing may go on. This is a crash, which the log is made to survive.
    note('The embedded NATS server has died. Unfinished runs go on with "zombiectl up" or "zombiectl run wait".');
    withdraw(settings);
    process.exit(1);
  });
  return server.url;
}

/** Runs services in this process, over NATS_URL or else an embedded server. */
export async function startHosting(plan: HostingPlan): Promise<Hosting> {
  const { settings, role, lock } = plan;
  const log = role === 'server' ? createLog('info') : createLog('warn', inHome(settings, 'runtime.log'));
  const undo: Undo = [() => lock?.release(), () => lock && withdraw(settings)];
  const stop = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) {
      await Promise.resolve()
        .then(step)
        .catch((error: unknown) => log.warn(`while stopping: ${messageOf(error)}`));
    }
  };

  try {
    const bus = await Bus.connect(settings.natsUrl ?? (await embedNats(plan, undo)));
    undo.push(() => bus.close());

    // A new one for each start, so that no token that works is left on disk.
    const token = settings.token ?? `zr_${randomBytes(32).toString('base64url')}`;
    let host: Host | undefined;
    let grpc_address: string | undefined;
    for (const name of plan.services.toReversed()) {
      const context = {
        bus,
        log: log.child({ service: name }),
        takesWork: role !== 'reader',
        alwaysOn: role === 'server',
      };
      const service = await starters[name](context, settings, { ...(plan.listening ?? ANY_LOOPBACK_PORT), token });
      undo.push(() => service.close());
      grpc_address ??= service.grpcAddress;
      if (service.url) host = { api_url: service.url, token, role, model: fingerprint(settings.modelAccess) };
    }
    if (host && lock) announce(settings, host, { grpc_address });
    return { host, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
