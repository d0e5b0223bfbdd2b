import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { BlobRef } from '@zombie/contracts';
import { reach, type GitAccess } from './access';
import { Git } from './git';
import { pointerTo } from './lfs-pointer';
import { LooseObjects } from './objects';
import { hideUser, remoteProblem } from './remote-url';
import { nulList, type RawPath } from './tree';

// git-lfs does the transfers, since it knows every kind of server and login. It runs in an empty repo, so it sees none of
// a repo's own settings but those that are passed here.

const REASON_LINES = 5;

/** `url` is the git remote, and `server` the LFS server where that is another. `include` and `exclude` are git-lfs's. */
export type LfsRemote = { url: string; server?: string; include?: string; exclude?: string };

type Place = { repo: string; storage: string };

async function emptyRepo({ repo, storage }: Place, { hostEnv, signal }: GitAccess): Promise<Git> {
  await mkdir(repo, { recursive: true });
  const git = new Git({ cwd: repo, env: { PATH: hostEnv.PATH }, signal });
  await git.bytes(['init', '--quiet', '--template=']);
  // On the command line, it would also hold for a remote that is a folder, which would then get nothing.
  await git.bytes(['config', 'lfs.storage', storage]);
  return git;
}

/** Gives why it failed. */
async function gitLfs(
  repo: string,
  { url, server }: LfsRemote,
  args: string[],
  access: GitAccess,
): Promise<string | undefined> {
  const problem = remoteProblem(url) ?? (server && remoteProblem(server));
  if (problem) return problem;
  const settings = [
    ...[`remote.origin.url=${url}`, ...(server ? [`lfs.url=${server}`] : [])],
    ...['lfs.locksverify=false', 'lfs.allowincompletepush=false', 'lfs.fetchrecentalways=false'],
    'lfs.transfer.maxretries=3',
  ];
  const command = [...settings.flatMap((one) => ['-c', one]), 'lfs', ...args];
  // With GIT_DIR set, git-lfs takes a remote that is a folder for this repo.
  const { code, stderr } = await reach(repo, command, access, { GIT_DIR: undefined });
  if (code === 0) return undefined;
  if (stderr.includes("'lfs' is not a git command")) return 'git-lfs is not installed. Install it and put it on PATH.';
  // It says the same of each object, and may quote a URL whose query grants access.
  return [
    ...new Set(
      hideUser(stderr)
        .replace(/(https?:[^\s?]+)\?\S+/g, '$1')
        .split('\n'),
    ),
  ]
    .slice(-REASON_LINES)
    .join('\n');
}

/** Downloads what it can of these files' objects into `${scratch}/lfs`, and gives why not all. */
export async function fetchLfs(
  remote: LfsRemote,
  pointers: ReadonlyMap<RawPath, BlobRef>,
  scratch: string,
  access: GitAccess,
): Promise<string | undefined> {
  const repo = join(scratch, 'repo');
  const git = await emptyRepo({ repo, storage: join(scratch, 'lfs') }, access);
  const objects = new LooseObjects(join(repo, '.git/objects'), '');
  const lines = [...pointers].map(([path, pointer]) => `100644 ${objects.write('blob', pointerTo(pointer))}\t${path}`);
  await git.bytes(['update-index', '-z', '--index-info'], { input: nulList(lines) });
  const identity = ['-c', 'user.name=lfs', '-c', 'user.email=lfs@localhost'];
  const commit = await git.text([...identity, 'commit-tree', '-m', 'Wanted', await git.text(['write-tree'])]);
  await git.bytes(['update-ref', 'HEAD', commit]);
  const paths = [`--include=${remote.include ?? ''}`, `--exclude=${remote.exclude ?? ''}`];
  return gitLfs(repo, remote, ['fetch', ...paths, 'origin', commit], access);
}

const PUSHED_AT_ONCE = 1000;

/** Uploads those of the objects in `storage` that the server lacks, so it is safe to repeat. Gives why it failed. */
export async function pushLfs(
  remote: LfsRemote,
  objects: BlobRef[],
  place: Place,
  access: GitAccess,
): Promise<string | undefined> {
  await emptyRepo(place, access);
  for (let from = 0; from < objects.length; from += PUSHED_AT_ONCE) {
    const ids = objects.slice(from, from + PUSHED_AT_ONCE).map(({ blob }) => blob);
    const problem = await gitLfs(place.repo, remote, ['push', '--object-id', 'origin', ...ids], access);
    if (problem) return problem;
  }
  return undefined;
}
