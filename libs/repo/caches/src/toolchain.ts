import { lstat, mkdir, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { SandboxUnavailable, type Sandbox, type SandboxConfig } from '@zombie/sandbox';

const LOOK_MS = 60_000;
const PROGRAMS = `node npm pnpm yarn bun deno python python3 uv poetry go cargo rustc java mvn gradle ruby bundle php
  composer dotnet cc c++ gcc clang make cmake`.split(/\s+/);

/** Asking each program for its version would take seconds. A version manager's shim stays the same, so its versions count. */
const script = (programs: readonly string[]): string => `cat probe
env | grep -v '^HOSTNAME=' | sort
cat /etc/os-release "$RUSTUP_HOME/settings.toml" "$PYENV_ROOT/version" "$RBENV_ROOT/version" "$NODENV_ROOT/version"
find "$HOME" -type f | sort | xargs cat
stat -Lc '%n %s %Y' $(for program in ${programs.join(' ')}; do command -v $program; done) \\
  "$RUSTUP_HOME"/toolchains/*/bin/rustc "$PYENV_ROOT"/versions/*/bin/python "$RBENV_ROOT"/versions/*/bin/ruby \\
  "$NODENV_ROOT"/versions/*/bin/node "$ASDF_DATA_DIR"/installs/*/* "$MISE_DATA_DIR"/installs/*/* "$VOLTA_HOME"/tools/image/*/*
true`;

export interface Toolchain {
  /** It changes with the sandbox's programs, variables and settings. */
  description: string;
  /** Whether reading a file there sets its access time, by which set-up's inputs are known. */
  showsReads: boolean;
}

/** Looks at the sandbox from inside. `config` names folders that do not exist yet. Runs no repo code. */
export async function examineToolchain(
  sandbox: Sandbox,
  config: SandboxConfig,
  { setup, signal }: { setup: string; signal: AbortSignal },
): Promise<Toolchain> {
  const probe = join(config.checkout, 'probe');
  await Promise.all([config.checkout, config.home].map((folder) => mkdir(folder, { recursive: true })));
  await writeFile(probe, '\n');
  await utimes(probe, 0, 0);
  const programs = [...new Set([...PROGRAMS, ...(setup.match(/\b[a-z][\w.+-]*/g) ?? [])])];
  const done = await sandbox.run(config, { script: script(programs), timeoutMs: LOOK_MS, signal });
  signal.throwIfAborted();
  if (done.exitCode !== 0)
    throw new SandboxUnavailable(`The sandbox could not run a command: ${done.stderr.toString()}`);
  return { description: done.stdout.toString(), showsReads: (await lstat(probe)).atimeMs > 0 };
}
