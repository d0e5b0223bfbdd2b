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

/** What leads programs to the proxy. A variable that the run's `env` sets, in either case, is left to it. */
export function proxyVariables(port: number, env: Env, anyAllowed: boolean): Env {
  const proxy = `http://127.0.0.1:${port}`;
  const ours = {
    ...Object.fromEntries(['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY'].map((name) => [name, proxy])),
    no_proxy: OWN_NAMES,
    NO_PROXY: OWN_NAMES,
    // These win over the tools' settings files, which may name the machine's own proxy.
    npm_config_proxy: proxy,
    npm_config_https_proxy: proxy,
    npm_config_noproxy: OWN_NAMES,
    YARN_HTTP_PROXY: proxy,
    YARN_HTTPS_PROXY: proxy,
    PIP_PROXY: proxy,
    CARGO_HTTP_PROXY: proxy,
    // Node then prints a warning and routes its own http module, which is no use when nothing is allowed.
    ...(anyAllowed ? { ...RETRIES, NODE_USE_ENV_PROXY: '1' } : {}),
  };
  const taken = new Set(Object.keys(env).map((name) => name.toLowerCase()));
  return Object.fromEntries(Object.entries(ours).filter(([name]) => !taken.has(name.toLowerCase())));
}

/** For MAVEN_OPTS and GRADLE_OPTS. JAVA_TOOL_OPTIONS would reach every JVM, and make each print a line. */
export const javaOptions = (port: number): string =>
  [
    ...['http', 'https'].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`),
    '-Daether.connector.http.useSystemProperties=true',
  ].join(' ');
