import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import type { HostMachine } from './host';

const Names = z.record(z.string(), z.unknown()).catch({});
const Manifest = z.object({ dependencies: Names, optionalDependencies: Names, peerDependencies: Names });

/** The installed npm package that holds a real path. */
export const packageOf = (path: string): string | undefined =>
  /^.*\/node_modules\/(@[^/]+\/)?[^/.][^/]*(?=\/|$)/.exec(path)?.[0];

function dependenciesOf({ disk }: HostMachine, folder: string): string[] {
  try {
    const manifest = Manifest.parse(JSON.parse(disk.text(join(folder, 'package.json')) ?? ''));
    return Object.values(manifest).flatMap((names) => Object.keys(names));
  } catch {
    return [];
  }
}

/** Where Node finds the package `name` from the folder `from`: the node_modules folder, and the real package. */
export function dependency(
  host: HostMachine,
  from: string,
  name: string,
): { modules: string; real: string } | undefined {
  for (let folder = from; folder !== '/'; folder = dirname(folder)) {
    const modules = basename(folder) === 'node_modules' ? folder : join(folder, 'node_modules');
    const real = host.disk.real(join(modules, name));
    // One that leads elsewhere is a link to a project's sources.
    if (real) return packageOf(real) === real ? { modules, real } : undefined;
  }
  return undefined;
}

/** A package, with all that it depends on. */
export function withDependencies(host: HostMachine, root: string): string[] {
  const [packages, links] = [new Set([root]), new Set<string>()];
  for (const folder of packages) {
    for (const name of dependenciesOf(host, folder)) {
      const found = dependency(host, folder, name);
      if (!found) continue;
      const isLink = found.real !== join(found.modules, name);
      // pnpm and Bun put links beside each package, which show only with their folder. One further up holds much else.
      if (isLink && found.modules !== folder.replace(/\/(@[^/]+\/)?[^/]+$/, '')) continue;
      if (isLink) links.add(found.modules);
      packages.add(found.real);
    }
  }
  return [...packages, ...links];
}
