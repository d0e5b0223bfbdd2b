import { toText, type GitStore } from '@zombie/checkout';
import type { RepoRules } from '@zombie/contracts';
import { readRules, readSkills, type RepoTree } from '@zombie/plan';
import { readerOf } from './guard-blobs';
import type { JobSecrets } from './secrets';

const FILE_BYTES = 2 ** 20;
/** Of one batch. A few links to one large file must not fill the memory. */
const BATCH_BYTES = 32 * FILE_BYTES;

async function readAll(store: GitStore, all: readonly string[], signal: AbortSignal): Promise<Map<string, Uint8Array>> {
  const paths = all.filter((path) => !/[\r\n\0]/.test(path));
  // Git's answer for a link that leads nowhere has lines of its own, so a question with a known answer parts them.
  const input = paths.map((path) => `${store.base.tree}:${path}\n?\n`).join('');
  const answers = await store.git(signal).text(['cat-file', '--batch-check', '--follow-symlinks'], { input });
  const read = readerOf(store, signal);
  let left = BATCH_BYTES;
  const files = answers.split('\n? missing\n').map(async (answer, at): Promise<[string, Uint8Array][]> => {
    const [path, [, id, size] = []] = [paths[at], /^([0-9a-f]+) blob (\d+)/.exec(answer) ?? undefined];
    if (!path || !id || (left -= Math.min(Number(size), FILE_BYTES)) < 0) return [];
    const bytes =
      Number(size) > FILE_BYTES
        ? await store.read(store.base.tree, path, FILE_BYTES, signal)
        : Buffer.from((await read(id)) ?? '', 'latin1');
    return bytes ? [[path, bytes]] : [];
  });
  return new Map((await Promise.all(files)).flat());
}

export async function repoRules(store: GitStore, secrets: JobSecrets, signal: AbortSignal): Promise<RepoRules> {
  const paths = [...store.baseEntries.keys()].filter((path) => /\.md$|^\.(agents|claude)/i.test(path)).map(toText);
  const repo: RepoTree = { paths, readAll: (wanted) => readAll(store, wanted, signal) };
  const mask = (text: string): Promise<string> => secrets.mask(text, signal);
  const [{ top, folders }, skills] = await Promise.all([readRules(repo, mask), readSkills(repo, mask)]);
  return { agents_md: top, ...(folders.length > 0 && { folder_rules: folders }), ...(skills.length > 0 && { skills }) };
}
