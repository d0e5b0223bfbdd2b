import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { BadInput, MERGE_LABELS, oneLine } from '@zombie/contracts';
import { Git, GitError } from './git';
import { createGitFolder } from './git-folder';
import { readPack, writePack } from './pack-file';
import type { GitStore } from './store';
import { fromNulList, toText, type RawPath } from './tree';

const NOTE_CHARS = 400;
const NOBODY = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'merge'],
    [`GIT_${role}_EMAIL`, 'merge@localhost'],
  ]),
);

export type Conflict = { path: RawPath; kind: string; note: string };
export type Merged = { ancestor: string; tree: string; conflicts: Conflict[] };

/** A tree with the commits that it follows. */
export type Work = { tree: string; parents: string[] };

/** `from` is where the base's branch was, if `commit` is a later head of that same branch. */
export type Onto = { commit: string; from?: string };

export type MergerOptions = {
  /** An empty folder. */
  folder: string;
  /** The git folders whose objects it reads. */
  lenders: string[];
  /** Any of their commits. */
  commit: string;
  hostEnv: NodeJS.ProcessEnv;
};

const shallowIn = async (gitDir: string): Promise<string[]> =>
  (await readFile(join(gitDir, 'shallow'), 'utf8').catch(() => '')).split('\n').filter(Boolean);

/** Merges in a git folder of its own, so nothing is written to its lenders, and no merge driver of theirs runs. */
export class Merger {
  private constructor(
    readonly gitDir: string,
    readonly git: Git,
  ) {}

  static async open({ folder, lenders, commit, hostEnv }: MergerOptions, signal?: AbortSignal): Promise<Merger> {
    const gitDir = join(folder, 'git');
    await createGitFolder(gitDir, commit);
    await writeFile(join(gitDir, 'objects/info/alternates'), lenders.map((each) => `${each}/objects\n`).join(''));
    const env = { ...NOBODY, PATH: hostEnv.PATH, GIT_DIR: gitDir, GIT_CONFIG_NOSYSTEM: '1', GIT_ATTR_NOSYSTEM: '1' };
    const merger = new Merger(gitDir, new Git({ cwd: folder, env, signal }));
    await merger.cutAt([...new Set((await Promise.all(lenders.map(shallowIn))).flat())]);
    return merger;
  }

  async contains(newer: string, older: string): Promise<boolean> {
    return (await this.git.attempt(['merge-base', '--is-ancestor', older, newer])).code === 0;
  }

  /** As `git merge` would. BadInput if the histories cannot be joined. */
  async merge({ tree, parents }: Work, onto: Onto): Promise<Merged> {
    const { run, base } = MERGE_LABELS;
    await this.branch(run, tree, parents);
    await this.branch(base, `${onto.commit}^{tree}`, await this.ancestryOf(onto, parents));
    const found = await this.git.attempt(['merge-base', run, base]);
    if (found.code !== 0) throw new BadInput('It has no history in common with the run.');
    const args = ['merge-tree', '--write-tree', '--name-only', '-z', run, base];
    const { code, stdout, stderr } = await this.git.attempt(['-c', 'merge.conflictStyle=diff3', ...args]);
    if (stderr.startsWith('usage:')) throw new BadInput('Merging needs git 2.38 or later.');
    if (code !== 0 && !(code === 1 && stdout.length > 0)) throw new GitError('merge-tree', stderr);
    const ancestor = await this.git.text(['rev-parse', `${found.stdout.toString().trim()}^{tree}`]);
    return { ancestor, ...readMerge(fromNulList(stdout)) };
  }

  /** Gives a store what it lacks of a tree. */
  copyTree(tree: string, store: GitStore, signal: AbortSignal): Promise<void> {
    return store.withScratch(async (file) => {
      const content = { revisions: [tree, `^${store.base.tree}`] };
      await writePack(this.git, file, { kind: 'changes', header: { tree, previous: null }, content });
      await readPack(store.git(signal), file, 'changes');
    });
  }

  /** With a gap in the history, git would find no common commit or too old a one. */
  private async ancestryOf({ commit, from }: Onto, parents: string[]): Promise<string[]> {
    const edges = new Set(await shallowIn(this.gitDir));
    const added = await this.git.lines(['rev-list', commit, '--not', ...parents]);
    if (!added.some((id) => edges.has(id))) return [commit];
    if (from) return [commit, from];
    throw new BadInput('It parted from the run further back than the history that a run keeps.');
  }

  private async branch(name: string, tree: string, parents: string[]): Promise<void> {
    const commit = await this.git.text(['commit-tree', tree, '-m', name, ...parents.flatMap((id) => ['-p', id])]);
    await this.git.bytes(['update-ref', `refs/heads/${name}`, commit]);
  }

  /** Where one lender's history ends, another's may go on. */
  private async cutAt(edges: string[]): Promise<void> {
    if (edges.length === 0) return;
    const text = await this.git.text(['cat-file', '--batch'], { input: edges.join('\n') });
    const commits = [...text.matchAll(/^(\w+) commit \d+\ntree \w+\n((?:parent \w+\n)*)/gm)].map(
      ([, id = '', lines = '']) => ({ id, parents: lines.match(/\b\w{40,}/g) ?? [] }),
    );
    const input = commits.flatMap(({ parents }) => parents).join('\n');
    const known = new Set(await this.git.lines(['cat-file', '--batch-check=%(objectname)'], { input }));
    const cut = commits.filter(({ parents }) => !parents.every((id) => known.has(id)));
    if (cut.length > 0) await writeFile(join(this.gitDir, 'shallow'), cut.map(({ id }) => `${id}\n`).join(''));
  }
}

/** The tree, the paths, an empty field, and then each message as a count, that many paths, its kind and its text. */
function readMerge([tree = '', ...fields]: string[]): Omit<Merged, 'ancestor'> {
  const end = fields.includes('') ? fields.indexOf('') : fields.length;
  const said = new Map<RawPath, Omit<Conflict, 'path'>>();
  for (let at = end + 1; /^\d+$/.test(fields[at] ?? ''); at += Number(fields[at]) + 3) {
    const last = at + Number(fields[at]);
    const kind = /^CONFLICT ?\((.+)\)/.exec(fields[last + 1] ?? '')?.[1];
    const note = oneLine(toText(fields[last + 2] ?? '').replace(/^CONFLICT \(.+?\): /, ''), NOTE_CHARS);
    for (const path of fields.slice(at + 1, last + 1)) {
      if (kind && (said.get(path)?.kind ?? 'contents') === 'contents') said.set(path, { kind, note });
    }
  }
  const conflicts = fields.slice(0, end).map((path) => ({ path, kind: 'contents', note: '', ...said.get(path) }));
  return { tree, conflicts };
}
