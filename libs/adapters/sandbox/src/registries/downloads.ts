import type { Registry, RegistryKind } from './registry';

const LONGEST_PATH = 512;

/**
 * What each kind of client fetches, beneath a registry's path. The rest of a registry's API can hand out tokens, and
 * no list of such endpoints would be whole.
 */
const DOWNLOADS: Record<RegistryKind, RegExp> = {
  npm: /^(@[^/]+\/)?\w[^/]*(\/(\d[^/]*|latest))?$|\/@[^/]+\/[^/]+$|\.tgz$|^download\/@|^-\/npm\/v1\/keys$/,
  python: /^(\+?simple\/)?[^/]+\/$|^\+?simple\/[^/]*$|\.(whl|tar\.gz|tar\.bz2|tgz|zip)(\.metadata)?$/,
  cargo: /^(index\/)?(config\.json|([12]|3\/[^/]|[^/]{2}\/[^/]{2})\/[^/]+)$|\/download$|\.crate$/,
  go: /\/@v\/[^/]+$|\/@latest$|^(sumdb\/[^/]+\/)?(supported|latest|tile\/.+|lookup\/.+@[^/]+)$/,
  maven: /(\.(pom|jar|war|aar|klib|module|zip|tar\.gz|exe)|\/[^/]+-(\d[^/]*|metadata)\.\w+)(\.(sha\d+|md5|asc))?$/,
  ruby: /(^|\/)(versions|names|info\/[^/]+|[^/]+\.gem|[^/]+\.gemspec\.rz|\w*specs\.4\.8\.gz)$/,
};
/** Artifactory answers this with the caller's login, and it looks like a package. */
const NPM_LOGIN = /\/api\/npm\/([^/]+\/)?auth(?!\/-\/)(\/|$)/i;
const GO_MODULE = /\/@(v\/|latest$)|\/lookup\/.*@/;
/** Servers differ in what they make of `;`, `\`, `..` and a second `%`. */
const PLAIN_PATH = /^(\/(?!\.\.?(\/|$))[\w.@+~!=, -]+)*\/?$/;

/** Code hosts and large projects, which show nobody what they were asked for. Names beneath them count. */
const GO_HOSTS = [
  ...['github.com', 'gitlab.com', 'bitbucket.org', 'codeberg.org', 'golang.org', 'go.dev', 'gopkg.in', 'k8s.io'],
  ...['cloud.google.com', 'go.uber.org', 'go.opentelemetry.io', 'go.etcd.io', 'go.yaml.in', 'honnef.co', 'mvdan.cc'],
];

function pathOf(url: URL): string | undefined {
  // A URL that decodes in more than one way is no download, so escapes are read one by one.
  const path = url.pathname.replace(/%([\da-f]{2})/gi, (_all, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  return path.length <= LONGEST_PATH && PLAIN_PATH.test(path) ? path : undefined;
}

/** The path of `url` beneath the registry's, if it is there. */
function beneath({ base }: Registry, url: URL): string | undefined {
  const [own, path] = [pathOf(new URL(base)), pathOf(url)];
  return own && base.startsWith(`${url.origin}/`) && path?.startsWith(own) ? path.slice(own.length) : undefined;
}

/** The registry from which this request downloads a package or its description. Of several, the nearest with a login. */
export function registryOf(registries: readonly Registry[], method: string, url: URL): Registry | undefined {
  const path = pathOf(url);
  if (!path || url.search || !['GET', 'HEAD'].includes(method) || NPM_LOGIN.test(path)) return undefined;
  return registries
    .filter((registry) => registry.kind === 'go' || !GO_MODULE.test(path))
    .filter((registry) => DOWNLOADS[registry.kind].test(beneath(registry, url) ?? ''))
    .toSorted((a, b) => Number(!a.login) - Number(!b.login) || b.base.length - a.base.length)[0];
}

/** A Go proxy asks the host in a module's path, and so would carry that path to anyone. This is such a host. */
export function strangeGoHost(registry: Registry, url: URL, known: readonly string[]): string | undefined {
  if (registry.kind !== 'go') return undefined;
  const path = beneath(registry, url) ?? '';
  const [, database, rest = ''] = /^(?:sumdb\/([^/]+)\/)?(.*)$/.exec(path) ?? [];
  const module = GO_MODULE.test(`/${rest}`) ? /^(?:lookup\/)?([^/@]*)/.exec(rest)?.[1] : undefined;
  return [database, module].find(
    (host) => host !== undefined && !known.includes(host) && !GO_HOSTS.some((name) => `.${host}`.endsWith(`.${name}`)),
  );
}
