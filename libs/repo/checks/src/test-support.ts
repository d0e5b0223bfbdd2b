import { createHash } from 'node:crypto';
import { MODE, toRaw, type TreeEntries } from '@zombie/checkout';
import { checkChange, type Change, type Checked } from './check-change';

export type Files = Record<string, string | null>;

/** Checks `change` on top of `base`, in memory. Null removes a file. */
export function checkFiles(base: Files, change: Files, mask?: Change['mask']): Promise<Checked> {
  const blobs = new Map<string, string>();
  const treeOf = (files: Files): TreeEntries =>
    new Map(
      Object.entries(files).flatMap(([path, text]) => {
        if (text === null) return [];
        const id = createHash('sha1').update(text).digest('hex');
        blobs.set(id, toRaw(text));
        return [[toRaw(path), { mode: MODE.file, id }] as const];
      }),
    );
  return checkChange({
    base: treeOf(base),
    work: treeOf({ ...base, ...change }),
    mask,
    read: (id) => Promise.resolve(blobs.get(id)),
  });
}
