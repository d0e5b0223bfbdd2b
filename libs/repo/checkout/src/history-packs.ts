import type { HistoryPack } from '@zombie/contracts';
import { GitError, type Git } from './git';
import { boundary, HISTORY, OLDER, type GitCommit } from './history';
import { storeLoneCommit } from './lone-commit';
import { bytesOf, chainFor, graphOf, shallowIn, shallowOn, stopsBehind, type Graph } from './pack-chain';
import { PackTooLarge, writePack } from './pack-file';
import type { Clone, Packer } from './packer';

/** A history below this is stored whole again sooner than in several packs. */
const SMALL_BYTES = 64 * 1024;
const DELTAS = 10;
/** A partial clone must not go and fetch the commits that came between two runs. */
const OFFLINE = { GIT_ALLOW_PROTOCOL: '', GIT_NO_LAZY_FETCH: '1' };

export async function readLog(git: Git, commit: string, most: number = HISTORY.mostCommits): Promise<GitCommit[]> {
  const lines = await git.lines(['rev-list', '--parents', `--max-count=${most}`, commit, '--']);
  return lines.map((line) => {
    const [id = '', ...parents] = line.split(' ');
    return { id, parents };
  });
}

/** The chain of packs that holds a commit and a bounded part of its history. Only what `listed` lacks is stored. */
export async function storeHistory(packer: Packer, clone: Clone, listed: HistoryPack[]): Promise<HistoryPack[]> {
  const graph = graphOf(clone.log);
  const chain = chainFor(graph, listed);
  if (chain.at(-1)?.commit === clone.commit) return chain;
  if (chain.length > 0) {
    const offline = { ...packer, git: packer.git.with({ env: OFFLINE }) };
    try {
      return await extend(offline, chain, { graph, tip: clone.commit, ends: clone.shallow, cut: clone.shallow });
    } catch (error) {
      if (!(error instanceof PackTooLarge || error instanceof GitError)) throw error;
    }
  }
  return (
    (!clone.shallow.has(clone.commit) && (await startChain(packer, clone))) || storeLoneCommit(packer, clone, listed)
  );
}

/** Nothing for a partial clone. */
async function startChain(packer: Packer, { commit, recent, shallow }: Clone): Promise<HistoryPack[] | undefined> {
  const log = await readLog(packer.git, commit, recent.length + OLDER.commits);
  const all = [...new Set([...recent, ...log.map(({ id }) => id)])];
  const fitting = await withinBudget(packer.git, all, recent.length);
  if (!fitting) return undefined;
  const [graph, ends] = [graphOf(log), new Set(boundary(log, new Set(fitting.commits), shallow))];
  let chain: HistoryPack[] = [];
  for (const tip of fitting.bytes < SMALL_BYTES ? [commit] : stopsBehind(graph, commit, ends)) {
    chain = await extend(packer, chain, { graph, tip, ends, cut: shallow });
  }
  return chain;
}

async function extend(
  { git, file, upload }: Packer,
  chain: HistoryPack[],
  step: { graph: Graph; tip: string; ends: ReadonlySet<string>; cut: ReadonlySet<string> },
): Promise<HistoryPack[]> {
  const [top, commit, shallow] = [chain.at(-1), step.tip, shallowOn(chain, step)];
  // Git must see the history as the packs have it, or it would take objects behind their ends for stored.
  const ends = [...shallowIn(chain), ...shallow].map((id) => `--shallow ${id}`);
  const content = top
    ? { revisions: [...ends, commit, `^${top.commit}`], deltas: DELTAS }
    : { revisions: [...ends, commit] };
  await writePack(git, file, { kind: 'history', header: { commit }, content, usedBytes: bytesOf(chain) });
  const cut = shallow.filter((id) => step.cut.has(id));
  return [...chain, { commit, pack: await upload(file), on: top?.pack.blob ?? null, shallow, cut }];
}

/** The first commit, and later ones while they fit, with about their size in a pack. Nothing for a partial clone. */
async function withinBudget(
  git: Git,
  commits: string[],
  recent: number,
): Promise<{ commits: string[]; bytes: number } | undefined> {
  const list = ['rev-list', '--objects', '--no-object-names', '--in-commit-order', '--no-walk=unsorted'];
  const objects = await git.bytes([...list, '--missing=print', '--stdin'], { input: `${commits.join('\n')}\n` });
  if (objects.includes('?')) return undefined;
  const format = '--batch-check=%(objecttype) %(objectsize) %(objectsize:disk)';
  let [count, bytes, recentBytes, olderBytes] = [0, 0, 0, 0];
  for (const line of await git.lines(['cat-file', '--buffer', format], { input: objects })) {
    const [type, size, onDisk] = line.split(' ');
    if (type === 'commit') count++;
    if (count > recent) olderBytes += Number(onDisk);
    else if (count > 1) recentBytes += Number(size);
    if (recentBytes > HISTORY.bytes || olderBytes > OLDER.bytes) return { commits: commits.slice(0, count - 1), bytes };
    bytes += Number(onDisk);
  }
  return { commits, bytes };
}
