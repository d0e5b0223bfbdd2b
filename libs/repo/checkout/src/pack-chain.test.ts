import { withPacks, type HistoryPack } from '@zombie/contracts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bytesOf, chainFor, graphOf, MOST_PACKS, reachable, shallowIn, shallowOn, stopsBehind } from './pack-chain';

/** Stores the base at each of `tips` in turn. Each commit weighs 1, and the first `rootBytes`. */
function store(parents: number[][], tips: number[], rootBytes: number) {
  const whole = graphOf(parents.map((each, id) => ({ id: `${id}`, parents: each.map(String) })));
  const holds = new Map<string, string[]>();
  let listed: HistoryPack[] = [];
  return tips.map((number) => {
    const ids = [...reachable(whole, `${number}`, [])].sort((a, b) => Number(b) - Number(a));
    const graph = new Map(ids.map((id) => [id, whole.get(id)!]));
    let chain = chainFor(graph, listed);
    const found = chain.length;
    const stops = found > 0 ? [`${number}`] : stopsBehind(graph, `${number}`, new Set());
    for (const tip of stops.filter((id) => id !== chain.at(-1)?.commit)) {
      const had = new Set(chain.flatMap(({ pack }) => holds.get(pack.blob)!));
      const added = [...reachable(graph, tip, [])].filter((id) => !had.has(id));
      const pack = { blob: `${holds.size}`, bytes: added.length + (added.includes('0') ? rootBytes : 0) };
      holds.set(pack.blob, added);
      const shallow = shallowOn(chain, { graph, tip, ends: new Set() });
      chain = [...chain, { commit: tip, pack, on: chain.at(-1)?.pack.blob ?? null, shallow, cut: [] }];
    }
    listed = withPacks(listed, chain, new Set());
    const held = chain.flatMap(({ pack }) => holds.get(pack.blob)!);
    return { ids, chain, held, listed, stored: bytesOf(chain.slice(found)) };
  });
}

test("a base's packs hold its history once and nothing else, on any branches and in any order", () => {
  const commits = fc.array(fc.array(fc.integer({ min: 1, max: 6 }), { minLength: 1, maxLength: 2 }), { size: 'large' });
  fc.assert(
    fc.property(commits, fc.array(fc.nat(), { size: 'medium' }), (steps, picks) => {
      const parents = [[], ...steps.map((backs, index) => backs.map((back) => Math.max(0, index + 1 - back)))];
      const tips = picks.map((pick) => pick % parents.length);
      for (const { ids, chain, held } of store(parents, tips, 100)) {
        expect(held.toSorted()).toEqual(ids.toSorted());
        expect([chain.length <= MOST_PACKS, shallowIn(chain)]).toEqual([true, []]);
      }
    }),
    { seed: 1, numRuns: 25 },
  );
});

test('500 runs on 500 commits keep chains and the catalog short, and store each commit a few times', () => {
  const line = Array.from({ length: 500 }, (_, id) => (id === 0 ? [] : [id - 1]));
  const runs = store(line, [...line.keys()], 10_000).slice(1);
  expect(Math.max(...runs.map(({ chain }) => chain.length))).toBe(MOST_PACKS);
  expect(Math.max(...runs.map(({ listed }) => listed.length))).toBeLessThanOrEqual(64);
  expect(runs.reduce((sum, { stored }) => sum + stored, 0)).toBeLessThan(5 * 500);
});
