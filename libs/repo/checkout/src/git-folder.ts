import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

export const UNSUPPORTED = '-ident -working-tree-encoding';
/** Of all that .gitattributes can ask for, git converts only line endings here. A filter is a program. */
const ATTRIBUTES = `* -filter ${UNSUPPORTED}\n`;

/** The sandbox sees other owners and inodes than the host, so git compares only times and sizes. */
const configFor = (commit: string): string => `[core]
\trepositoryformatversion = 1
\tbare = false
\tcheckStat = minimal
\ttrustctime = false
\tprotectHFS = true
\tattributesFile = /dev/null
\texcludesFile = /dev/null
[extensions]
\tobjectformat = ${commit.length === 64 ? 'sha256' : 'sha1'}
`;

/** Makes a git folder with no objects yet, and `commit` as its HEAD. */
export async function createGitFolder(gitDir: string, commit: string): Promise<void> {
  for (const name of ['objects/info', 'refs', 'info']) await mkdir(join(gitDir, name), { recursive: true });
  await writeFile(join(gitDir, 'config'), configFor(commit));
  await writeFile(join(gitDir, 'info/attributes'), ATTRIBUTES);
  await writeFile(join(gitDir, 'HEAD'), `${commit}\n`);
}
