import { toText, type GitStore } from '@zombie/checkout';
import type { RepoRules } from '@zombie/contracts';
import { readRules, readSkills, type RepoTree } from '@zombie/plan';
import type { JobSecrets } from './secrets';

const FILE_BYTES = 2 ** 20;
/** Of one batch. A few links to one large file must not fill the memory. */
const BATCH_BYTES = 32 * FILE_BYTES;

async function readAll(
  store: GitStore,
  paths: readonly string[],
  signal: AbortSignal,
): Promise<Map<string, Uint8Array>> {
  const files = new Map<string, Uint8Array>();
  let left = BATCH_BYTES;
  for (const path of paths) {
    const bytes = await store.read(store.base.tree, path, FILE_BYTES, signal);
    if ((left -= bytes?.length ?? 0) < 0) break;
    if (bytes) files.set(path, bytes);
  }
  return files;
}

export async function repoRules(store: GitStore, secrets: JobSecrets, signal: AbortSignal): Promise<RepoRules> {
  const paths = [...store.baseEntries.keys()].filter((path) => /\.md$|^\.(agents|claude)/i.test(path)).map(toText);
  const repo: RepoTree = { paths, readAll: (wanted) => readAll(store, wanted, signal) };
  const mask = (text: string): Promise<string> => secrets.mask(text, signal);
  const [{ top, folders }, skills] = await Promise.all([readRules(repo, mask), readSkills(repo, mask)]);
  return { agents_md: top, ...(folders.length > 0 && { folder_rules: folders }), ...(skills.length > 0 && { skills }) };
}
