import type { HistoryPack } from '@zombie/contracts';
import type { GitCommit } from './history';

// A base stands on a chain of history packs. Each ends at an ancestor of the base, so none holds anything that is not
// in the base's own history.

export const MOST_PACKS = 16;

/** A first upload is cut this many commits back, so that an amended, rebased or other branch finds packs to stand on. */
const STOPS = [64, 16, 4, 1];

/** Each commit's parents, newest first, as far as the clone was read. */
export type Graph = ReadonlyMap<string, readonly string[]>;

export const graphOf = (log: readonly GitCommit[]): Graph => new Map(log.map(({ id, parents }) => [id, parents]));

export const bytesOf = (packs: readonly HistoryPack[]): number => packs.reduce((sum, { pack }) => sum + pack.bytes, 0);

export const shallowIn = (packs: readonly HistoryPack[]): string[] => packs.flatMap(({ shallow }) => shallow);

/** `tip` and its ancestors, but for those that only `ends` lead to. */
export function reachable(graph: Graph, tip: string, ends: Iterable<string>): Set<string> {
  const [found, isEnd] = [new Set([tip]), new Set(ends)];
  for (const id of found) if (!isEnd.has(id)) graph.get(id)?.forEach((parent) => found.add(parent));
  return found;
}

/** The chain that ends in `top`, oldest first. It is empty unless all of it is listed. */
export function chainTo(top: HistoryPack | undefined, listed: readonly HistoryPack[]): HistoryPack[] {
  const chain: HistoryPack[] = [];
  for (let link = top; link && chain.length < MOST_PACKS; link = listed.find(({ pack }) => pack.blob === link?.on)) {
    chain.unshift(link);
  }
  return chain[0]?.on === null ? chain : [];
}

/** The stored chain that comes nearest to the graph's first commit, with room for one more pack if that needs one. */
export function chainFor(graph: Graph, listed: readonly HistoryPack[]): HistoryPack[] {
  const isFullerHere = ({ cut }: HistoryPack): boolean => cut.some((id) => graph.get(id)?.length);
  const tops = new Set(listed.map(({ commit }) => commit));
  const [tip] = graph.keys();
  for (const id of graph.keys()) {
    if (!tops.has(id)) continue;
    for (const top of listed.filter(({ commit }) => commit === id)) {
      const chain = chainTo(top, listed);
      if (chain.length === 0 || chain.some(isFullerHere)) continue;
      return id === tip || chain.length < MOST_PACKS ? chain : shortened(chain, graph);
    }
  }
  return [];
}

/**
 * Keeps the packs that each outweigh all later ones, and the rest are packed again as one. So a commit is stored again
 * only when what came after it has doubled.
 */
function shortened(chain: HistoryPack[], graph: Graph): HistoryPack[] {
  const outweighed = chain.findIndex(({ pack }, index) => pack.bytes <= bytesOf(chain.slice(index + 1)));
  if (outweighed === 0) return [];
  const least = outweighed < 0 ? chain.length - 1 : outweighed;
  const top = chain.findIndex(({ commit }, index) => index >= least - 1 && graph.has(commit));
  return top < chain.length - 1 ? chain.slice(0, top + 1) : [];
}

/** The commits at which the packs of a new chain end, oldest first, along the first parents of `tip`. */
export function stopsBehind(graph: Graph, tip: string, ends: ReadonlySet<string>): string[] {
  const line: string[] = [];
  for (let id: string | undefined = tip; id; id = ends.has(id) ? undefined : graph.get(id)?.[0]) line.push(id);
  return [...new Set([...STOPS.map((back) => line[Math.min(back, line.length - 1)] ?? tip), tip])];
}

/** The commits without their parents in a pack of what `tip` adds to `chain`. It goes no further than `ends` and the graph. */
export function shallowOn(
  chain: readonly HistoryPack[],
  { graph, tip, ends }: { graph: Graph; tip: string; ends: ReadonlySet<string> },
): string[] {
  const top = chain.at(-1);
  const known = top ? reachable(graph, top.commit, shallowIn(chain)) : new Set<string>();
  return [...reachable(graph, tip, [...ends, ...known])].filter(
    (id) => !known.has(id) && (ends.has(id) || !graph.has(id)),
  );
}
