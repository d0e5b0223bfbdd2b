import type { RunRecord } from '@zombie/contracts';
import { statusWithLabel } from './record';

/** Why no run can start from this one's branch, if none can. */
export function afterProblem(record: RunRecord): string | undefined {
  const { id, branch, ended_at, repo, evidence } = record;
  if (!repo) return `${id} has no repo, so it has no branch to start from.`;
  if (!ended_at) return `${id} has not ended. "zombiectl run wait ${id}" follows it.`;
  if (evidence?.held) return `The work of ${id} is held, and is on no branch. "zombiectl run status ${id}" says why.`;
  if (branch) return undefined;
  return `${id} is ${statusWithLabel(record)}, and delivered no branch to start from. "zombiectl run status ${id}" says why.`;
}
