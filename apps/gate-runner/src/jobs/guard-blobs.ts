import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { GitStore } from '@zombie/checkout';
import type { Read } from '@zombie/judges';

export const READ_BYTES = 4 * 2 ** 20;

/** Reads that are asked for together share two git processes. */
export function readerOf(store: GitStore, signal: AbortSignal): Read {
  let batch: { ids: Set<string>; texts: Promise<Map<string, string>> } | undefined;
  return async (id) => {
    if (!batch) {
      const ids = new Set<string>();
      const texts = new Promise(setImmediate).then(() => {
        batch = undefined;
        return readBlobs(store, [...ids], signal);
      });
      batch = { ids, texts };
    }
    batch.ids.add(id);
    return (await batch.texts).get(id);
  };
}

async function readBlobs(store: GitStore, ids: string[], signal: AbortSignal): Promise<Map<string, string>> {
  const git = store.git(signal);
  const blobs = (await git.lines(['cat-file', '--batch-check'], { input: ids.join('\n') })).flatMap((header) => {
    const [id = '', type, size] = header.split(' ');
    return type === 'blob' && Number(size) <= READ_BYTES ? { id, header, size: Number(size) } : [];
  });
  const bytes = await git.bytes(['cat-file', '--batch'], { input: blobs.map(({ id }) => id).join('\n') });
  const texts = new Map<string, string>();
  let at = 0;
  for (const { id, header, size } of blobs) {
    at += header.length + 1;
    texts.set(id, bytes.toString('latin1', at, at + size));
    at += size + 1;
  }
  return texts;
}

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
