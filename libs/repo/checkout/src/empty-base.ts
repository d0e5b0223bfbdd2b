import { AUTHOR } from './author';
import { writeBasePack } from './base-pack';
import { Git } from './git';
import type { Upload } from './packer';

const NOBODY = `${AUTHOR.name} <${AUTHOR.email}> 0 +0000`;

/** Writes the base pack of a commit with no files to `file`, using the empty folder `scratch`. */
export async function emptyBase(
  { scratch, file, upload }: { scratch: string; file: string; upload: Upload },
  { hostEnv, signal }: { hostEnv: NodeJS.ProcessEnv; signal: AbortSignal },
): Promise<{ commit: string; tree: string }> {
  const git = new Git({ cwd: scratch, env: { PATH: hostEnv.PATH, GIT_DIR: `${scratch}/git` }, signal });
  await git.bytes(['init', '--quiet', '--bare', '--template=']);
  const store = (type: string, input: string): Promise<string> =>
    git.text(['hash-object', '-w', '-t', type, '--stdin'], { input });
  const tree = await store('tree', '');
  const commit = await store('commit', `tree ${tree}\nauthor ${NOBODY}\ncommitter ${NOBODY}\n\nEmpty\n`);
  await writeBasePack(git, commit, file, { upload });
  return { commit, tree };
}
