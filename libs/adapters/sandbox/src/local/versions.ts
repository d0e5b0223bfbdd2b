import { join } from 'node:path';
import type { Pin, PinnedTool } from '@zombie/contracts';
import { REPO } from '../sandbox';
import { mayShare, type HostMachine } from './host';
import { managersOf } from './managers';

/** One version of a tool, in a folder of its own that has a `bin`. */
export interface Installation {
  version: string;
  folder: string;
}

/** Each tool's own manager, and its names in asdf and in the tool cache of GitHub's runners. */
const NAMES: Record<PinnedTool, { manager?: string; asdf: string; cache?: string }> = {
  node: { manager: 'NODENV', asdf: 'nodejs', cache: 'node' },
  python: { manager: 'PYENV', asdf: 'python', cache: 'Python' },
  go: { manager: 'GOENV', asdf: 'golang', cache: 'go' },
  java: { manager: 'JENV', asdf: 'java' },
  ruby: { manager: 'RBENV', asdf: 'ruby', cache: 'Ruby' },
  rust: { asdf: 'rust' },
};
const PROGRAMS: Record<PinnedTool, string> = {
  node: 'node',
  python: 'python3',
  go: 'go',
  java: 'javac',
  ruby: 'ruby',
  rust: 'rustc',
};
/** Where an installation may lie in the folder that is named for its version. */
const INNER = ['', 'installation', 'go', 'x64', 'arm64'];

const rootOf = (host: HostMachine, variable: string): string =>
  managersOf(host).find((manager) => manager.variable === variable)?.root ?? '';

function placesOf(host: HostMachine, tool: PinnedTool): string[] {
  const { env, home } = host;
  const { manager, asdf, cache } = NAMES[tool];
  const data = env.XDG_DATA_HOME ?? join(home, '.local/share');
  const own: Record<PinnedTool, string[]> = {
    node: [
      join(env.NVM_DIR ?? join(home, '.nvm'), 'versions/node'),
      join(rootOf(host, 'VOLTA_HOME'), 'tools/image/node'),
      ...[env.FNM_DIR ?? join(data, 'fnm'), join(home, '.fnm')].map((root) => join(root, 'node-versions')),
      join(env.N_PREFIX ?? '/usr/local', 'n/versions/node'),
    ],
    python: [env.UV_PYTHON_INSTALL_DIR ?? join(data, 'uv/python')],
    go: [join(home, 'sdk'), '/usr/lib'],
    java: [join(env.SDKMAN_DIR ?? join(home, '.sdkman'), 'candidates/java'), join(home, '.jdks'), '/usr/lib/jvm'],
    ruby: [join(home, '.rubies'), join(home, '.rvm/rubies'), '/opt/rubies'],
    rust: [join(rootOf(host, 'RUSTUP_HOME'), 'toolchains')],
  };
  if (tool === 'rust') return own.rust;
  return [
    join(rootOf(host, `${manager}_ROOT`), 'versions'),
    join(rootOf(host, 'ASDF_DATA_DIR'), 'installs', asdf),
    join(rootOf(host, 'MISE_DATA_DIR'), 'installs', tool),
    ...own[tool],
    ...(cache ? [join(env.RUNNER_TOOL_CACHE ?? '/opt/hostedtoolcache', cache)] : []),
  ];
}

/** As `1.8.0_392`, `go1.22` or `Python 3.11.7` gives it, in three numbers. */
export function versionIn(tool: PinnedTool, text: string): string | undefined {
  const spelt = tool === 'java' ? text.replace(/\b1\.(\d)\.0_/, '$1.0.') : text;
  return /\d+(\.\d+){0,2}/.exec(spelt)?.[0].concat('.0.0').split('.', 3).join('.');
}

/** A build that is no plain release, such as `pypy3.10` or `nightly`, goes by its name. */
function versionOf({ disk }: HostMachine, tool: PinnedTool, name: string, folder: string): string | undefined {
  if (tool === 'java')
    return versionIn(tool, /^JAVA_VERSION=.*/m.exec(disk.text(join(folder, 'release')) ?? '')?.[0] ?? '');
  if (tool === 'go') return versionIn(tool, disk.text(join(folder, 'VERSION')) ?? '');
  if (tool === 'rust') return name.replace(/-\w+-(unknown|pc|apple)-.*/, '');
  return /^(?:v|ruby-|cpython-)?(\d+\.\d+\.\d+)(-linux-.*)?$/.exec(name)?.[1] ?? name;
}

/** The versions of a tool under the machine's version managers, and in the usual places. */
export function installationsOf(host: HostMachine, tool: PinnedTool): Installation[] {
  const { disk } = host;
  return placesOf(host, tool).flatMap((place) =>
    disk
      .list(place)
      .filter((name) => place !== '/usr/lib' || name.startsWith('go'))
      .flatMap((name) => {
        const folder = INNER.map((inner) => join(place, name, inner)).find(
          (path) => disk.kind(join(path, 'bin', PROGRAMS[tool])) === 'program' && mayShare(host, path),
        );
        const version = folder && versionOf(host, tool, name, folder);
        return folder && version ? [{ version, folder: disk.real(folder) ?? folder }] : [];
      }),
  );
}

/**
 * The machine as if the user had switched to the pinned versions, and variables for the sandbox alone. Each manager is
 * told a version, since it would read the repo's pin itself and refuse one that it lacks.
 */
export function switchedTo(
  host: HostMachine,
  pins: readonly Pin[],
): { host: HostMachine; env: Record<string, string> } {
  const { disk } = host;
  const [hostEnv, env] = [{ ...host.env }, {} as Record<string, string>];
  const has = (variable: string): boolean => disk.kind(rootOf(host, variable)) === 'folder';
  for (const [tool, used] of new Map(pins.map((pin) => [pin.tool, pin.used]))) {
    const { manager, asdf } = NAMES[tool];
    const folder = installationsOf(host, tool).find(({ version }) => version === used)?.folder;
    if (has('MISE_DATA_DIR'))
      Object.assign(env, { [`MISE_${tool.toUpperCase()}_VERSION`]: 'system', MISE_TRUSTED_CONFIG_PATHS: REPO });
    if (has('ASDF_DATA_DIR')) env[`ASDF_${asdf.toUpperCase()}_VERSION`] = 'system';
    if (manager && has(`${manager}_ROOT`))
      env[`${manager}_VERSION`] = managerVersion(host, manager, folder !== undefined);
    if (tool === 'rust') {
      const usual = /^default_toolchain\s*=\s*"(.*)"/m.exec(
        disk.text(join(rootOf(host, 'RUSTUP_HOME'), 'settings.toml')) ?? '',
      );
      // By name, since `cargo +nightly` needs rustup's own programs first on PATH.
      hostEnv.RUSTUP_TOOLCHAIN = folder?.split('/').at(-1) ?? hostEnv.RUSTUP_TOOLCHAIN ?? usual?.[1];
      if (!hostEnv.RUSTUP_TOOLCHAIN) delete hostEnv.RUSTUP_TOOLCHAIN;
    } else if (folder) {
      hostEnv.PATH = `${join(folder, 'bin')}:${hostEnv.PATH ?? ''}`;
      if (tool === 'java') hostEnv.JAVA_HOME = folder;
      if (tool === 'go') delete hostEnv.GOROOT;
      // The machine's settings may name the headers of its usual Node.
      if (tool === 'node' && disk.kind(join(folder, 'include/node'))) env.npm_config_nodedir = folder;
    }
  }
  // uv too reads this file, and would try to download what it names.
  const [unmet, ...others] = pins.filter(({ tool, mismatch }) => tool === 'python' && mismatch);
  if (unmet?.used && unmet.from.endsWith('.python-version') && others.length === 0) env.UV_PYTHON = unmet.used;
  return { host: { ...host, env: hostEnv }, env };
}

/** `system` means the next on PATH. pyenv takes a list, which keeps the usual Python's tools and tox's Pythons at hand. */
function managerVersion(host: HostMachine, manager: string, isSwitched: boolean): string {
  const root = rootOf(host, `${manager}_ROOT`);
  const usual = (host.env[`${manager}_VERSION`] ?? host.disk.text(join(root, 'version')))?.match(/[^\s:]+/g) ?? [];
  const versions = new Set([
    ...(isSwitched ? ['system'] : []),
    ...usual,
    'system',
    ...host.disk.list(join(root, 'versions')),
  ]);
  return [...versions].slice(0, manager === 'PYENV' ? undefined : 1).join(':');
}
