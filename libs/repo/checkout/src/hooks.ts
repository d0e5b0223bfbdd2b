import { accessSync, constants, existsSync, readFileSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { allDone } from './all-done';
import type { Git } from './git';

/** Those that git would run as a person checks a branch out, commits and pushes. */
const HOOKS = [
  ...['post-checkout', 'post-index-change', 'pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'],
  ...['pre-merge-commit', 'post-merge', 'reference-transaction', 'pre-push'],
];
const LFS_HOOK_BYTES = 1024;
/** All that "git lfs install" writes. A run does that work itself. */
const LFS_HOOK = /^#!\/bin\/sh\ncommand -v git-lfs [^\n]*\ngit lfs [a-z-]+ "\$@"\n?$/;

function isActive(folder: string, name: string): boolean {
  // Husky puts a stub for every hook in "_", which calls the one above if there is one.
  if (basename(folder) === '_' && existsSync(join(folder, 'h'))) return existsSync(join(folder, '..', name));
  try {
    const file = join(folder, name);
    accessSync(file, constants.X_OK);
    const stats = statSync(file);
    return stats.isFile() && (stats.size > LFS_HOOK_BYTES || !LFS_HOOK.test(readFileSync(file, 'utf8')));
  } catch {
    return false;
  }
}

/** Names the clone's hooks that a run passes over, if it has any. */
export async function hookNotes(git: Git, repo: string): Promise<string[]> {
  const [gitDir, paths] = await allDone([
    git.text(['rev-parse', '--path-format=absolute', '--git-common-dir']),
    git.attempt(['config', '-z', '--type=path', '--get-all', 'core.hooksPath']),
  ]);
  // The last value is the one with which hooks are turned off here.
  const own = paths.stdout.toString().split('\0').at(-3);
  const folder = own === undefined ? join(gitDir, 'hooks') : resolve(repo, own);
  const active = HOOKS.filter((name) => isActive(folder, name));
  if (active.length === 0) return [];
  return [
    `This clone's git hooks (${active.join(', ')}) are not run, since they would run outside the sandbox. To have the change checked by one, add its command as a gate with --gate NAME=COMMAND.`,
  ];
}
