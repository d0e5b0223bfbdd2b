import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { GitStore } from '@zombie/checkout';
import type { Read } from '@zombie/judges';

export const READ_BYTES = 4 * 2 ** 20;

/** Undefined for a blob that is too large. */
export const readerOf =
  (store: GitStore, signal: AbortSignal): Read =>
  async (id) => {
    const blob = await store.reader.read(id, READ_BYTES, signal);
    return blob && blob.size <= READ_BYTES ? blob.bytes.toString('latin1') : undefined;
  };

/** Gives the ids in the order of the texts. */
export async function writeBlobs(store: GitStore, texts: string[], signal: AbortSignal): Promise<string[]> {
  if (texts.length === 0) return [];
  return store.withScratch(async (folder) => {
    await mkdir(folder);
    for (const [index, text] of texts.entries()) await writeFile(join(folder, `${index}`), text, 'latin1');
    const input = [...texts.keys()].join('\n');
    return store.git(signal).lines(['hash-object', '-w', '--no-filters', '--stdin-paths'], { input, cwd: folder });
  });
}
