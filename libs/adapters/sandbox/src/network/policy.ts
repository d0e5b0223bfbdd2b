import { isIP } from 'node:net';
import { addressKind, addressProblem, hostOfUrl, matchOf } from '@zombie/egress';
import type { Registry } from '../registries/registry';
import type { MachineNetwork, ToolProxy } from './machine';
import { bareName, isLocal } from './targets';

/** What a command may reach. With `machine`, as in the first set-up, also public hosts and the machine's registries. */
export interface Policy {
  allow: readonly string[];
  machine?: MachineNetwork;
  registries?: RegistryAccess;
}

/** The registries whose requests the proxy reads, to add a login or to let only downloads through. */
export interface RegistryAccess {
  /** With their logins. */
  named: Registry[];
  /** The authorities that the machine trusts. */
  certificates: string[];
  cargoTokens: string[];
  /** Present if a command may download from registries that it cannot reach otherwise. */
  downloads?: {
    machine: MachineNetwork;
    defaults: () => Promise<Registry[]>;
    /** Hosts that a Go proxy may be asked about, beside the well-known ones. */
    goHosts: string[];
  };
}

/** Entries that `network.allow` lacks, or a problem that no such entry would mend. */
export type Denial = { lacks: string[] } | { problem: string };

const INTERNAL_NAME = /^[^.]+\.?$|\.(internal|local|localdomain|lan|home\.arpa)\.?$/;

export const listedIn = ({ allow, machine }: Policy): string[] => [...allow, ...(machine?.registries ?? [])];

/** Whether a command has any way out. */
export const isOnline = ({ allow, machine, registries }: Policy): boolean =>
  allow.length > 0 || machine !== undefined || registries?.downloads !== undefined;

/** The hosts that a command may connect to by name, if only to download. */
export const reachedIn = (policy: Policy): string[] => [
  ...listedIn(policy),
  ...(policy.registries?.downloads ? policy.registries.named.map(({ base }) => hostOfUrl(new URL(base))) : []),
];

/** Why `address` may not serve `url`. */
export function addressDenial(
  { allow, machine }: Policy,
  url: URL,
  address: string,
  subnets: readonly string[],
): Denial | undefined {
  const kind = addressKind(address, subnets);
  if (machine && kind !== 'forbidden') {
    const asRegistry = matchOf(machine.registries, url);
    if (kind === 'public' || asRegistry === 'exact' || (asRegistry && kind === 'private')) return undefined;
    if (matchOf(allow, url) !== 'exact') {
      // A name that leads to the machine's loopback needs that listed too.
      const local = kind === 'loopback' && !isLocal(url) ? [url.origin.replace(url.hostname, 'localhost')] : [];
      return { lacks: [url, ...local.map((origin) => new URL(origin))].map(hostOfUrl) };
    }
  }
  const problem = addressProblem(allow, url, address, subnets);
  return problem === undefined ? undefined : { problem };
}

/** For a name that only an upstream proxy can resolve, so that its address cannot be checked. */
export const nameDenial = (policy: Policy, url: URL): Denial | undefined =>
  !isIP(bareName(url)) && INTERNAL_NAME.test(url.hostname) && !matchOf(listedIn(policy), url)
    ? { lacks: [hostOfUrl(url)] }
    : undefined;

/** Tools write `example.com`, `.example.com` or `*.example.com` for a domain, and Java `10.*` for addresses. */
export const bypasses = ({ except }: ToolProxy, { hostname }: URL): boolean =>
  except.some((entry) =>
    entry.endsWith('*')
      ? hostname.startsWith(entry.slice(0, -1))
      : `.${hostname}`.endsWith(`.${entry.replace(/^\*?\.?/, '')}`),
  );
