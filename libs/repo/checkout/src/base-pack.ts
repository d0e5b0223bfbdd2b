import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import type { HistoryPack, PackCatalog } from '@zombie/contracts';
import { borrowing, NO_SUBMODULES, type GatheredSubmodules } from './gather-submodules';
import type { Git } from './git';
import { chooseHistory } from './history';
import { readLog, storeHistory } from './history-packs';
import type { LfsLink } from './lfs-list';
import { bytesOf, graphOf, reachable, shallowIn } from './pack-chain';
import { BRANCH, framed, PackTooLarge, writePack, type Submodule } from './pack-file';
import type { Packer, Transfer } from './packer';

type Tag = { name: string; id: string; commit: string };

type BasePackOptions = Transfer & {
  /** With none, all of the history is stored. */
  catalog?: PackCatalog;
  gathered?: GatheredSubmodules;
  branch?: string;
  lfs?: LfsLink;
  /** Every fetch is as deep, so one that sees a little further back is no reason to store the repo again. */
  isFetched?: boolean;
};

/**
 * Stores a commit with a bounded part of its own history and its submodules, which it gives back as packed. `file` gets
 * the base pack, which names those packs and holds the tags.
 */
export async function writeBasePack(
  git: Git,
  commit: string,
  file: string,
  { gathered = NO_SUBMODULES, branch = '', lfs, isFetched, upload, download, catalog }: BasePackOptions,
): Promise<Submodule[]> {
  const [log, allTags, ends, listed = []] = await Promise.all([
    readLog(git, commit),
    readTags(git),
    readShallow(git),
    catalog?.list(),
  ]);
  const recent = chooseHistory(log, new Set(allTags.map((tag) => tag.commit)));
  const packer = { git, file, upload, download };
  const store = async (known: HistoryPack[]): Promise<Stored> => {
    const usable = isFetched ? known.map((pack) => ({ ...pack, cut: [] })) : known;
    const chain = await storeHistory(packer, { commit, log, recent, shallow: ends }, usable);
    const { submodules, packs } = await storeSubmodules(packer, gathered, { chain, known });
    return { chain, submodules, packs: [...chain, ...packs] };
  };
  let stored = await store(listed);
  if (catalog && !(await catalog.keep(stored.packs))) await catalog.keep((stored = await store([])).packs);

  const { submodules, packs } = stored;
  const shallow = shallowIn(stored.chain);
  const [visible, isRecent] = [reachable(graphOf(log), commit, shallow), new Set(recent)];
  const tags = allTags.filter((tag) => isRecent.has(tag.commit) && visible.has(tag.commit));
  const header = {
    commit,
    shallow,
    tags: tags.map(({ name, id }) => ({ name, id })),
    parts: packs.map(({ commit, pack }) => ({ commit, pack })),
    lfs,
    ...(BRANCH.test(branch) && { branch }),
    ...(submodules.length > 0 && { submodules }),
  };
  const annotated = tags.filter((tag) => tag.id !== tag.commit);
  const revisions = annotated.flatMap((tag) => [`--shallow ${tag.commit}`, tag.id, `^${tag.commit}`]);
  if (annotated.length > 0) await writePack(git, file, { kind: 'base', header, content: { revisions } });
  else await writeFile(file, framed('base', header));
  return submodules;
}

type Stored = { chain: HistoryPack[]; submodules: Submodule[]; packs: HistoryPack[] };

const pinsIn = (submodules: Submodule[]): string[] =>
  submodules.flatMap(({ state, commit, nested }) => (state === 'packed' ? [commit, ...pinsIn(nested)] : []));

/** Each pinned commit has a pack of its own, which stays the same until the pin moves. */
async function storeSubmodules(
  packer: Packer,
  { submodules, objectDirs }: GatheredSubmodules,
  { chain, known }: { chain: HistoryPack[]; known: HistoryPack[] },
): Promise<Omit<Stored, 'chain'>> {
  const borrower = { ...packer, git: borrowing(packer.git, objectDirs) };
  const packs: HistoryPack[] = [];
  try {
    for (const pin of new Set(pinsIn(submodules))) {
      const stored = known.find(({ commit, on, shallow }) => commit === pin && on === null && shallow.includes(pin));
      packs.push(stored ?? (await storeCommit(borrower, pin, bytesOf([...chain, ...packs]))));
    }
    return { submodules, packs };
  } catch (error) {
    if (!(error instanceof PackTooLarge)) throw error;
    const without = { state: 'missing' as const, reason: 'with its submodules, the repo is too large', nested: [] };
    return { submodules: submodules.map((one) => (one.state === 'packed' ? { ...one, ...without } : one)), packs: [] };
  }
}

/** A pack of one commit with no history. */
async function storeCommit(packer: Packer, commit: string, usedBytes: number): Promise<HistoryPack> {
  const content = { revisions: [`--shallow ${commit}`, commit] };
  await writePack(packer.git, packer.file, { kind: 'history', header: { commit }, content, usedBytes });
  return { commit, pack: await packer.upload(packer.file), on: null, shallow: [commit], cut: [commit] };
}

/** Git has the tags' commits noted in packed-refs, and reads no tag for this. */
async function readTags(git: Git): Promise<Tag[]> {
  // It fails when there are none.
  const { stdout } = await git.attempt(['show-ref', '--tags', '--dereference']);
  const tags = new Map<string, Tag>();
  for (const [, id = '', name = ''] of stdout.toString().matchAll(/^(\w+) refs\/tags\/([^^\n]+)/gm)) {
    tags.set(name, { name, id: tags.get(name)?.id ?? id, commit: id });
  }
  return [...tags.values()];
}

async function readShallow(git: Git): Promise<Set<string>> {
  const file = await git.text(['rev-parse', '--path-format=absolute', '--git-path', 'shallow']);
  return new Set(existsSync(file) ? (await readFile(file, 'utf8')).split('\n') : []);
}
