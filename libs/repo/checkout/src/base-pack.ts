import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { BlobRef } from '@zombie/contracts';
import { borrowing, NO_SUBMODULES, type GatheredSubmodules } from './gather-submodules';
import type { Git } from './git';
import { anchorIn, boundary, chooseHistory, HISTORY, OLDER, type GitCommit } from './history';
import type { LfsLink } from './lfs-list';
import { BRANCH, PackTooLarge, writePack, type Submodule } from './pack-file';

type Tag = { name: string; id: string; commit: string };

/** Stores a file as a blob. With none, the older history is left out. */
export type Upload = (file: string) => Promise<BlobRef>;
type BasePackOptions = {
  gathered?: GatheredSubmodules;
  stays?: boolean;
  branch?: string;
  upload?: Upload;
  lfs?: LfsLink;
};

/** From about here, compressing every object again takes a tenth of a second. */
const MANY_OBJECTS = 1000;

/**
 * Packs a commit with a bounded part of its own history, the tags on that, and its submodules, which it gives back as
 * packed. A repo that `stays` for later runs gives the same bytes again without its objects being compressed anew.
 */
export async function writeBasePack(
  git: Git,
  commit: string,
  file: string,
  { gathered = NO_SUBMODULES, stays = false, branch = '', upload, lfs }: BasePackOptions = {},
): Promise<Submodule[]> {
  const [log, tags, alreadyShallow] = await Promise.all([readLog(git, commit), readTags(git), readShallow(git)]);
  const wanted = chooseHistory(log, new Set(tags.map((tag) => tag.commit)));
  const objects = (await objectsWithinBudget(git, wanted)) ?? (await objectsOf(git, commit));
  const packed = new Set(objects);
  const kept = new Set(wanted.filter((id) => packed.has(id)));
  const keptTags = tags.filter((tag) => kept.has(tag.commit)).map(({ name, id }) => ({ name, id }));
  const shallow = boundary(log, kept, alreadyShallow);
  const hasMore = kept.size === wanted.length && shallow.some((id) => !alreadyShallow.has(id));
  const anchor = hasMore ? anchorIn(log, kept) : undefined;
  const older = upload && anchor && (await packOlder(git, anchor, file, { stays, upload }));
  const history = older && {
    pack: older.pack,
    shallow: boundary([...log, ...older.log], new Set([...kept, ...older.log.map(({ id }) => id)]), alreadyShallow),
  };
  const header = {
    ...(history && { history }),
    commit,
    shallow,
    tags: keptTags,
    lfs,
    ...(BRANCH.test(branch) && { branch }),
  };
  const write = async ({ submodules, objects: more, objectDirs }: GatheredSubmodules): Promise<Submodule[]> => {
    const all = [...objects, ...keptTags.map((tag) => tag.id), ...more];
    await writePack(borrowing(git, objectDirs), file, {
      kind: 'base',
      header: { ...header, ...(submodules.length > 0 && { submodules }) },
      content: { objects: all, asStored: stays && all.length > MANY_OBJECTS },
    });
    return submodules;
  };
  return write(gathered).catch((error: unknown) => {
    if (!(error instanceof PackTooLarge) || gathered.objects.length === 0) throw error;
    const without = { state: 'missing' as const, reason: 'with its submodules, the repo is too large', nested: [] };
    const submodules = gathered.submodules.map((one) => (one.state === 'packed' ? { ...one, ...without } : one));
    return write({ ...NO_SUBMODULES, submodules });
  });
}

/** `log` has the commits that it holds. `file` is free again afterwards. */
async function packOlder(
  git: Git,
  anchor: string,
  file: string,
  { stays, upload }: { stays: boolean; upload: Upload },
): Promise<{ pack: BlobRef; log: GitCommit[] } | undefined> {
  const budget = stays ? OLDER.local : OLDER.fetched;
  const log = await readLog(git, anchor, budget.commits);
  const ids = log.map(({ id }) => id);
  const listed = (await objectsWithinBudget(git, ids, budget)) ?? [];
  const start = listed.indexOf(ids[1] ?? '');
  if (start < 0) return undefined;
  const objects = listed.slice(start);
  const content = { objects, asStored: stays && objects.length > MANY_OBJECTS };
  await writePack(git, file, { kind: 'history', header: { commit: anchor }, content });
  const packed = new Set(objects);
  return { pack: await upload(file), log: log.filter(({ id }) => packed.has(id)) };
}

async function readLog(git: Git, commit: string, most: number = HISTORY.mostCommits): Promise<GitCommit[]> {
  const lines = await git.lines(['rev-list', '--parents', `--max-count=${most}`, commit, '--']);
  return lines.map((line) => {
    const [id = '', ...parents] = line.split(' ');
    return { id, parents };
  });
}

async function readTags(git: Git): Promise<Tag[]> {
  const lines = await git.lines(['for-each-ref', '--format=%(refname:strip=2) %(objectname) %(object)', 'refs/tags']);
  return lines.map((line) => {
    const [name = '', id = '', target] = line.split(' ');
    return { name, id, commit: target || id };
  });
}

async function readShallow(git: Git): Promise<Set<string>> {
  const file = await git.text(['rev-parse', '--path-format=absolute', '--git-path', 'shallow']);
  return new Set(existsSync(file) ? (await readFile(file, 'utf8')).split('\n') : []);
}

/** All of the first commit, and whole later ones while they fit. Nothing for a partial clone that lacks some. */
async function objectsWithinBudget(
  git: Git,
  commits: string[],
  budget: { bytes: number; size?: string } = HISTORY,
): Promise<string[] | undefined> {
  const listed = await git.lines(
    ['rev-list', '--objects', '--in-commit-order', '--no-walk=unsorted', '--missing=print', '--stdin'],
    { input: `${commits.join('\n')}\n` },
  );
  if (listed.some((line) => line.startsWith('?'))) return undefined;
  const historyStart = listed.indexOf(commits[1] ?? '');
  if (historyStart < 0) return listed;

  const sizes = await git.lines(
    ['cat-file', '--buffer', `--batch-check=%(objecttype) %(${budget.size ?? 'objectsize'}) %(rest)`],
    {
      input: `${listed.slice(historyStart).join('\n')}\n`,
    },
  );
  let bytes = 0;
  let commitStart = 0;
  for (const [index, line] of sizes.entries()) {
    const [type, size] = line.split(' ');
    if (type === 'commit') commitStart = index;
    bytes += Number(size);
    if (bytes > budget.bytes) return listed.slice(0, historyStart + commitStart);
  }
  return listed;
}

async function objectsOf(git: Git, commit: string): Promise<string[]> {
  const tree = await git.text(['rev-parse', `${commit}^{tree}`]);
  const entries = (await git.lines(['ls-tree', '-r', '-t', '--full-tree', tree])).map((line) => line.split(/[ \t]/));
  return [commit, tree, ...entries.flatMap(([, type, id = '']) => (type === 'commit' ? [] : [id]))];
}
