import { hostOfUrl } from '@zombie/egress';
import type { Registry, RegistryKind } from './registry';

const LOGIN_PLACES: Record<RegistryKind, string> = {
  npm: '~/.npmrc or ~/.yarnrc.yml',
  python: "the index's URL in pip.conf or uv.toml, or ~/.netrc",
  cargo: '~/.cargo/credentials.toml',
  go: 'GOPROXY or ~/.netrc',
  maven: 'a <server> of ~/.m2/settings.xml',
  ruby: '~/.bundle/config',
};

/** What a command asked for is its own text. */
const plain = (text: string): string => text.slice(0, 100).replace(/[^\w.@%/+-]/g, '?');

export function loginNote(status: number, { kind, login, loginProblem }: Registry): string {
  const where = `${LOGIN_PLACES[kind]}, on the machine that runs the gates`;
  const fix = login
    ? `It refused the user's login, which may have expired or lack the right to read. The user can renew it in ${where}.`
    : (loginProblem ?? `It wants a login, and the user's settings have none for it. The user can add one to ${where}.`);
  return `It answered ${status}. ${fix}`;
}

/** For a registry whose answers the proxy did not see. */
export const LOGIN_HINT =
  "A registry may want a login. Logins come from the user's own settings, such as ~/.npmrc or pip.conf, and never from " +
  "the repo's. The user can add one there, with the registry's URL: it is sent only beneath that path.";

export const notDownloadNote = (method: string, url: URL): string =>
  `Only downloads of packages from the machine's registries are let through, and ${plain(method)} ${plain(url.pathname)} ` +
  `is none. The user can allow the whole host with --allow-host ${hostOfUrl(url)}`;

export const strangeGoNote = (host: string): string =>
  `A Go proxy would pass the request on to ${plain(host)}, which is not a well-known host of modules. ` +
  `The user can allow that with --allow-host ${plain(host)}`;

export const untrustedNote = ({ code, message }: NodeJS.ErrnoException): string =>
  `No TLS connection could be made (${code ?? message}). If its certificate is from a private authority, ` +
  "the user can name that authority's file in the runtime's SSL_CERT_FILE.";
