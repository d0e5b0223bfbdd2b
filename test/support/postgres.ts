import { execFile } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';

const DEBIAN = '/usr/lib/postgresql';

/**
 * The folder of PostgreSQL's programs, and the files that an image needs of it: Debian's, or conda-forge's in the
 * user's cache, where micromamba puts it on first use.
 */
export async function ensurePostgres() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN) : [];
  const version = versions.find((each) => existsSync(join(DEBIAN, each, 'bin/initdb')));
  if (version) return partsOf(join(DEBIAN, version, 'bin'), `/usr/share/postgresql/${version}`);

  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'zombie-runtime', 'postgres');
  // Its files name this path, so it cannot be renamed into place.
  const [prefix, complete] = [join(folder, 'env'), join(folder, 'complete')];
  if (!existsSync(complete)) {
    await rm(folder, { recursive: true, force: true });
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const places = ['--root-prefix', join(folder, 'root'), '--prefix', prefix];
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    await promisify(execFile)('micromamba', ['create', '--yes', '--quiet', ...places, ...channel, 'postgresql']).catch(
      (cause: unknown) => {
        throw new Error('These tests need PostgreSQL. Run "apt-get install postgresql", or put micromamba on PATH.', {
          cause,
        });
      },
    );
    await writeFile(complete, '');
  }
  return partsOf(join(prefix, 'bin'), join(prefix, 'share'));
}

const partsOf = (bin: string, share: string) => ({
  bin,
  programs: [
    ...['initdb', 'postgres', 'pg_ctl', 'pg_isready', 'psql'].map((name) => join(bin, name)),
    ...['plpgsql.so', 'dict_snowball.so'].map((name) => join(dirname(bin), 'lib', name)),
  ],
  folders: [share, '/usr/share/zoneinfo'].filter((path) => existsSync(path)),
});
