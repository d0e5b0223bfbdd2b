import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { Git } from './git';
import { boundary, chooseHistory, HISTORY, type Commit } from './history';
import { writePack } from './pack-file';

type Tag = { name: string; id: string; commit: string };

/** Packs a commit with a bounded part of its own history and the tags on that. */
export async function writeBasePack(git: Git, commit: string, file: string): Promise<void> {
  const [log, tags, alreadyShallow] = await Promise.all([readLog(git, commit), readTags(git), readShallow(git)]);
  const wanted = chooseHistory(log, new Set(tags.map((tag) => tag.commit)));
  const objects = (await objectsWithinBudget(git, wanted)) ?? (await objectsOf(git, commit));
  const packed = new Set(objects);
  const kept = new Set(wanted.filter((id) => packed.has(id)));
  const keptTags = tags.filter((tag) => kept.has(tag.commit)).map(({ name, id }) => ({ name, id }));
  await writePack(git, file, {
    kind: 'base',
    header: { commit, shallow: boundary(log, kept, alreadyShallow), tags: keptTags },
    content: { objects: [...objects, ...keptTags.map((tag) => tag.id)] },
  });
}

async function readLog(git: Git, commit: string): Promise<Commit[]> {
  const lines = await git.lines(['rev-list', '--parents', `--max-count=${HISTORY.mostCommits}`, commit, '--']);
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
async function objectsWithinBudget(git: Git, commits: string[]): Promise<string[] | undefined> {
  const listed = await git.lines(
    ['rev-list', '--objects', '--in-commit-order', '--no-walk=unsorted', '--missing=print', '--stdin'],
    { input: `${commits.join('\n')}\n` },
  );
  if (listed.some((line) => line.startsWith('?'))) return undefined;
  const historyStart = listed.indexOf(commits[1] ?? '');
  if (historyStart < 0) return listed;

  const sizes = await git.lines(['cat-file', '--buffer', '--batch-check=%(objecttype) %(objectsize) %(rest)'], {
    input: `${listed.slice(historyStart).join('\n')}\n`,
  });
  let bytes = 0;
  let commitStart = 0;
  for (const [index, line] of sizes.entries()) {
    const [type, size] = line.split(' ');
    if (type === 'commit') commitStart = index;
    bytes += Number(size);
    if (bytes > HISTORY.bytes) return listed.slice(0, historyStart + commitStart);
  }
  return listed;
}

async function objectsOf(git: Git, commit: string): Promise<string[]> {
  const tree = await git.text(['rev-parse', `${commit}^{tree}`]);
  const entries = (await git.lines(['ls-tree', '-r', '-t', '--full-tree', tree])).map((line) => line.split(/[ \t]/));
  return [commit, tree, ...entries.flatMap(([, type, id = '']) => (type === 'commit' ? [] : [id]))];
}
