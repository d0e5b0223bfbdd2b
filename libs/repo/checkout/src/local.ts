import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { BadInput, type PackCatalog } from '@zombie/contracts';
import type { GitAccess } from './access';
import { allDone } from './all-done';
import { writeBasePack } from './base-pack';
import { gatherSubmodules } from './gather-submodules';
import { Git, userEnv } from './git';
import { declaredIn, submoduleSettings, trustedDeclaration } from './gitmodules';
import { gatherLfs, type LfsBlobs } from './lfs-gather';
import type { Transfer } from './packer';
import { hideUser, isRemote } from './remote-url';
import { missingIn, whyMissing } from './submodules';
import { temporaryFolder } from './temporary';
import { uncommittedIn } from './uncommitted';

// The user's own repo. Only objects and one new branch are ever written to it.

export const gitIn = (dir: string): Git => new Git({ cwd: dir, env: userEnv(process.env) });

/**
 * For a path that a server's caller names, which may be a repo that an agent wrote. Git would fetch an object that it
 * lacks there, with any program that the repo's settings name.
 */
export const offlineGitIn = (dir: string): Git => gitIn(dir).with({ env: { GIT_ALLOW_PROTOCOL: 'none' } });

/** The top folder of the repo that holds `dir`, or the git folder of a bare one. */
export async function findRepo(dir: string): Promise<string> {
  const folder = resolve(dir);
  const found = await stat(folder).catch(() => undefined);
  if (!found?.isDirectory()) {
    throw new BadInput(`${folder} ${found ? 'is not a folder' : 'does not exist'}. Give --repo a git repo or its URL.`);
  }
  const git = gitIn(folder);
  const [inside, head] = await Promise.all([
    git
      .attempt(['rev-parse', '--show-toplevel'])
      .then((top) => (top.code === 0 ? top : git.attempt(['rev-parse', '--absolute-git-dir']))),
    commitAt(git, 'HEAD'),
  ]);
  if (inside.code !== 0) {
    throw new BadInput(
      inside.stderr.includes('not a git repository')
        ? `${folder} is not in a git repo. Give --repo a git repo, or run "git init" there and commit your files.`
        : `git cannot use ${folder}: ${inside.stderr}`,
    );
  }
  const top = inside.stdout.toString().slice(0, -1);
  // HEAD may be unborn while another branch can serve as --base.
  if (!head && !(await git.text(['for-each-ref', '--count=1']))) {
    throw new BadInput(`The repo at ${top} has no commit yet. Commit your files first: a run starts from a commit.`);
  }
  return top;
}

type PackOptions = LfsBlobs & Transfer & { login?: GitAccess['login']; catalogOf?: (commit: string) => PackCatalog };

/**
 * Writes the base pack of `ref` to `file`. `uncommitted` are paths with changes that the run will not see, and `notes`
 * tell of submodules and LFS files that it will not have. `login` is for fetching those that the clone lacks.
 */
export async function packBase(
  repo: string,
  ref: string,
  file: string,
  options: PackOptions,
): Promise<{ commit: string; tree: string; uncommitted: string[]; notes: string[] }> {
  const git = gitIn(repo);
  const commit = await commitAt(git, ref);
  if (!commit) {
    throw new BadInput(
      `${JSON.stringify(ref)} names no commit in ${repo}. Give --base a branch, tag or commit; "git branch --all" lists the branches.`,
    );
  }
  const [tree, uncommitted, notes] = await allDone([
    git.text(['rev-parse', `${commit}^{tree}`]),
    uncommittedIn(git),
    packWithSubmodules(git, { repo, ref, commit, file }, options),
  ]);
  return { commit, tree, uncommitted, notes };
}

/** Gives notes on what it lacks. */
async function packWithSubmodules(
  git: Git,
  { repo, ref, commit, file }: { repo: string; ref: string; commit: string; file: string },
  { login, catalogOf, upload, download, has }: PackOptions,
): Promise<string[]> {
  const catalog = catalogOf?.(commit);
  const remote = (): ReturnType<typeof remoteOf> => remoteOf(git, repo, login);
  const [declared, name, { lfs, notes }] = await allDone([
    trustedDeclaration(git, commit, ref).then((trusted) => declaredIn(git, commit, trusted)),
    git.attempt(['rev-parse', '--verify', '--symbolic-full-name', '--end-of-options', ref]),
    gatherLfs({ git, commit, ref, remote }, { upload, has }),
  ]);
  const branch = /^refs\/(?:heads|remotes\/[^/]+)\/(.+)/.exec(name.stdout.toString())?.[1];
  const options = { branch, upload, download, catalog, lfs };
  if (declared.length === 0) return writeBasePack(git, commit, file, options).then(() => notes);
  const [gitDirs, settings, { url, access }] = await Promise.all([
    git.lines(['rev-parse', '--path-format=absolute', '--git-dir', '--git-common-dir']),
    git.bytes(['config', '-z', '-l']).then(submoduleSettings),
    remote(),
  ]);
  const parent = { url: url || repo, gitDirs, workTree: repo, settings };
  await using scratch = await temporaryFolder('submodules');
  const gathered = await gatherSubmodules(declared, parent, scratch.path, access);
  return [...missingIn(await writeBasePack(git, commit, file, { ...options, gathered })).map(whyMissing), ...notes];
}

/** The URL is empty for a clone with no remote. */
async function remoteOf(
  git: Git,
  repo: string,
  login: GitAccess['login'],
): Promise<{ url: string; access: GitAccess }> {
  const url = (await git.attempt(['ls-remote', '--get-url'])).stdout.toString().trim();
  const access = { hostEnv: process.env, signal: new AbortController().signal, login: loginIn(url) ?? login };
  return { url: isRemote(url) ? hideUser(url) : url && resolve(repo, url), access };
}

/** A CI job often has its token in the remote's URL, from where it would reach git's command line. */
function loginIn(url: string): GitAccess['login'] {
  if (!/^https?:/.test(url) || !URL.canParse(url)) return undefined;
  const { origin, username, password } = new URL(url);
  return password ? { origin, username: unescape(username), token: unescape(password) } : undefined;
}

export async function commitAt(git: Git, ref: string): Promise<string | undefined> {
  const resolveName = async (name: string): Promise<string | undefined> => {
    const { code, stdout } = await git.attempt(['rev-parse', '--verify', '--quiet', '--end-of-options', name]);
    return code === 0 ? /^[0-9a-f]+$/m.exec(stdout.toString())?.[0] : undefined;
  };
  // A suffix would become part of a name such as ":/message".
  const id = ref.includes(':') ? await resolveName(ref) : ref;
  return id === undefined ? undefined : resolveName(`${id}^{commit}`);
}
