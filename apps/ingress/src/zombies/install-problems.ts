import { unsupportedProblem, type Bundle } from '@zombie/bundle';
import { isRemote, remoteProblem } from '@zombie/checkout';
import type { ModelSpec, Source } from '@zombie/contracts';
import { credentialProblems } from '@zombie/egress';
import { contextProblem } from '@zombie/run';
import type { Credential } from '@zombie/vault';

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

/** All that can be known to be wrong before the zombie first wakes. */
export function installProblems(bundle: Bundle, model: ModelSpec, credentials: readonly Credential[]): string[] {
  const { profile, repo } = bundle;
  const source: Source = repo?.url ? { kind: 'remote', url: repo.url } : { kind: 'scratch' };
  return [
    unsupportedProblem(bundle),
    repoProblem(bundle),
    contextProblem({ profile, source }, model),
    ...credentialProblems(profile, credentials),
  ].filter((problem) => problem !== undefined);
}
