import { basename, join, relative } from 'node:path';
import { within } from './disk';
import { loginsOf, realOf, type HostMachine } from './host';
import { SYSTEM } from './toolchains';

export type Mount = RunMount | { type: 'link'; at: string; to: string };

/** The kinds that both sandboxes have. */
export type RunMount =
  | { type: 'read' | 'write'; at: string; from: string }
  | { type: 'text'; at: string; text: string }
  /** An empty, read-only folder. Other mounts may lie beneath it. */
  | { type: 'cover'; at: string };

/** What programs need from /etc: the loader, certificates, time zones and the settings of language runtimes. */
const ETC =
  /^(alternatives|ld\.so\..*|ld-musl-.*|nsswitch\.conf|services|protocols|mime\.types|os-release|debian_version|localtime|timezone|fonts|terminfo|ca-certificates|crypto-policies|java(-.*)?|maven|gradle|perl|python3[.\d]*|php|R|mono|texmf|dotnet)$/;
const ETC_CERTIFICATES = [
  ...['ssl/certs', 'ssl/cert.pem', 'ssl/openssl.cnf'],
  ...['pki/ca-trust', 'pki/java', 'pki/tls/certs', 'pki/tls/cert.pem', 'pki/tls/openssl.cnf'],
];

/** Relative to an installation. pyenv's hook is no secret, but fails `pip install` when the shims are read-only. */
const COVERED = [
  ...['etc/npmrc', 'lib/node_modules/npm/npmrc', 'node_modules/npm/npmrc', 'etc/yarnrc', 'etc/gemrc', 'etc/gitconfig'],
  ...['.npmrc', 'pip.conf', 'etc/pip.conf', '.condarc', 'condarc', 'pkgs/urls', 'pkgs/urls.txt', 'conda-meta/state'],
  ...['credentials', 'credentials.toml', '.env', '.netrc', 'settings.xml', 'conf/settings.xml', 'init.d/init.gradle'],
  'exec/pip-rehash.bash',
];
/** Folders that hold installations, and how many levels down those are. */
const NESTED: Record<string, number> = { versions: 2, installs: 2, candidates: 2, tools: 3, envs: 1, venvs: 1 };

/** The system and `shared` at their own paths, with credentials and hidden folders beneath them covered. */
export function hostMounts(host: HostMachine, shared: readonly string[], scriptFolders: readonly string[]): Mount[] {
  const { disk } = host;
  const links = SYSTEM.flatMap((at): Mount[] => {
    const to = disk.link(at);
    return to === undefined ? [] : [{ type: 'link', at, to }];
  });
  const etc = [...disk.list('/etc').filter((name) => ETC.test(name)), ...ETC_CERTIFICATES];
  const system = [...SYSTEM.filter((at) => disk.link(at) === undefined), ...etc.map((name) => join('/etc', name))];
  const closed = [host.home, ...host.hidden, ...loginsOf(host)].flatMap((folder) => disk.real(folder) ?? []);

  // A mount point beneath another mount could be a link, and needs no mount: its real path has one.
  const all = [...new Set([...system, ...shared, ...shared.map((path) => realOf(host, path))])].filter((path) =>
    disk.kind(path),
  );
  const showsIn = (outer: string, path: string): boolean =>
    outer !== path && within(outer, path) && !closed.some((folder) => within(outer, folder) && within(folder, path));
  const outers = [...all, ...links.map(({ at }) => at)];
  const binds = all
    .filter((path) => !outers.some((outer) => showsIn(outer, path)))
    .map((at) => ({ type: 'read' as const, at, from: realOf(host, at) }));

  const installations = ['/usr', '/usr/local', '/etc/maven', ...shared].flatMap((path) => installationsIn(host, path));
  const secrets = [
    ...installations.flatMap((folder) => {
      const names = new Set(disk.list(folder));
      return COVERED.filter((path) => names.has(path.split('/')[0] ?? '')).map((path) => join(folder, path));
    }),
    ...scriptFolders.flatMap((folder) =>
      disk
        .list(folder)
        .filter((name) => name.startsWith('.'))
        .map((name) => join(folder, name)),
    ),
  ].flatMap((path) => disk.real(path) ?? []);
  return [...links, ...binds, ...covers(host, binds, [...new Set([...closed, ...secrets])])];
}

/** Covers each of the real `paths` wherever one of the mounts would show it. */
export function covers(
  host: HostMachine,
  mounts: readonly { at: string; from: string }[],
  paths: readonly string[],
): RunMount[] {
  return mounts.flatMap(({ at, from }) => {
    const shown = paths.filter((path) => path !== from && within(from, path));
    return shown
      .filter((path) => !shown.some((outer) => outer !== path && within(outer, path)))
      .map((path): RunMount => {
        const inside = join(at, relative(from, path));
        if (host.disk.kind(path) === 'folder') return { type: 'cover', at: inside };
        return { type: 'text', at: inside, text: path.endsWith('.xml') ? '<settings/>\n' : '' };
      });
  });
}

function installationsIn(host: HostMachine, folder: string, levels = NESTED[basename(folder)] ?? 0): string[] {
  if (levels === 0) return [folder, ...(host.disk.kind(join(folder, 'envs')) ? envsIn(host, folder) : [])];
  // One that is an installation itself has no more beneath it.
  if (host.disk.kind(join(folder, 'bin'))) return installationsIn(host, folder, 0);
  return [folder, ...host.disk.list(folder).flatMap((name) => installationsIn(host, join(folder, name), levels - 1))];
}

const envsIn = (host: HostMachine, folder: string): string[] =>
  host.disk.list(join(folder, 'envs')).map((name) => join(folder, 'envs', name));
