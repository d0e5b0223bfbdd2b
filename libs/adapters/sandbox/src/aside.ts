import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Finished, Sandbox, SandboxConfig } from './sandbox';

/** Runs one of the runtime's own scripts where no repo has a say: in empty folders, whose path starts with `prefix`. */
export async function runAside(
  sandbox: Sandbox,
  prefix: string,
  script: string,
  settings: Pick<SandboxConfig, 'image' | 'readOnly'> = {},
): Promise<Finished> {
  const folder = await mkdtemp(prefix);
  const folders = { checkout: join(folder, 'repo'), home: join(folder, 'home'), gitDir: join(folder, 'git') };
  try {
    await Promise.all(Object.values(folders).map((path) => mkdir(path)));
    const config = { ...folders, ...settings, env: {}, memoryBytes: 2 ** 30 };
    return await (sandbox.backEnd ?? sandbox).run(config, { script, timeoutMs: 120_000 });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
