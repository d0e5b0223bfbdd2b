import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pinned } from './agents';
import { scratch } from './repo';

const PROGRAMS = Object.values(pinned).map(({ program }) => program);

/** This PATH, less the agents that the machine's user has installed. Those that a test has put on it stay. */
export function withoutOwnAgents(path = '', machine = process.env.PATH ?? '') {
  const hidden = (folder: string) => {
    if (!machine.split(delimiter).includes(folder) || !PROGRAMS.some((name) => existsSync(join(folder, name))))
      return folder;
    const links = scratch();
    for (const name of readdirSync(folder))
      if (!PROGRAMS.includes(name)) symlinkSync(join(folder, name), join(links, name));
    return links;
  };
  return path.split(delimiter).map(hidden).join(delimiter);
}
