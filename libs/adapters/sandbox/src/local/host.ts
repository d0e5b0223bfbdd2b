import { homedir } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { REPO } from '../sandbox';
import { hostDisk, within, type HostFiles } from './disk';

export interface HostMachine {
  env: NodeJS.ProcessEnv;
  /** The user's home folder. */
  home: string;
  hidden: readonly string[];
  disk: HostFiles;
}

export const hostOf = (env: NodeJS.ProcessEnv, hidden: readonly string[]): HostMachine => ({
  env,
  home: resolve(env.HOME && isAbsolute(env.HOME) ? env.HOME : homedir()),
  hidden: hidden.map((folder) => resolve(folder)),
  disk: hostDisk,
});

/** A part of the host that commands get. */
export interface Share {
  /** Host files and folders, read-only at their own paths. */
  paths: string[];
  env: Record<string, string>;
  /** Settings to write into the sandbox's home folder, by relative path. */
  homeFiles: Record<string, string>;
}

/** Sandboxed code writes beneath these, so a mount point there could be a link of its making. */
export const RESERVED = [REPO, '/sandbox'];

const NEVER = [...RESERVED, '/proc', '/sys', '/dev', '/run', '/var/run'];
const MIXED = ['/etc', '/opt', '/tmp', '/var/lib', '/var/tmp', '/srv', '/mnt', '/home'];
const MIXED_IN_HOME = ['.local/share', '.local/state', '.config', '.cache'];
const KEYS_IN_HOME = ['.ssh', '.gnupg', '.aws', '.kube', '.docker/config.json', '.netrc', '.git-credentials'];
const PROJECT_MARKS = [
  ...['.git', '.hg', '.svn', '.jj', '.envrc', '.env'],
  ...['package.json', 'pyproject.toml', 'Cargo.toml', 'go.mod', 'Gemfile', 'pom.xml', 'composer.json', 'Makefile'],
];

export const realOf = (host: HostMachine, path: string): string => host.disk.real(path) ?? path;

/** The real places of agents' logins and history, and of npm's login. A program may be installed beneath one. */
export const loginsOf = ({ env, home, disk }: HostMachine): string[] =>
  [
    ...['.claude', '.claude.json', '.codex', '.pi/agent', '.npmrc'].map((name) => join(home, name)),
    ...[env.CLAUDE_CONFIG_DIR, env.CODEX_HOME, env.PI_CODING_AGENT_DIR],
  ].flatMap((path) => (path && isAbsolute(path) ? (disk.real(path) ?? []) : []));

/** False for what is missing or hidden, and for a folder that holds much else, such as the home folder. */
export function mayShare(host: HostMachine, path: string): boolean {
  const real = host.disk.real(path);
  if (real === undefined || RESERVED.some((folder) => within(folder, path))) return false;
  if (loginsOf(host).includes(real)) return false;
  const home = realOf(host, host.home);
  const inHome = (name: string): string => join(home, name);
  const closed = [...NEVER, ...KEYS_IN_HOME.map(inHome), ...host.hidden.map((folder) => realOf(host, folder))];
  const mixed = [...MIXED, ...MIXED_IN_HOME.map(inHome)];
  return !closed.some((folder) => within(folder, real)) && !mixed.some((folder) => within(real, folder));
}

/** Whether a folder above `path` is a project. A home folder that is a dotfiles repo is not one. */
export function inProject(host: HostMachine, path: string): boolean {
  const home = realOf(host, host.home);
  for (let folder = dirname(realOf(host, path)); !within(folder, home); folder = dirname(folder)) {
    if (MIXED.includes(folder)) break;
    if (PROJECT_MARKS.some((mark) => host.disk.kind(join(folder, mark)))) return true;
  }
  return false;
}
