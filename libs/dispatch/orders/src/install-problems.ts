import { agentProblem, contextProblem } from '@zombie/agents';
import type { Bundle } from '@zombie/bundle';
import { isRemote, remoteProblem } from '@zombie/checkout';
import type { ModelSpec, Source } from '@zombie/contracts';
import { credentialProblems } from '@zombie/egress';
import type { Credential } from '@zombie/vault';
import { hearsReviews } from '@zombie/webhooks';

function repoProblem({ repo }: Bundle): string | undefined {
  const url = repo?.url;
  if (url === undefined) {
    return repo?.base === undefined ? undefined : 'repo.base is set, and repo.url is not. Add the URL of the repo.';
  }
  // A zombie wakes long after the install, in no particular folder.
  if (!isRemote(url) && !url.startsWith('/')) {
    return 'repo.url: give a git URL, or a folder by its whole path, starting with "/".';
  }
  const problem = remoteProblem(url);
  return problem && `repo.url: ${problem}`;
}

function deliveryProblems({ profile, repo, triggers }: Bundle): string[] {
  const { pull_request, follow_reviews } = profile.delivery ?? {};
  const hears = triggers.some((trigger) => trigger.type === 'webhook' && hearsReviews(trigger));
  return [
    pull_request && !repo?.url && 'repo.pull_request is set, and repo.url is not. Add the URL of the repo.',
    follow_reviews &&
      !pull_request &&
      'repo.follow_reviews needs pull requests to follow. Set repo.pull_request: true.',
    follow_reviews &&
      !hears &&
      'repo.follow_reviews needs signed webhooks from GitHub. Add a webhook trigger with "source: github" and a signature.',
  ].filter((problem) => typeof problem === 'string');
}

/** All that can be known to be wrong before the zombie first wakes. */
export function installProblems(bundle: Bundle, model: ModelSpec, credentials: readonly Credential[]): string[] {
  const { profile, repo } = bundle;
  const source: Source = repo?.url ? { kind: 'remote', url: repo.url } : { kind: 'scratch' };
  return [
    repoProblem(bundle),
    ...deliveryProblems(bundle),
    agentProblem(profile, model),
    contextProblem({ profile, source }, model),
    ...credentialProblems(profile, credentials),
  ].filter((problem) => problem !== undefined);
}
