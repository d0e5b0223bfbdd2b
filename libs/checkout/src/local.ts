import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { BadInput } from '@zombie/contracts';
import { writeBasePack } from './base-pack';
import { Git, userEnv } from './git';

// The user's own repo. Only objects and one new branch are ever written to it.

export const gitIn = (dir: string): Git => new Git({ cwd: dir, env: userEnv(process.env) });

/** The top folder of the repo that holds `dir`, or the git folder of a bare one. */
export async function findRepo(dir: string): Promise<string> {
  const folder = resolve(dir);
  const found = await stat(folder).catch(() => undefined);
  if (!found?.isDirectory()) {
    throw new BadInput(`${folder} ${found ? 'is not a folder' : 'does not exist'}. Give --repo a git repo or its URL.`);
  }
  const git = gitIn(folder);
  const inside = await git.attempt(['rev-parse', '--is-inside-work-tree']);
  if (inside.code !== 0) {
    throw new BadInput(
      inside.stderr.includes('not a git repository')
        ? `${folder} is not in a git repo. Give --repo a git repo, or run "git init" there and commit your files.`
        : `git cannot use ${folder}: ${inside.stderr}`,
    );
  }
  const hasWorkTree = inside.stdout.toString().startsWith('true');
  const top = await git.text(['rev-parse', hasWorkTree ? '--show-toplevel' : '--absolute-git-dir']);
  // HEAD may be unborn while another branch can serve as --base.
  if (!(await commitAt(git, 'HEAD')) && !(await git.text(['for-each-ref', '--count=1']))) {
    throw new BadInput(`The repo at ${top} has no commit yet. Commit your files first: a run starts from a commit.`);
  }
  return top;
}

/** Writes the base pack of `ref` to `file`. `uncommitted` are paths with changes that the run will not see. */
export async function packBase(
  repo: string,
  ref: string,
  file: string,
): Promise<{ commit: string; tree: string; uncommitted: string[] }> {
  const git = gitIn(repo);
  const commit = await commitAt(git, ref);
  if (!commit) {
    throw new BadInput(
      `${JSON.stringify(ref)} names no commit in ${repo}. Give --base a branch, tag or commit; "git branch --all" lists the branches.`,
    );
  }
  const [tree, status] = await Promise.all([
    git.text(['rev-parse', `${commit}^{tree}`]),
    // Fails with no output in a bare repo, which has none.
    git.attempt(['status', '--porcelain', '-z', '--no-renames', '--untracked-files=normal']),
    writeBasePack(git, commit, file),
  ]);
  const entries = status.stdout.toString().split('\0').filter(Boolean);
  return { commit, tree, uncommitted: entries.map((entry) => entry.slice(3)) };
}

export async function commitAt(git: Git, ref: string): Promise<string | undefined> {
  const resolveName = async (name: string): Promise<string | undefined> => {
    const { code, stdout } = await git.attempt(['rev-parse', '--verify', '--quiet', '--end-of-options', name]);
    return code === 0 ? /^[0-9a-f]+$/m.exec(stdout.toString())?.[0] : undefined;
  };
  // In two steps, since a suffix would become part of a name such as ":/message".
  const id = await resolveName(ref);
  return id && resolveName(`${id}^{commit}`);
}
