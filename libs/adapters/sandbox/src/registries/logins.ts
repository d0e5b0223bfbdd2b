import { isAbsolute, join } from 'node:path';
import { unescape } from 'node:querystring';
import { DomUtils, parseDocument } from 'htmlparser2';
import { parse as parseToml } from 'smol-toml';
import type { HostMachine } from '../local/host';
import { settingsTexts, type SettingsTexts } from '../local/registries';
import { elements, parsed, parseYaml, readLines } from '../local/settings-files';
import { isLocal } from '../network/targets';
import { registryAt, type Registry, type RegistryKind } from './registry';

// The only code that reads logins. What it returns stays in the runtime.

type Env = NodeJS.ProcessEnv;
type Reader = (texts: SettingsTexts, env: Env) => Registry[];
type Access = Pick<Registry, 'login' | 'loginProblem'>;

/** A shorter password could be any word in a package's description. */
const SHORTEST_SECRET = 12;
const UNSET = /\$\{(?:env\.)?(\w+)/;

/** The registries that the user's own settings and the runtime's variables name, with their logins. */
export function machineRegistries(host: HostMachine): Registry[] {
  const { env, home, disk } = host;
  const texts = settingsTexts(host);
  const netrc = netrcLogins(disk.text(env.NETRC && isAbsolute(env.NETRC) ? env.NETRC : join(home, '.netrc')) ?? '');
  return [npm, yarn, python, cargo, go, maven, bundler]
    .flatMap((read) => read(texts, env))
    .map((registry) => (registry.login ? registry : { ...registry, ...netrc.get(new URL(registry.base).hostname) }));
}

/** Cargo asks a registry that wants a login for nothing until it has some token. */
export const cargoTokenNames = (host: HostMachine): string[] =>
  [...cargoRegistries(settingsTexts(host), host.env)].flatMap(([name, { token }]) => (token ? [name] : []));

function access(header: string, value: string, ...parts: string[]): Access {
  const unset = UNSET.exec([value, ...parts].join(' '))?.[1];
  if (unset) return { loginProblem: `Its login needs the variable ${unset}, which the runtime was started without.` };
  if (/[^ -~]/.test(value)) return { loginProblem: 'Its token has a character that no HTTP header can hold.' };
  const secrets = [value.replace(/^\w+ /, ''), ...parts].filter((secret) => secret.length >= SHORTEST_SECRET);
  return { login: { header: header.toLowerCase(), value, secrets } };
}

const bearer = (token?: string): Access | undefined => (token ? access('authorization', `Bearer ${token}`) : undefined);
const decoded = (text = ''): string => (UNSET.test(text) ? text : Buffer.from(text, 'base64').toString());

/** From `user:password`. A token may stand in for either. */
function basic(pair?: string): Access | undefined {
  if (!pair || pair === ':') return undefined;
  const [user = '', password] = pair.split(/:(.*)/s);
  const value = `Basic ${Buffer.from(`${user}:${password ?? ''}`).toString('base64')}`;
  return access('authorization', value, UNSET.test(user) || !password ? user : password);
}

/** A login in the URL wins. */
function at(kind: RegistryKind, url: unknown, otherwise?: Access): Registry[] {
  return registryAt(kind, url).map((registry) => {
    const { username, password } = new URL(String(url).trim().replace('sparse+', ''));
    return { ...registry, ...(basic(`${unescape(username)}:${unescape(password)}`) ?? otherwise) };
  });
}

/** npm's `${A}` and `${A?}`, Yarn's `${A:-b}` and Maven's `${env.A}`. One that is not set stays. */
const expand = (text: string, env: Env): string =>
  text.replace(
    /\$\{(?:env\.)?(\w+)(\?|:?-([^}]*))?\}/g,
    (all, name: string, rest?: string, fallback?: string) => env[name] || (rest ? (fallback ?? '') : all),
  );

const field = (data: unknown, key: string): unknown => (data as Record<string, unknown> | null | undefined)?.[key];
const entries = (data: unknown): [string, unknown][] => Object.entries(data ?? {});
const textOf = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
const valuesOf = (settings: Iterable<readonly [string, unknown]>, key: RegExp): unknown[] =>
  [...settings].flatMap(([name, value]) => (key.test(name) ? value : []));

/** A login's key has no scheme. Only a registry that is named so, or on this machine, gets it in the clear. */
function schemesOf(key: string, named: readonly Registry[]): string[] {
  if (!URL.canParse(`http:${key}`)) return [];
  const url = new URL(`http:${key}`);
  const isPlain = isLocal(url) || named.some(({ base }) => base.startsWith(`${url.origin}/`));
  return [`https:${key}`, ...(isPlain ? [`http:${key}`] : [])];
}

/** Each of `named` that has no login gets that of the longest path above it. */
function withKeyed(named: readonly Registry[], keyed: readonly (readonly [string, Access | undefined])[]): Registry[] {
  const scopes = keyed
    .flatMap(([key, login]) => (login ? schemesOf(key, named).flatMap((url) => at('npm', url, login)) : []))
    .toSorted((a, b) => b.base.length - a.base.length);
  return [...named.map((own) => ({ ...scopes.find(({ base }) => own.base.startsWith(base)), ...own })), ...scopes];
}

const npm: Reader = (texts, env) => {
  const variables = Object.entries(env).flatMap(([name, value = '']) =>
    /^npm_config_/i.test(name) ? [[name.slice('npm_config_'.length), value] as const] : [],
  );
  const settings = new Map(
    [...readLines([texts.yarn, ...texts.npm]), ...variables].map(([key, value]) => [
      expand(key, env),
      expand(value, env),
    ]),
  );
  const loginAt = (prefix: string): Access | undefined => {
    const [token, auth, user, password] = ['_authToken', '_auth', 'username', '_password'].map((key) =>
      settings.get(prefix + key),
    );
    return bearer(token) ?? basic(decoded(auth)) ?? basic(user && password && `${user}:${decoded(password)}`);
  };
  const urls = [
    ...valuesOf(settings, /^(@[^:]+:)?registry$/i),
    ...valuesOf(Object.entries(env), /^(YARN|COREPACK_NPM)_REGISTRY$/),
  ];
  const keys = new Set([...settings.keys()].flatMap((key) => /^\/\/.*(?=:)/.exec(key) ?? []));
  return withKeyed(
    urls.flatMap((url) => at('npm', url)),
    [...keys].map((key) => [key, loginAt(`${key}:`)]),
  );
};

const yarn: Reader = (texts, env) => {
  const file = parsed(texts.berry, parseYaml);
  const get = (data: unknown, key: string): string => expand(textOf(field(data, key)) ?? '', env);
  const loginOf = (data: unknown): Access | undefined => {
    const ident = get(data, 'npmAuthIdent');
    return bearer(get(data, 'npmAuthToken')) ?? basic(ident.includes(':') ? ident : decoded(ident));
  };
  const server = env.YARN_NPM_REGISTRY_SERVER ?? get(file, 'npmRegistryServer');
  const scopes = entries(field(file, 'npmScopes')).map(([, scope]) => scope);
  return withKeyed(
    [
      ...at('npm', server, bearer(env.YARN_NPM_AUTH_TOKEN) ?? loginOf(file)),
      ...scopes.flatMap((scope) => at('npm', get(scope, 'npmRegistryServer') || server, loginOf(scope))),
    ],
    entries(field(file, 'npmRegistries')).map(([key, data]) => [key.replace(/^https?:/, ''), loginOf(data)]),
  );
};

const variableName = (name: string): string => name.toUpperCase().replace(/\W/g, '_');

const python: Reader = (texts, env) => {
  const uv = parsed(texts.uv, parseToml);
  const settings = [...readLines(texts.pip), ...Object.entries(env), ...entries(uv), ...entries(field(uv, 'pip'))];
  const words = valuesOf(settings, /^((PIP|UV)_)?(extra[-_])?index[-_]url$|^UV_(DEFAULT_)?INDEX$/i)
    .flatMap((value) => textOf(value)?.split(/\s+/) ?? [])
    .map((word) => /^(?:([\w.-]+)=)?(.*)$/.exec(word)?.slice(1) ?? []);
  const named = entries(field(uv, 'index')).map(([, index]) => [field(index, 'name'), field(index, 'url')].map(textOf));
  return [...words, ...named].flatMap(([name = '', url]) => {
    const part = (which: string): string => env[`UV_INDEX_${variableName(name)}_${which}`] ?? '';
    return at('python', url, basic(`${part('USERNAME')}:${part('PASSWORD')}`));
  });
};

/** By the name that each has in variables. */
function cargoRegistries(texts: SettingsTexts, env: Env): Map<string, { index?: string; token?: string }> {
  const found = new Map<string, { index?: string; token?: string }>();
  const set = (name: string, key: string, value: unknown): void => {
    if (textOf(value)) found.set(variableName(name), { ...found.get(variableName(name)), [key]: value });
  };
  for (const text of [texts.cargo, texts.cargoLogins]) {
    for (const [name, data] of entries(field(parsed(text, parseToml), 'registries'))) {
      for (const key of ['index', 'token']) set(name, key, field(data, key));
    }
  }
  for (const [variable, value] of Object.entries(env)) {
    const [, name, key] = /^CARGO_REGISTRIES_(\w+)_(INDEX|TOKEN)$/.exec(variable) ?? [];
    if (name && key) set(name, key.toLowerCase(), value);
  }
  return found;
}

const cargo: Reader = (texts, env) =>
  [
    ...cargoRegistries(texts, env).values(),
    ...entries(field(parsed(texts.cargo, parseToml), 'source')).map(([, source]) => ({
      index: textOf(field(source, 'registry')),
      token: undefined,
    })),
  ].flatMap(({ index, token }) =>
    index?.startsWith('sparse+') ? at('cargo', index, token ? access('authorization', token) : undefined) : [],
  );

const go: Reader = (texts, env) =>
  (env.GOPROXY || readLines([texts.go]).get('GOPROXY'))?.split(/[,|]/).flatMap((url) => at('go', url)) ?? [];

const maven: Reader = (texts, env) => {
  const text = texts.maven.join('\n');
  const get = (element: string | undefined, name: string): string =>
    expand(DomUtils.textContent(parseDocument(elements(element, name)[0] ?? '', { xmlMode: true })), env);
  const loginOf = (id: string): Access | undefined => {
    const server = elements(text, 'server').find((each) => get(each, 'id') === id);
    const [header] = elements(server, 'httpHeaders');
    if (/^[\w-]+$/.test(get(header, 'name'))) return access(get(header, 'name'), get(header, 'value'));
    if (!/^\{.*\}$/.test(get(server, 'password')))
      return basic(`${get(server, 'username')}:${get(server, 'password')}`);
    return { loginProblem: 'Its password is encrypted. Write ${env.NAME} in its place, and set that variable.' };
  };
  return ['mirror', 'repository', 'pluginRepository']
    .flatMap((name) => elements(text, name))
    .filter((each) => get(each, 'blocked') !== 'true')
    .flatMap((each) => at('maven', get(each, 'url'), loginOf(get(each, 'id'))));
};

/** Bundler keys a login by a host or a URL, with `__` for a dot and `___` for a dash. */
const bundler: Reader = (texts, env) =>
  [...entries(parsed(texts.bundler, parseYaml)), ...Object.entries(env)].flatMap(([key, value]) => {
    const name = key.toLowerCase().replaceAll('___', '-').replaceAll('__', '.');
    const [, scheme = 'https://', rest] = /^bundle_(https?:\/\/)?([\w-]+(?:\.[\w-]+)+(?:[:/].*)?)$/.exec(name) ?? [];
    const isSetting = /^(build|local|gem|mirror|cache|ssl)\./.test(rest ?? '');
    return rest && !isSetting ? at('ruby', scheme + rest, basic(unescape(textOf(value) ?? ''))) : [];
  });

/** By host. The `default` entry is for no host in particular, so it is not used. */
function netrcLogins(text: string): Map<string, Access | undefined> {
  const words = (text.replace(/^\s*#.*$/gm, '').match(/"(?:\\.|[^"\\])*"|\S+/g) ?? []).map((word) =>
    word.startsWith('"') ? word.slice(1, -1).replace(/\\(.)/g, '$1') : word,
  );
  const machines: Record<string, string | undefined>[] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (word === 'machine' || word === 'default') machines.unshift({});
    if (/^(machine|login|password|account)$/.test(word)) Object.assign(machines[0] ?? {}, { [word]: words.shift() });
  }
  return new Map(
    machines.map(({ machine = '', login = '', password = '' }) => [
      machine.toLowerCase(),
      basic(`${login}:${password}`),
    ]),
  );
}
