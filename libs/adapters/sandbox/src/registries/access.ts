import { join } from 'node:path';
import { hostOfUrl, matchOf, REGISTRIES } from '@zombie/egress';
import { hostOf, type HostMachine } from '../local/host';
import { machineNetwork } from '../network/machine';
import type { Policy } from '../network/policy';
import type { Sandbox, SandboxConfig } from '../sandbox';
import { toolRegistries } from './defaults';
import { cargoTokenNames, machineRegistries } from './logins';
import { machineCertificates } from './trust';

export type Purpose = 'first set-up' | 'second set-up' | 'agent' | 'gate';

/** What a command may reach. */
export function policyFor(purpose: Purpose, sandbox: Sandbox, config: SandboxConfig, hostEnv = process.env): Policy {
  const allow = (config.allow ?? []).filter((entry) => entry !== REGISTRIES);
  const isFirst = purpose === 'first set-up';
  const mayDownload = purpose === 'second set-up' || (purpose === 'agent' && config.allow?.includes(REGISTRIES));
  if (!isFirst && !mayDownload && allow.length === 0) return { allow };

  const host = hostOf(hostEnv, []);
  const named = machineRegistries(host).filter(
    ({ base }) => isFirst || mayDownload || matchOf(allow, new URL(base)) !== undefined,
  );
  const network = machineNetwork(host);
  const hosts = named.map(({ base }) => hostOfUrl(new URL(base)));
  const machine = { ...network, registries: [...new Set([...network.registries, ...hosts])] };
  const policy = { allow, ...(isFirst && { machine }) };
  if (!mayDownload && !named.some(({ login, loginProblem }) => login ?? loginProblem)) return policy;

  const goHosts = [...allow, ...machine.registries, ...(purpose === 'agent' ? [] : fetchedGoHosts(host, config))];
  const downloads = { machine, goHosts, defaults: () => toolRegistries(sandbox, config) };
  const registries = { named, certificates: machineCertificates(host), cargoTokens: cargoTokenNames(host) };
  return { ...policy, registries: { ...registries, ...(mayDownload && { downloads }) } };
}

/** Those of the base's modules. A second set-up starts with the first one's $HOME, where the agent has no say. */
const fetchedGoHosts = ({ disk }: HostMachine, { home }: SandboxConfig): string[] =>
  disk.list(join(home, 'go/pkg/mod/cache/download'));
