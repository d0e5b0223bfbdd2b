import { readFile } from 'node:fs/promises';
import { differences, toText, type GitStore, type TreeEntries } from '@zombie/checkout';
import type { BlobRef } from '@zombie/contracts';
import type { Read } from '@zombie/judges';
import { READ_BYTES, readerOf } from './guard-blobs';

/**
 * Reads the changed LFS files by their content, since a push publishes that too. One that is too large is read as its
 * pointer. `inLfs` are the paths that the work keeps there.
 */
export async function lfsReaderOf(
  store: GitStore,
  { base, work }: { base: TreeEntries; work: TreeEntries },
  signal: AbortSignal,
): Promise<{ read: Read; inLfs: Set<string> }> {
  const [read, objects, inLfs] = [readerOf(store, signal), new Map<string, BlobRef>(), new Set<string>()];
  if (store.lfs.isEmpty) return { read, inLfs };
  const [changed, holds] = [differences(base, work), await store.lfs.holds()];
  for (const files of [base, work]) {
    const pointers = await store.forms.pointersIn(files, signal);
    for (const path of changed) {
      const [pointer, entry] = [pointers.get(path), files.get(path)];
      if (pointer && files === work) inLfs.add(toText(path));
      if (pointer && entry && pointer.bytes <= READ_BYTES && holds(pointer)) objects.set(entry.id, pointer);
    }
  }
  const readContent: Read = async (id) => {
    const object = objects.get(id);
    return object ? readFile(await store.lfs.fileOf(object), 'latin1') : read(id);
  };
  return { read: readContent, inLfs };
}
