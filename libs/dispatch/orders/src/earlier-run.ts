import { BadInput, Conflict, oneLine, repoNameOf, someOf, upstreamOf, type RunRequest } from '@zombie/contracts';
import { toRecord } from '@zombie/record';
import { branchEvidence, cutMark, deliveredBy, excerpt, explanationOf, titleOf, type RunState } from '@zombie/run';
import { afterProblem } from '@zombie/narrate';
import { doubtsIn } from '@zombie/verify';

const SUMMARY_BYTES = 4096;
const DOUBT_CHARS = 1000;
const NAMED_FILES = 30;

function accountOf(state: RunState): string {
  const evidence = branchEvidence(state);
  const { files = [], file_count = 0 } = evidence.workspace.snapshot ?? {};
  const doubts = doubtsIn(evidence);
  return [
    `Task: ${titleOf(state.request)}`,
    `Changed: ${someOf(files, NAMED_FILES, file_count)}`,
    excerpt(explanationOf(evidence) ?? '', SUMMARY_BYTES, cutMark),
    doubts && `A person has yet to look at this: ${oneLine(doubts, DOUBT_CHARS)}`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** The request, bound to the branch of an `earlier` run. Its pull request targets that branch. */
export function requestAfter(request: RunRequest, earlier: RunState): RunRequest {
  const { source } = request;
  const { run } = earlier.request;
  const branch = deliveredBy(earlier)?.branch;
  const problem = afterProblem(toRecord(earlier));
  if (problem || !branch) throw new Conflict(problem);
  const [ours, theirs] = [repoNameOf(source), repoNameOf(earlier.request.source)];
  if (ours !== theirs) {
    throw new BadInput(
      `${run} worked on another repo: ${theirs}, not ${ours}. Give --repo that one, or leave out --after.`,
    );
  }
  if (source.kind === 'remote' && source.ref !== undefined)
    throw new BadInput('--after names the base, so leave out --base.');
  const url = upstreamOf(earlier.request.source)?.url;
  const after = { run, branch, url: url && (upstreamOf(source)?.url ?? url), account: accountOf(earlier) };
  if (source.kind === 'remote')
    return { ...request, after: { ...after, url: source.url }, source: { ...source, ref: branch } };
  if (source.kind !== 'local' || !url) return { ...request, after, source };
  const upstream = source.upstream && { ...source.upstream, ref: branch };
  return { ...request, after, source: { ...source, ref: `refs/heads/${branch}`, upstream } };
}
