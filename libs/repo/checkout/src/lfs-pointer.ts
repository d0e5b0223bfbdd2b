import type { BlobRef } from '@zombie/contracts';
import type { Git } from './git';

// An LFS object is named by its SHA-256, as a blob is. So a pointer is a BlobRef.

export const POINTER_BYTES = 1024;

const POINTER =
  /^version https:\/\/(?:git-lfs|hawser)\.github\.com\/spec\/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d{1,15})\s*$/;

export const pointerTo = ({ blob, bytes }: BlobRef): Buffer =>
  Buffer.from(`version https://git-lfs.github.com/spec/v1\noid sha256:${blob}\nsize ${bytes}\n`);

export function parsePointer(content: Buffer | undefined): BlobRef | undefined {
  const [, blob, size] = POINTER.exec(content?.toString('latin1', 0, POINTER_BYTES) ?? '') ?? [];
  return blob ? { blob, bytes: Number(size) } : undefined;
}

/** Where git-lfs keeps an object, below its "lfs" folder. */
export const objectPath = ({ blob }: BlobRef): string => `objects/${blob.slice(0, 2)}/${blob.slice(2, 4)}/${blob}`;

/** Those of the git blobs that are pointers, by id. */
export async function readPointers(git: Git, ids: Iterable<string>): Promise<Map<string, BlobRef>> {
  const pointers = new Map<string, BlobRef>();
  const input = [...new Set(ids)].join('\n');
  if (!input) return pointers;
  const small = (await git.lines(['cat-file', '--buffer', '--batch-check'], { input })).flatMap((header) => {
    const [id = '', , size] = header.split(' ');
    return Number(size) < POINTER_BYTES ? [{ id, header, size: Number(size) }] : [];
  });
  const bytes = await git.bytes(['cat-file', '--buffer', '--batch'], { input: small.map(({ id }) => id).join('\n') });
  let at = 0;
  for (const { id, header, size } of small) {
    at += header.length + 1;
    const pointer = parsePointer(bytes.subarray(at, at + size));
    if (pointer) pointers.set(id, pointer);
    at += size + 1;
  }
  return pointers;
}
