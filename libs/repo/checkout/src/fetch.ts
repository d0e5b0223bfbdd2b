import { readFile } from 'node:fs/promises';
import { BadInput, NotFound } from '@zombie/contracts';
import { reach, type GitAccess } from './access';
import { writeBasePack } from './base-pack';
import { gatherSubmodules } from './gather-submodules';
import { Git, type GitResult } from './git';
import { declaredIn, trustedDeclaration } from './gitmodules';
import { gatherLfs, type LfsBlobs } from './lfs-gather';
import type { PackCache } from './pack-cache';
import { hideUser, remoteProblem } from './remote-url';
import { seed } from './stored-history';

const FETCH_DEPTH = 250;
const FETCHED = 'refs/zombie/base';

/** Writes the base pack of a remote's ref to `file`, using the empty folder `scratch`. What `cache` has is not fetched again. */
export async function fetchBase(
  { url, ref = 'HEAD' }: { url: string; ref?: string },
  { scratch, file, upload, has, cache }: { scratch: string; file: string; cache?: PackCache } & LfsBlobs,
  access: GitAccess,
): Promise<{ commit: string; tree: string }> {
  const problem = remoteProblem(url);
  if (problem) throw new BadInput(problem);
  const git = new Git({ cwd: scratch, env: { PATH: access.hostEnv.PATH, GIT_DIR: scratch }, signal: access.signal });
  const unknownRef = new NotFound(
    `${JSON.stringify(ref)} names no commit in ${url}. Give --base a branch, a tag or a full commit id.`,
  );
  if (/^-|\0/.test(ref) || (await git.attempt(['check-ref-format', '--allow-onelevel', ref])).code !== 0) {
    throw unknownRef;
  }

  const catalog = has && cache?.catalogOf(url, has);
  const listed = (await catalog?.list()) ?? [];
  const formatOf = (id = ''): string => (/^[0-9a-f]{64}$/.test(id) ? 'sha256' : 'sha1');
  const fetch = async (format: string, flags: string[]): Promise<GitResult> => {
    const gitDir = `${scratch}/${format}`;
    const clone = git.with({ env: { GIT_DIR: gitDir } });
    await clone.bytes(['init', '--quiet', '--bare', '--template=', `--object-format=${format}`]);
    const isSeeded = cache && format === formatOf(listed[0]?.commit) && (await seed(clone, gitDir, listed, cache));
    const args = ['fetch', '--quiet', '--no-recurse-submodules', '--update-shallow'];
    const get = (more: string[]): Promise<GitResult> =>
      reach(gitDir, [...args, ...more, '--', url, `+${ref}:${FETCHED}`], access);
    if (!isSeeded) return get(flags);
    // Git would go as deep behind each tag of a commit that is already here.
    const commits = await get([...flags, '--no-tags']);
    return commits.code === 0 ? get([]) : commits;
  };
  const depth = [`--depth=${FETCH_DEPTH}`];
  let format = formatOf(ref);
  let fetched = await fetch(format, depth);
  if (fetched.stderr.includes('mismatched algorithms')) fetched = await fetch((format = 'sha256'), depth);
  if (fetched.stderr.includes('does not support shallow')) fetched = await fetch(format, []);
  if (/couldn't find remote ref|not our ref|unadvertised object/.test(fetched.stderr)) throw unknownRef;
  if (fetched.code !== 0) {
    throw new BadInput(
      `${url} could not be fetched. Check the URL, and that git on the gate-runner's machine reaches it without a prompt.\n${hideUser(fetched.stderr)}`,
    );
  }

  const clone = git.with({ env: { GIT_DIR: `${scratch}/${format}` } });
  const ids = await clone.attempt(['rev-parse', `${FETCHED}^{commit}`, `${FETCHED}^{tree}`]);
  if (ids.code !== 0) throw unknownRef;
  const [commit = '', tree = ''] = ids.stdout.toString().split('\n');
  const declared = await declaredIn(clone, commit, await trustedDeclaration(clone, commit, ref));
  const gathered = declared.length > 0 ? await gatherSubmodules(declared, { url }, scratch, access) : undefined;
  const gitDir = `${scratch}/${format}`;
  // The fetch says which branch it took, but not which one HEAD stands for.
  const branch =
    ref === 'HEAD'
      ? /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(
          (await reach(gitDir, ['ls-remote', '--symref', '--', url, ref], access)).stdout.toString(),
        )
      : /^\w+\t\tbranch '(\S+)' of /m.exec(await readFile(`${gitDir}/FETCH_HEAD`, 'utf8'));
  const remote = (): Promise<{ url: string; access: GitAccess }> => Promise.resolve({ url, access });
  const { lfs } = await gatherLfs({ git: clone, commit, ref, remote }, { upload, has });
  await writeBasePack(clone, commit, file, { gathered, branch: branch?.[1], upload, catalog, lfs, isFetched: true });
  return { commit, tree };
}
