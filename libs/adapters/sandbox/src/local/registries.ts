import { dirname, isAbsolute, join } from 'node:path';
import { stringify as stringifyYaml } from 'yaml';
import { inProject, mayShare, realOf, type HostMachine, type Share } from './host';
import {
  keepKeys,
  keepLines,
  keepMavenRepositories,
  keepToml,
  parsed,
  parseYaml,
  withoutCredentials,
} from './settings-files';

const NPM = '(@[^:]+:)?registry|(https?[-_])?proxy|no[-_]?proxy|cafile|strict[-_]ssl|nodedir|disturl';
const NPM_LOCKFILE = 'omit[-_]lockfile[-_]registry[-_]resolved|replace[-_]registry[-_]host';
const PIP = '(extra[-_])?index[-_]url|find[-_]links|no[-_]index|trusted[-_]host|cert|proxy|(default[-_])?timeout';
const GO = 'GO(PROXY|SUMDB|NOSUMDB|NOPROXY|PRIVATE|INSECURE)';
const anyOf = (...patterns: string[]): RegExp => new RegExp(`^(${patterns.join('|')})$`, 'i');

const PROXY_VARIABLE = anyOf('(https?|all|no)_proxy', 'YARN_HTTPS?_PROXY');
const VARIABLE = anyOf(
  `npm_config_(${NPM}|${NPM_LOCKFILE})`,
  'YARN_(REGISTRY|NPM_REGISTRY_SERVER|HTTPS_CA_FILE_PATH)|COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS)',
  `PIP_(${PIP})`,
  'UV_((DEFAULT_)?INDEX|(EXTRA_)?INDEX_URL|FIND_LINKS|NATIVE_TLS|INSECURE_HOST)',
  'CARGO_(REGISTRIES_\\w+_(INDEX|PROTOCOL)|HTTP_(PROXY|CAINFO))|RUSTUP_(DIST_SERVER|UPDATE_ROOT|AUTO_INSTALL)',
  GO,
  'SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CA(INFO|PATH)|NIX_SSL_CERT_FILE',
);
const CARGO_KEY = anyOf(
  'source\\..+\\.(replace-with|registry)|registries\\..+\\.(index|protocol)',
  'http\\.(proxy|cainfo|check-revoke|multiplexing)|net\\.(retry|git-fetch-with-cli)',
);
const UV_KEY = anyOf(
  '(pip\\.)?((extra-)?index-url|find-links)|native-tls|allow-insecure-host',
  'index\\.(name|url|default|explicit)',
);
const YARN_KEY = anyOf('(npmScopes\\..+\\.)?npmRegistryServer|https?Proxy|(httpsCa|ca)FilePath|enableStrictSsl');

export interface Registries extends Share {
  /** Only for commands with the machine's network: elsewhere they would divert a test from its own loopback server. */
  proxyEnv: Record<string, string>;
}

/** The machine's registry, proxy and certificate settings, without credentials. */
export function chooseRegistries(host: HostMachine): Registries {
  const variables = (name: RegExp): Record<string, string> =>
    Object.fromEntries(
      Object.entries(host.env)
        .filter(([key]) => name.test(key))
        .map(([key, value = '']) => [key, withoutCredentials(value)]),
    );
  const env = variables(VARIABLE);
  const homeFiles = settingsFiles(host);
  // Certificates and local package folders that the kept settings name.
  const named = [...Object.values(env), ...Object.values(homeFiles)].flatMap((text) =>
    [...text.matchAll(/(?<=^|[\s="']|file:\/\/)\/[^\s"',:]+/g)].map(([path]) => path.replace(/\/$/, '')),
  );
  const paths = [...new Set(named)].filter(
    (path) => mayShare(host, path) && (host.disk.kind(path) !== 'folder' || !inProject(host, join(path, 'any'))),
  );
  return { paths, env, homeFiles, proxyEnv: variables(PROXY_VARIABLE) };
}

/** The tools' settings files as they are, with any logins. Of several, the last wins, but for Maven the first. */
export type SettingsTexts = Record<'npm' | 'pip' | 'maven', (string | undefined)[]> &
  Record<'yarn' | 'berry' | 'uv' | 'go' | 'cargo' | 'cargoLogins' | 'bundler', string | undefined>;

export function settingsTexts(host: HostMachine): SettingsTexts {
  const { env, home, disk } = host;
  // A relative path would be read from the current folder, which may be the repo.
  const read = (...paths: (string | undefined)[]): (string | undefined)[] =>
    paths.map((path) => (path && isAbsolute(path) ? disk.text(path) : undefined));
  const first = (...paths: (string | undefined)[]): string | undefined => read(...paths).find(Boolean);
  const config = env.XDG_CONFIG_HOME ?? join(home, '.config');
  const cargo = env.CARGO_HOME ?? join(home, '.cargo');
  return {
    npm: read(
      '/etc/npmrc',
      env.NPM_CONFIG_GLOBALCONFIG ?? env.npm_config_globalconfig ?? besideProgram(host, 'node', '../etc/npmrc'),
      join(config, 'pnpm/rc'),
      env.NPM_CONFIG_USERCONFIG ?? env.npm_config_userconfig ?? join(home, '.npmrc'),
    ),
    pip: read(
      '/etc/xdg/pip/pip.conf',
      '/etc/pip.conf',
      join(home, '.pip/pip.conf'),
      join(config, 'pip/pip.conf'),
      env.PIP_CONFIG_FILE,
    ),
    maven: mavenSettings(host),
    yarn: first(join(home, '.yarnrc'))?.replace(/^"?([^\s"]+)"? +/gm, '$1='),
    berry: first(join(home, '.yarnrc.yml')),
    uv: first(env.UV_CONFIG_FILE, join(config, 'uv/uv.toml'), '/etc/uv/uv.toml'),
    go: first(env.GOENV ?? join(config, 'go/env')),
    cargo: first(join(cargo, 'config.toml'), join(cargo, 'config')),
    cargoLogins: first(join(cargo, 'credentials.toml'), join(cargo, 'credentials')),
    bundler: first(env.BUNDLE_USER_CONFIG ?? join(home, '.bundle/config')),
  };
}

function settingsFiles(host: HostMachine): Record<string, string> {
  const texts = settingsTexts(host);
  const lines = (settings: Map<string, string>, line = (key: string, value: string) => `${key}=${value}`): string =>
    [...settings].map(([key, value]) => `${line(key, value)}\n`).join('');

  const npm = keepLines(texts.npm, anyOf(NPM, NPM_LOCKFILE));
  // npm expands variables in its files. Only one that is a kept setting itself can be trusted to hold no secret.
  for (const [key, value] of npm) {
    const names = [...value.matchAll(/\$\{(\w+)/g)].map(([, name = '']) => name);
    if (names.some((name) => !VARIABLE.test(name))) npm.delete(key);
  }
  const pip = keepLines(texts.pip, anyOf(PIP));
  const yarn = keepLines([texts.yarn], anyOf(NPM));
  const berry = keepKeys(parsed(texts.berry, parseYaml), YARN_KEY);
  return {
    '.npmrc': lines(npm),
    '.yarnrc': lines(yarn, (key, value) => `"${key}" ${/^(true|false)$/.test(value) ? value : JSON.stringify(value)}`),
    '.yarnrc.yml': berry === undefined ? '' : stringifyYaml(berry),
    '.config/pip/pip.conf': pip.size > 0 ? `[global]\n${lines(pip)}` : '',
    '.config/uv/uv.toml': keepToml(texts.uv, UV_KEY),
    '.config/go/env': lines(keepLines([texts.go], anyOf(GO, 'GOTOOLCHAIN'))),
    '.cargo/config.toml': keepToml(texts.cargo, CARGO_KEY),
    '.m2/settings.xml': keepMavenRepositories(texts.maven),
  };
}

/** The user's first, then the installation's. */
export function mavenSettings(host: HostMachine): (string | undefined)[] {
  const installed = besideProgram(host, 'mvn', '../conf/settings.xml') ?? '/etc/maven/settings.xml';
  return [join(host.home, '.m2/settings.xml'), installed].map((path) => host.disk.text(path));
}

function besideProgram(host: HostMachine, name: string, relative: string): string | undefined {
  const folders = (host.env.PATH ?? '').split(':').filter((folder) => folder.startsWith('/'));
  const program = folders.map((folder) => join(folder, name)).find((path) => host.disk.kind(path) === 'program');
  return program && join(dirname(realOf(host, program)), relative);
}
