import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { BadInput } from '@zombie/contracts';
import { EXIT, note, onInterrupt, print, printJson } from '@zombie/terminal';
import { deliverOwed } from './client/local-repo';
import { RunClient } from './client/run-client';
import type { Host } from './host-file';
import { startHosting, type HostingPlan } from './hosting';
import type { ServeOptions } from './serve-options';
import type { Settings } from './settings';

const DEFAULT_GRPC_PORT = 7421;
const DELIVERY_MS = 500;

/** Creates the branches of runs on this machine's repos as they end, whoever started them. */
async function keepDelivering(settings: Settings, remote: Host, stopping: AbortSignal): Promise<void> {
  const givenUp = new Set<string>();
  const connection = { isRemote: true, get: () => Promise.resolve(remote), forget: () => undefined };
  const api = new RunClient(connection, { ...settings, isImpatient: true });
  while (!stopping.aborted) {
    await sleep(DELIVERY_MS, undefined, { signal: stopping }).catch(() => undefined);
    // A command that follows the run is doing the same just then.
    await deliverOwed(settings, api, { givenUp, afterMs: stopping.aborted ? 0 : DELIVERY_MS });
  }
}

/** A link to the console, and the lines that show it. */
export interface ConsoleLink {
  url: string;
  lines: string[];
}

export interface ServerPlan extends Omit<HostingPlan, 'role'> {
  /** What is said to be ready. */
  title: string;
  /** One service alone has none: it is started by a supervisor, whose log is no place for a link. */
  consoleLink?: (host: Host | undefined) => Promise<ConsoleLink | undefined>;
}

/** Hosts services until the process is told to stop, and resolves to the exit code. */
export async function serve(plan: ServerPlan, options: ServeOptions): Promise<number> {
  // On a machine with much memory, V8 would let the heap grow to four times what is live.
  setFlagsFromString('--heap-growing-percent=100');
  const stopping = new AbortController();
  const stopped = new Promise((resolve) => stopping.signal.addEventListener('abort', resolve));
  using _ = onInterrupt(() => stopping.abort());
  // Whoever asks for any free port wants no clash with another server.
  const grpcPort = options.grpcPort ?? (options.httpPort === 0 ? 0 : DEFAULT_GRPC_PORT);
  const listening = { address: options.listen, port: options.httpPort, grpcPort };
  const hosting = await startHosting({
    ...plan,
    role: 'server',
    listening,
    natsPort: options.natsPort,
    stopping: stopping.signal,
  }).catch((error: NodeJS.ErrnoException) => {
    if (error.syscall !== 'listen') throw error;
    throw new BadInput(`${error.message}. Choose another --http-port (0 picks a free one) or --listen address.`);
  });
  const api_url = hosting.host?.api_url;
  const link = await plan.consoleLink?.(hosting.host);
  const ready = `${plan.title} is ready${api_url ? ` at ${api_url}` : ''}. Ctrl-C stops it.`;
  if (options.json) printJson({ ready: true, services: plan.services, api_url, console_url: link?.url });
  else print([ready, ...(link?.lines ?? [])].map((text) => ({ text })));
  await Promise.all([
    stopped,
    hosting.host && plan.lock && keepDelivering(plan.settings, hosting.host, stopping.signal),
  ]);
  note("Stopping, once the model calls and the built-in agent's commands have finished. Ctrl-C again stops at once.");
  await hosting.stop();
  return EXIT.success;
}
