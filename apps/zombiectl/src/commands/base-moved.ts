import { baseMovedIn, commitAt, gitIn } from '@zombie/checkout';
import type { RunRecord } from '@zombie/contracts';

/** A server may not reach a local repo, whose base may also have moved since the run ended. */
export async function withBaseAsItIs(record: RunRecord, clone = record.repo?.location): Promise<RunRecord> {
  const { repo, branch, base_ref: ref, pushed_to } = record;
  if (!clone || !repo?.base || !branch || !ref || pushed_to) return record;
  const commit = await commitAt(gitIn(clone), `refs/heads/${branch}`).catch(() => undefined);
  if (!commit) return record;
  return { ...record, base_moved: (await baseMovedIn(clone, { commit, base: repo.base, ref })) ?? null };
}
