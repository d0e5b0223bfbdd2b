import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';

const onPath = (name: string) =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));

/** The path of grpcurl: on PATH, or in the user's cache, where micromamba puts it on first use. */
export async function ensureGrpcurl() {
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'zombie-runtime', 'bin');
  const cached = join(folder, 'grpcurl');
  const found = onPath('grpcurl') ?? (existsSync(cached) && cached);
  if (found) return found;
  const micromamba = onPath('micromamba');
  if (!micromamba) {
    throw new Error(
      'These tests need grpcurl or micromamba on PATH. Run "brew install grpcurl", ' +
        '"conda install -c conda-forge grpcurl" or "go install github.com/fullstorydev/grpcurl/cmd/grpcurl@latest".',
    );
  }
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const scratch = await mkdtemp(`${cached}-`);
  try {
    const prefix = join(scratch, 'env');
    const places = ['--root-prefix', join(scratch, 'root'), '--prefix', prefix];
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    await promisify(execFile)(micromamba, ['create', '--yes', '--quiet', ...places, ...channel, 'grpcurl']);
    // It is one static file. Renamed into place, it is never seen half-written.
    await copyFile(join(prefix, 'bin', 'grpcurl'), join(scratch, 'grpcurl'));
    await rename(join(scratch, 'grpcurl'), cached);
    return cached;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
