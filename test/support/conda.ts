import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

// The packages' files name their path, so the folder cannot be renamed into place.
const INSTALL = `test -e complete || { rm -rf root env && micromamba create --yes --quiet --root-prefix "$PWD/root" \
  --prefix "$PWD/env" --override-channels --channel conda-forge "$@" && touch complete; }`;

/** The folder of conda-forge's `packages` in the user's cache, where micromamba puts them on first use. */
export async function ensureCondaPackages(name: string, packages: string[], advice: string) {
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'zombie-runtime', name);
  const prefix = join(folder, 'env');
  if (existsSync(join(folder, 'complete'))) return prefix;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  // Several test files may ask at once.
  await promisify(execFile)('flock', ['lock', 'sh', '-c', INSTALL, 'sh', ...packages], { cwd: folder }).catch(
    (cause: unknown) => {
      throw new Error(advice, { cause });
    },
  );
  return prefix;
}
