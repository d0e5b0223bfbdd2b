export type GitCommit = { id: string; parents: string[] };

export const HISTORY = { usualCommits: 50, mostCommits: 1000, bytes: 64 * 2 ** 20 } as const;

/** For the history behind that, as git has compressed it. */
export const OLDER = { commits: 2000, bytes: 16 * 2 ** 20 } as const;

/**
 * The commits worth packing, most useful first: the latest ones, and all that `git describe --tags` counts.
 * `log` is newest first, and each commit in it but the first is a parent of an earlier one.
 */
export function chooseHistory(log: GitCommit[], tagged: ReadonlySet<string>): string[] {
  const kept = log.slice(0, Math.max(HISTORY.usualCommits, lengthToDescribe(log, tagged)));
  return [...new Set(kept.flatMap((commit) => [commit.id, ...commit.parents]))];
}

function lengthToDescribe(log: GitCommit[], tagged: ReadonlySet<string>): number {
  const tag = log.find((commit) => tagged.has(commit.id));
  if (!tag) return 0;
  const parents = new Map(log.map((commit) => [commit.id, commit.parents]));
  const released = new Set([tag.id]);
  for (const id of released) parents.get(id)?.forEach((parent) => released.add(parent));
  const counted = new Set(log.flatMap((commit) => (released.has(commit.id) ? [] : [commit.id, ...commit.parents])));
  return log.findLastIndex((commit) => counted.has(commit.id)) + 1;
}

/** The kept commits that git must not look behind. */
export function boundary(log: GitCommit[], kept: ReadonlySet<string>, alreadyShallow: ReadonlySet<string>): string[] {
  const parents = new Map(log.map((commit) => [commit.id, commit.parents]));
  return [...kept].filter((id) => alreadyShallow.has(id) || !parents.get(id)?.every((parent) => kept.has(parent)));
}
