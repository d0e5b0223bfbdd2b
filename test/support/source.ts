import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './installation';
import { git, scratch } from './repo';

/** npm needs the machine's registry settings, and nothing of the npm or make that may have started the tests. */
export const npmEnv = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(ANTHROPIC|OPENAI|ZOMBIE|NODE_ENV|MAKE|npm_(?!config_registry))/.test(name),
  ),
);

/** What a clone of the working tree would hold. */
export function copyOfSource() {
  const copy = scratch();
  const files = git(ROOT, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  for (const file of files.filter((path) => path && existsSync(join(ROOT, path))))
    cpSync(join(ROOT, file), join(copy, file));
  return copy;
}
