import { createHash } from 'node:crypto';
import { someOf, type Finding } from '@zombie/contracts';
import { isTest } from '@zombie/judges';

const NAMED = 5;
/** A workspace has one lockfile, which a new dependency of any package changes. Set-up tries it. */
const LOCKFILE = /(?:^|\/)(?:[\w-]+[.-]lock(?:\.json|\.yaml|b)?|npm-shrinkwrap\.json|go\.work\.sum)$/;
const isProse = (path: string): boolean => /\.(?:md|rst|adoc)$/i.test(path) && !isTest(path);

/** A package's gates say nothing of the rest of the repo. */
export function outsidePackage(folder: string | undefined, changed: readonly string[]): Finding[] {
  if (folder === undefined) return [];
  const isOwnLockfile = (path: string): boolean => LOCKFILE.test(path) && folder.startsWith(path.replace(/[^/]+$/, ''));
  const paths = changed.filter((path) => !path.startsWith(`${folder}/`) && !isOwnLockfile(path) && !isProse(path));
  if (paths.length === 0) return [];
  const cause = createHash('sha256').update(paths.join('\0')).digest('hex').slice(0, 16);
  const problem = `The gates check only the package ${folder}, and the change reaches outside it: ${someOf(paths, NAMED)}.`;
  return [{ key: `outside_package:${cause}`, check: 'outside_package', level: 'flag', problem, path: paths[0] }];
}
