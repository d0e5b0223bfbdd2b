import type { ZombieStatus } from '@zombie/api';
import { describeOutage } from '@zombie/contracts';
import type { Settings } from '@zombie/hosting/settings';
import { EXIT, note, print, printJson, type Line } from '@zombie/terminal';
import type { Command } from 'commander';
import { action } from '../action';
import { ask } from '../client/ask';
import type { CommonOptions } from '../commands/common';
import { printCapWarnings } from '../operator/common';
import { NO_SERVER, serverOf, zombieParams } from './common';

type Show = (zombies: ZombieStatus[], server: string | undefined) => Line[];

async function showAll(settings: Settings, { json }: CommonOptions, show: Show): Promise<number> {
  const { items, server, outages, caps } = await ask(settings, async (api) => ({
    ...(await api.call('listZombies')),
    caps: (await api.call('listCapWarnings')).items,
    outages: (await api.call('listOutages')).items,
    server: await serverOf(api),
  }));
  if (json) printJson({ items }, 2);
  else if (items.length === 0) note('No zombies. Install one: zombiectl install --from DIR');
  else print(show(items, server));
  // An installed zombie has its own warning.
  for (const outage of outages)
    if (!items.some(({ name }) => outage.zombies.includes(name))) note(describeOutage(outage));
  printCapWarnings(caps);
  if (items.length > 0 && !server) note(NO_SERVER);
  return EXIT.success;
}

async function list(settings: Settings, options: CommonOptions): Promise<number> {
  const { listLines } = await import('./status-lines');
  return showAll(settings, options, listLines);
}

async function status(settings: Settings, name: string, options: CommonOptions): Promise<number> {
  const { statusLines } = await import('./status-lines');
  if (name === '') {
    return showAll(settings, options, (zombies, server) =>
      zombies.flatMap((zombie) => [{ text: '' }, ...statusLines(zombie, server)]).slice(1),
    );
  }
  const params = zombieParams(name);
  const { caps, zombie, server } = await ask(settings, async (api) => ({
    zombie: await api.call('getZombie', { params }),
    caps: (await api.call('listCapWarnings')).items,
    server: await serverOf(api),
  }));
  if (options.json) printJson(zombie, 2);
  else print(statusLines(zombie, server));
  printCapWarnings(caps);
  if (!server) note(NO_SERVER);
  return EXIT.success;
}

export default function addCommands(program: Command): void {
  action(program.command('list').description('list the installed zombies'), (settings, options) =>
    list(settings, options),
  );
  action(
    program.command('status [zombie]').description('show how a zombie is doing, or all of them'),
    (settings, options, name) => status(settings, name, options),
  );
}
