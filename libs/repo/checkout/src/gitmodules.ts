import type { Git } from './git';
import { fromNulList, gitlinksIn, listTree, type RawPath } from './tree';

/** A submodule as its parent declares it. The texts are raw, like paths. */
export type Declared = { path: RawPath; name: string; url: string; commit: string; update: string | undefined };

/** By name, the `submodule.<name>.*` settings in the output of `git config -z`. */
export function submoduleSettings(output: Buffer): Map<string, Record<string, string | undefined>> {
  const settings = new Map<string, Record<string, string | undefined>>();
  for (const line of fromNulList(output)) {
    const [, name, key = '', value] = /^submodule\.([^\n]+)\.(\w+)\n(.*)$/s.exec(line) ?? [];
    if (name) settings.set(name, { ...settings.get(name), [key]: value });
  }
  return settings;
}

/** The commit's submodules that the .gitmodules of `declaredAt` names. Git can do nothing with the others. */
export async function declaredIn(git: Git, commit: string, declaredAt: string = commit): Promise<Declared[]> {
  const { stdout } = await git.attempt(['config', '--no-includes', '--blob', `${declaredAt}:.gitmodules`, '-z', '-l']);
  const byPath = new Map([...submoduleSettings(stdout)].map(([name, rest]) => [rest.path, { name, rest }]));
  if (byPath.size === 0) return [];
  return gitlinksIn(await listTree(git, commit)).flatMap(([path, { id }]) => {
    const { name, rest } = byPath.get(path) ?? {};
    return name && rest ? [{ path, name, url: rest.url ?? '', commit: id, update: rest.update }] : [];
  });
}

/**
 * The commit whose .gitmodules, or other `file`, may send this machine somewhere. On a run's own branch that is the last
 * one that no run changed it in: an agent with no network must not get a URL of its choice requested by being resumed.
 */
export async function trustedDeclaration(git: Git, commit: string, ref: string, file = '.gitmodules'): Promise<string> {
  if (!/(^|\/)zombie\/run_/.test(ref)) return commit;
  // A run's commit may have a person's name, so it is known by its trailer.
  const byNoRun = ['--max-count=1', '--invert-grep', '--grep=^Zombie-Run: ', '--basic-regexp'];
  // The id of nothing has no .gitmodules.
  return (await git.text(['rev-list', ...byNoRun, commit, '--', `:/${file}`])) || '0'.repeat(commit.length);
}
