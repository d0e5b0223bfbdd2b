import { agentProblem, contextProblem } from '@zombie/agents';
import type { NewRun } from '@zombie/api';
import { A_HOST, coderBundle, parseBundle, parseSpec, readHost } from '@zombie/bundle';
import { remoteProblem } from '@zombie/checkout';
import { BadInput, upstreamOf, type Profile, type RunRequest } from '@zombie/contracts';
import { runIdFor } from '@zombie/intake';
import type { Models } from './model-access';

export function hostOf(typed: string): string {
  const host = readHost(typed);
  if (!host) throw new BadInput(`--allow-host ${JSON.stringify(typed)}: give ${A_HOST}.`);
  return host;
}

/** `--agent` may name the one that the profile describes. */
function agentNamed(name: string | undefined, { agent }: Profile): Profile['agent'] {
  if (name === undefined || name === agent?.name) return agent;
  return name === 'builtin' ? undefined : { name };
}

export function profileOf({
  profile: files,
  budget_dollars,
  allow_hosts = [],
  pull_request,
  commit,
  agent,
  effort,
  review,
}: Partial<NewRun>): Profile {
  const { profile } = parseBundle(files ?? coderBundle);
  return {
    ...profile,
    agent: agentNamed(agent, profile),
    effort: effort ?? profile.effort,
    allow: [...new Set([...profile.allow, ...allow_hosts.map(hostOf)])],
    budget: { ...profile.budget, run_dollars: budget_dollars ?? profile.budget.run_dollars },
    review: review === false ? { enabled: false } : profile.review,
    delivery: {
      ...profile.delivery,
      pull_request: pull_request ?? profile.delivery?.pull_request,
      commit: commit ? { ...profile.delivery?.commit, ...commit } : profile.delivery?.commit,
    },
  };
}

function pullRequestProblem({ check, pull_request, source }: NewRun, { delivery }: Profile): string | undefined {
  if (check) return pull_request ? '--check makes no branch, so leave out --pull-request.' : undefined;
  if (!delivery?.pull_request || upstreamOf(source)) return undefined;
  return 'A pull request needs a remote. Give source.upstream, or a remote source.';
}

/** Refuses all that can be known to be wrong before the run exists. `models` is null for a check. */
export function runRequestOf(input: NewRun, profile: Profile, models: Models | null): RunRequest {
  const { source, flags } = input;
  const upstream = upstreamOf(source);
  const problem =
    (upstream && remoteProblem(upstream.url)) ??
    pullRequestProblem(input, profile) ??
    (models && agentProblem(profile, models.model)) ??
    (models && contextProblem({ profile, source }, models.model));
  if (problem) throw new BadInput(problem);
  return {
    run: runIdFor(profile.name, 'api', input.event_id),
    actor: `steer:${input.actor}`,
    profile,
    source,
    flags,
    agent: models && { task: parseSpec(Buffer.from(input.spec ?? ''), 'spec'), ...models },
    key_id: input.key_id,
    attended: input.attended,
    timeout_ms: input.timeout_ms ?? null,
  };
}
