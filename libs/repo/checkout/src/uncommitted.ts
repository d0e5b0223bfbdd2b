import type { Git } from './git';

/** The paths with uncommitted changes. Git would run the filters that .gitattributes names to find them, so none is left. */
export async function uncommittedIn(git: Git): Promise<string[]> {
  const defined = await git.attempt(['config', '-z', '--name-only', '--get-regexp', '^filter\\.']);
  const keys = defined.stdout.toString().split('\0').filter(Boolean);
  // Unlike "-c", this takes a filter with "=" in its name.
  const off = keys.map((key) => `--config-env=${key}=ZOMBIE_NOTHING`);
  const status = [
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--untracked-files=normal',
    '--ignore-submodules=dirty',
  ];
  // Fails with no output in a bare repo, which has none.
  const { stdout } = await git.attempt([...off, ...status], { env: { ZOMBIE_NOTHING: '' } });
  return stdout
    .toString()
    .split('\0')
    .filter(Boolean)
    .map((entry) => entry.slice(3));
}
