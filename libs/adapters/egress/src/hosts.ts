import type { Profile } from '@zombie/contracts';
import type { Credential } from '@zombie/vault';

/** An entry of `network.allow` that is no host: the agent's commands may download from the machine's registries. */
export const REGISTRIES = 'registries';

const hostsIn = (allow: readonly string[]): string[] => allow.filter((entry) => entry !== REGISTRIES);

/** A bare host is HTTPS. */
export const urlOfHost = (host: string): URL => new URL(host.includes('//') ? host : `https://${host}`);

/** A URL's origin, spelt as in `network.allow`. */
export const hostOfUrl = (url: URL): string => url.origin.replace('https://', '');

/** How `allow` lets a URL through, if it does. `*.example.com` covers every depth, and not `example.com` itself. */
export function matchOf(allow: readonly string[], url: URL): 'exact' | 'wildcard' | undefined {
  const names = hostsIn(allow)
    .map(urlOfHost)
    .filter((entry) => entry.protocol === url.protocol && entry.port === url.port)
    .map((entry) => entry.hostname);
  if (url.hostname.includes('*')) return undefined;
  if (names.includes(url.hostname)) return 'exact';
  return names.some((name) => name.startsWith('*.') && url.hostname.endsWith(name.slice(1))) ? 'wildcard' : undefined;
}

/** The one place that this profile may send a credential to. */
export function hostOf(credential: Credential, allow: readonly string[]): string | undefined {
  const [only, ...others] = new Set(hostsIn(allow).map((entry) => hostOfUrl(urlOfHost(entry))));
  return credential.host ?? (others.length === 0 && !only?.includes('*') ? only : undefined);
}

export const lacksHost = (name: string): string =>
  `The credential ${name} has no host, and network.allow does not name exactly one. ` +
  `Say where it may be sent: zombiectl credential add ${name} --host HOST`;

export const NO_SCHEME = 'A host with no scheme means HTTPS.';

/** Those that are bound to a host which the profile cannot reach. */
export const unreachableCredentials = (
  { allow, credentials: listed }: Profile,
  credentials: readonly Credential[],
): string[] =>
  credentials
    .filter(({ name, host }) => listed.includes(name) && host && !matchOf(allow, urlOfHost(host)))
    .map(
      ({ name, host }) =>
        `The credential ${name} may be sent only to ${host}, which network.allow lacks. ${NO_SCHEME} ` +
        `Allow it, or move the credential: zombiectl credential add ${name} --data=@- --host HOST --force`,
    );

/** What stops a profile from being installed. A credential that is not there yet may be added later. */
export const credentialProblems = (profile: Profile, credentials: readonly Credential[]): string[] =>
  credentials
    .filter((credential) => profile.credentials.includes(credential.name) && !hostOf(credential, profile.allow))
    .map(({ name }) => lacksHost(name));
