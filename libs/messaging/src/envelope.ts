import { BlobRef, readPayload, toPayload, type Blobs } from '@zombie/contracts';
import { z } from 'zod';

/** A message of any size. NATS stops at 1 MiB, so a large one travels as a blob. */
const Envelope = z.union([BlobRef, z.object({ json: z.unknown() })]);
export type Envelope = z.infer<typeof Envelope>;

/** On whose behalf a message is sent: a run, and the span that is its parent. */
export const Sender = z.object({ run: z.string(), traceparent: z.string() });
export type Sender = z.infer<typeof Sender>;

const INLINE_BYTES = 512 * 1024;

export async function wrap(blobs: Blobs, value: unknown): Promise<Envelope> {
  const payload = await toPayload(blobs, JSON.stringify(value), INLINE_BYTES);
  return 'text' in payload ? { json: value } : payload;
}

export async function unwrap<Schema extends z.ZodType>(
  blobs: Blobs,
  schema: Schema,
  received: unknown,
): Promise<z.infer<Schema>> {
  const envelope = Envelope.parse(received);
  return schema.parse('blob' in envelope ? JSON.parse(await readPayload(blobs, envelope)) : envelope.json);
}
