import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { HistoryPack } from '@zombie/contracts';
import { lacking } from './add-parts';
import type { Git } from './git';
import type { PackCache } from './pack-cache';
import { chainTo, shallowIn } from './pack-chain';

/**
 * Gives an empty repo the cached packs that stand on the last used root, so that a fetch into it brings only what is new.
 * The remote is still asked for the commit, so nobody gets from here what it would refuse them. False if it stays empty.
 */
export async function seed(git: Git, gitDir: string, listed: HistoryPack[], cache: PackCache): Promise<boolean> {
  const linked: HistoryPack[] = [];
  for (const each of listed) {
    if (chainTo(each, [...linked, each])[0] === listed[0] && cache.linkInto(gitDir, each.pack)) linked.push(each);
  }
  if (linked.length === 0) return false;
  const damaged = await lacking(git, linked);
  for (const { pack } of damaged) cache.drop(pack);
  if (damaged.length > 0) return rm(join(gitDir, 'objects/pack'), { recursive: true }).then(() => false);
  const [ends, refs] = [
    new Set(shallowIn(linked)),
    linked.map(({ commit }, index) => `${commit} refs/stored/${index}`),
  ];
  if (ends.size > 0) await writeFile(join(gitDir, 'shallow'), `${[...ends].join('\n')}\n`);
  await writeFile(join(gitDir, 'packed-refs'), `${refs.join('\n')}\n`);
  return true;
}
