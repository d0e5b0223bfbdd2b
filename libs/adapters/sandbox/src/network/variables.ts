import { quote } from '../quote';
import { TRUST_JAVA_OPTION, TRUST_VARIABLES } from '../registries/trust';
import type { PackageTool } from './machine';
import { isOnline, type Policy, reachedIn } from './policy';
import { hasLowLocalPort } from './targets';

type Env = Readonly<Record<string, string>>;

const OWN_NAMES = 'localhost,127.0.0.1,::1,0.0.0.0,127.0.0.0/8,sandbox';

/** With a network, a dropped connection is worth another try. npm's own pauses are of 10 s and more. */
const RETRIES = {
  npm_config_fetch_retries: '2',
  npm_config_fetch_retry_mintimeout: '500',
  npm_config_fetch_retry_maxtimeout: '2000',
  PIP_RETRIES: '2',
  CARGO_NET_RETRY: '2',
};

type PortOf = (tool?: PackageTool) => number;

/** The words of an `export` that leads programs to the proxy. */
export function exportsOf(portOf: PortOf, env: Env, policy: Policy): string[] {
  const java = (name: string, tool?: PackageTool): string =>
    `${name}="${javaOptions(portOf(tool), policy)} \${${name}-}"`;
  return [
    ...Object.entries(proxyVariables(portOf, env, policy)).map(([name, value]) => `${name}=${quote(value)}`),
    java('MAVEN_OPTS', 'maven'),
    java('GRADLE_OPTS', 'gradle'),
    // It reaches every JVM, and makes each print a line, which a test may not expect.
    ...(policy.machine ? [java('JAVA_TOOL_OPTIONS')] : []),
  ];
}

const proxiesLocalhost = (policy: Policy): boolean =>
  policy.machine !== undefined && hasLowLocalPort(reachedIn(policy));

/** A variable that the run's `env` sets, in either case, is left to it. In the first set-up that would cut the network. */
export function proxyVariables(portOf: PortOf, env: Env, policy: Policy): Env {
  const proxy = (tool?: PackageTool): string => `http://127.0.0.1:${portOf(tool)}`;
  const ownNames = proxiesLocalhost(policy) ? 'sandbox' : OWN_NAMES;
  const ours = {
    ...Object.fromEntries(['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY'].map((name) => [name, proxy()])),
    no_proxy: ownNames,
    NO_PROXY: ownNames,
    // These win over the tools' settings files, which may name the machine's own proxy.
    npm_config_proxy: proxy('npm'),
    npm_config_https_proxy: proxy('npm'),
    npm_config_noproxy: ownNames,
    YARN_HTTP_PROXY: proxy('yarn'),
    YARN_HTTPS_PROXY: proxy('yarn'),
    PIP_PROXY: proxy('pip'),
    CARGO_HTTP_PROXY: proxy('cargo'),
    // Node then prints a warning and routes its own http module, which is no use when nothing is allowed.
    ...(isOnline(policy) ? { ...RETRIES, NODE_USE_ENV_PROXY: '1' } : {}),
    ...(policy.registries && { ...TRUST_VARIABLES, ...cargoTokens(policy.registries.cargoTokens) }),
  };
  const taken = new Set(Object.keys(env).map((name) => name.toLowerCase()));
  const isLeft = (name: string): boolean => taken.has(name.toLowerCase()) && (!policy.machine || name in RETRIES);
  return Object.fromEntries(Object.entries(ours).filter(([name]) => !isLeft(name)));
}

/** The proxy puts the real one in its place. */
const cargoTokens = (names: readonly string[]): Env =>
  Object.fromEntries(
    names.flatMap((name) => [
      [`CARGO_REGISTRIES_${name}_TOKEN`, 'added-outside-the-sandbox'],
      [`CARGO_REGISTRIES_${name}_CREDENTIAL_PROVIDER`, 'cargo:token'],
    ]),
  );

const javaOptions = (port: number, policy: Policy): string =>
  [
    ...['http', 'https'].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`),
    ...(proxiesLocalhost(policy) ? ['-Dhttp.nonProxyHosts='] : []),
    ...(policy.registries ? [TRUST_JAVA_OPTION] : []),
    // Maven 3.9, then Maven 4.
    '-Daether.connector.http.useSystemProperties=true',
    '-Daether.transport.apache.useSystemProperties=true',
  ].join(' ');
