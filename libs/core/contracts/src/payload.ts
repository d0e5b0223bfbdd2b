import { z } from 'zod';

export const Sha256 = z.string().regex(/^[0-9a-f]{64}$/, 'expected a SHA-256 in lower-case hex');

export const BlobRef = z.object({
  blob: Sha256.describe('Its SHA-256 in the object store.'),
  bytes: z.int().nonnegative().describe('Its size.'),
});
export type BlobRef = z.infer<typeof BlobRef>;

/** Text of any size: inline when small, else a blob that was written first. */
export const Payload = z.union([z.object({ text: z.string() }), BlobRef]);
export type Payload = z.infer<typeof Payload>;

/** Content-addressed storage. Writing the same bytes twice stores them once. */
export interface Blobs {
  find(hash: string): Promise<BlobRef | undefined>;
  put(bytes: Uint8Array): Promise<BlobRef>;
  get(ref: BlobRef): Promise<Uint8Array>;
  putFile(path: string): Promise<BlobRef>;
  getFile(ref: BlobRef, path: string): Promise<void>;
}

const INLINE_BYTES = 16 * 1024;

export async function toPayload(blobs: Blobs, text: string, inlineBytes: number = INLINE_BYTES): Promise<Payload> {
  const bytes = new TextEncoder().encode(text);
  return bytes.length <= inlineBytes ? { text } : blobs.put(bytes);
}

export async function readPayload(blobs: Blobs, payload: Payload): Promise<string> {
  if ('text' in payload) return payload.text;
  return new TextDecoder('utf-8', { ignoreBOM: true }).decode(await blobs.get(payload));
}

/** The value at a dotted path, such as `alerts.0.labels.severity`. */
export const valueAt = (payload: unknown, path: string): unknown =>
  path
    .split('.')
    .reduce<unknown>(
      (value, key) =>
        typeof value === 'object' && value !== null && Object.hasOwn(value, key)
          ? (value as Record<string, unknown>)[key]
          : undefined,
      payload,
    );
