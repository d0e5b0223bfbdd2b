import { readFile } from 'node:fs/promises';
import { BlobRef } from '@zombie/contracts';
import { z } from 'zod';

// Packs name their LFS objects through a list that is a blob of its own, so an unchanged list is stored once. It is one
// line of JSON under the key "pack", which is how an export finds the blobs that it names.

/** In a pack's header. */
export const LfsLink = z.object({
  pack: BlobRef,
  /** The LFS server, where the repo names another than its remote's. */
  url: z.string().optional(),
});
export type LfsLink = z.infer<typeof LfsLink>;

const LfsList = z.object({ objects: z.array(BlobRef), missing: z.string().optional() });
/** `missing` says why the base's other pointers have no object. */
export type LfsList = z.infer<typeof LfsList>;

export const listBytes = ({ objects, missing }: LfsList): Buffer =>
  Buffer.from(`${JSON.stringify({ objects: objects.toSorted((a, b) => (a.blob < b.blob ? -1 : 1)), missing })}\n`);

export const readList = async (file: string): Promise<LfsList> =>
  LfsList.parse(JSON.parse(await readFile(file, 'utf8')));
