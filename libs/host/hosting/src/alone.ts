import { BadInput, type ServiceName } from '@zombie/contracts';
import { runProgram } from '@zombie/terminal';
import { Command } from 'commander';
import { freeCheckouts } from './checkouts';
import { tuneEngine } from './engine';
import { createHome, lockHome } from './host-file';
import { openSandbox } from './sandbox';
import { serve } from './serve';
import { listening, type ServeOptions } from './serve-options';
import { noKey, readSettings, type Settings } from './settings';
import type { Starter } from './starter';

async function serveAlone(
  settings: Settings,
  service: ServiceName,
  start: Starter,
  options: ServeOptions,
): Promise<number> {
  if (!settings.natsUrl) {
    throw new BadInput('Set NATS_URL to the NATS server that the services share, or run them all with "zombiectl up".');
  }
  if (service === 'agent-executor' && !settings.modelAccess) throw noKey();
  createHome(settings);
  // A gate-runner that cannot sandbox would take jobs from those that can.
  if (service === 'gate-runner') await freeCheckouts(settings).then(() => openSandbox(settings));
  // The first ingress on a data folder is the one that commands there find.
  const lock = service === 'ingress' ? await lockHome(settings) : undefined;
  return serve({ settings, services: [service], start, lock, title: service }, options);
}

/** The whole of a service's own program. */
export function runAlone(service: ServiceName, start: Starter): Promise<void> {
  tuneEngine();
  const program = listening(new Command(service).description(`Runs the ${service} service, against NATS_URL.`))
    .option('--json', 'say that it is ready as JSON')
    .exitOverride()
    .action(async (options: ServeOptions) => {
      process.exitCode = await serveAlone(readSettings(), service, start, options);
    });
  return runProgram(program);
}
