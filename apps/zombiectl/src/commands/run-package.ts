import { posix, resolve } from 'node:path';
import { gitIn } from '@zombie/checkout';
import { note } from '@zombie/terminal';

/** Where `dir` is in its repo, as far as the base has that folder. Undefined for the top. */
export async function folderInRepo(dir: string, base = 'HEAD'): Promise<string | undefined> {
  const git = gitIn(resolve(dir));
  const asked = (await git.attempt(['rev-parse', '--show-prefix'])).stdout.toString().replace(/\/?\n$/, '');
  if (asked === '') return undefined;
  let folder = asked;
  const isInBase = async (): Promise<boolean> =>
    (await git.attempt(['cat-file', '-t', '--end-of-options', `${base}:${folder}`])).stdout.toString() === 'tree\n';
  while (folder !== '.' && !(await isInBase())) folder = posix.dirname(folder);
  const used = folder === '.' ? undefined : folder;
  if (used !== asked) note(`${asked} is not in the base commit, so the run is for ${used ?? 'the whole repo'}.`);
  return used;
}
