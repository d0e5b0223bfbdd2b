import { readFile, writeFile } from 'node:fs/promises';
import type { HistoryPack } from '@zombie/contracts';
import { bytesOf, chainTo, MOST_PACKS } from './pack-chain';
import { writePack } from './pack-file';
import type { Clone, Packer } from './packer';

// A clone of depth 1, or a partial one, lacks the earlier commit's files, so git cannot tell what is new. Its packs come
// with a list of their objects for that.

/** Stores a commit with no history, on the packs of the nearest commit that is known to be its ancestor. */
export async function storeLoneCommit(packer: Packer, clone: Clone, listed: HistoryPack[]): Promise<HistoryPack[]> {
  const { git, file, upload } = packer;
  const { commit, log } = clone;
  // A shallow commit's own text still names its parents.
  const [head = ''] = (await git.text(['cat-file', 'commit', commit])).split('\n\n');
  const ancestors = [...log.map(({ id }) => id), ...(head.match(/(?<=^parent )\w+$/gm) ?? [])];
  const withLists = listed.filter(({ objects }) => objects);
  const [top] = ancestors.flatMap((id) => withLists.filter((pack) => pack.commit === id));
  const found = chainTo(top, withLists);
  if (found.at(-1)?.commit === commit) return found;
  const { chain, stored } = await storedIn(packer, withRoom(found), commit.length);

  const all = await git.lines(['rev-list', '--objects', '--no-object-names', `${commit}^{tree}`, '--']);
  const added = [commit, ...all.filter((id) => !stored.has(id))];
  await writeFile(file, Buffer.from(added.join(''), 'hex'));
  const objects = await upload(file);
  const content = { objects: Buffer.from(`${added.join('\n')}\n`) };
  await writePack(git, file, { kind: 'history', header: { commit }, content, usedBytes: bytesOf(chain) });
  const on = chain.at(-1)?.pack.blob ?? null;
  return [...chain, { commit, pack: await upload(file), on, shallow: [commit], cut: [commit], objects }];
}

/** A full chain goes back to its first pack. One that has doubled is mostly files that have changed since. */
function withRoom(chain: HistoryPack[]): HistoryPack[] {
  const first = chain.slice(0, 1);
  if (bytesOf(chain) > 2 * bytesOf(first)) return [];
  return chain.length < MOST_PACKS ? chain : first;
}

/** With a list that cannot be read, the chain is of no use. */
async function storedIn(
  { file, download }: Packer,
  chain: HistoryPack[],
  idLength: number,
): Promise<{ chain: HistoryPack[]; stored: Set<string> }> {
  const stored = new Set<string>();
  for (const { objects } of chain) {
    const hex =
      objects &&
      (await download?.(objects, file)
        .then(() => readFile(file, 'hex'))
        .catch(() => undefined));
    if (!hex) return { chain: [], stored: new Set() };
    for (let at = 0; at < hex.length; at += idLength) stored.add(hex.slice(at, at + idLength));
  }
  return { chain, stored };
}
