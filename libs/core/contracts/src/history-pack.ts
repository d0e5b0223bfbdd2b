import { z } from 'zod';
import { GitId } from './names';
import { BlobRef, Sha256 } from './payload';

/** A stored part of a repo's history, on which later bases can stand. */
export const HistoryPack = z.object({
  commit: GitId.describe('Its newest commit. It holds nothing but what that leads to.'),
  pack: BlobRef.describe('Its blob.'),
  on: Sha256.nullable().describe('The blob of the pack that has the commits before its own.'),
  shallow: z.array(GitId).describe('Its commits whose parents were left out.'),
  cut: z.array(GitId).describe('Those of them whose parents the clone lacked, so that a fuller clone can do better.'),
  objects: BlobRef.optional().describe("Its objects' ids as bytes, if it came from a clone with no history."),
});
export type HistoryPack = z.infer<typeof HistoryPack>;

/** The history packs that one caller has stored of one repo. It is an index: without it, a base is stored whole. */
export interface PackCatalog {
  /** The last used first. */
  list(): Promise<HistoryPack[]>;
  /** Notes the packs of a base. False if the blob of one is lost, and that pack is then forgotten. */
  keep(packs: HistoryPack[]): Promise<boolean>;
}

const SPARE_PACKS = 48;

/** A catalog after a base has used some packs. */
export function withPacks(
  listed: readonly HistoryPack[],
  used: readonly HistoryPack[],
  lost: ReadonlySet<string>,
): HistoryPack[] {
  const isUsed = new Set(used.map(({ pack }) => pack.blob));
  // A pack comes after those that it stands on, so it is forgotten before them.
  const spare = listed.filter(({ pack }) => !isUsed.has(pack.blob)).slice(0, SPARE_PACKS);
  const kept = new Map<string, HistoryPack>();
  for (const each of [...used, ...spare]) {
    if (!lost.has(each.pack.blob) && (each.on === null || kept.has(each.on))) kept.set(each.pack.blob, each);
  }
  return [...kept.values()];
}
