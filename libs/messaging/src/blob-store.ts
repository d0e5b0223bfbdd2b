import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { JetStreamManager, MsgRequest } from '@nats-io/jetstream';
import type { ObjectStore } from '@nats-io/obj';
import type { BlobRef, Blobs } from '@zombie/contracts';
import { unlessConflict } from './conflict';

export const BLOB_BUCKET = 'zombie_blobs';
const CHUNK_BYTES = 512 * 1024;

/** Blobs in JetStream's object store, named by their SHA-256. */
export class BlobStore implements Blobs {
  constructor(
    private readonly store: ObjectStore,
    private readonly manager: JetStreamManager,
    private readonly readsDirectly: boolean,
  ) {}

  async find(hash: string): Promise<BlobRef | undefined> {
    const info = await this.store.info(hash);
    return info && !info.deleted ? { blob: hash, bytes: info.size } : undefined;
  }

  put(bytes: Uint8Array): Promise<BlobRef> {
    return this.write(() => Readable.from([bytes]));
  }

  putFile(path: string): Promise<BlobRef> {
    return this.write(() => createReadStream(path, { highWaterMark: CHUNK_BYTES }));
  }

  /** Fetches the chunks as they are read. The object store's own reader holds all that a slow consumer has not taken. */
  async open({ blob }: BlobRef): Promise<Readable> {
    const info = await this.store.info(blob);
    if (!info || info.deleted) throw new Error(`The blob ${blob} is missing from the object store.`);
    return Readable.from(this.chunks(`$O.${BLOB_BUCKET}.C.${info.nuid}`, info.chunks), { objectMode: false });
  }

  async get(ref: BlobRef): Promise<Uint8Array> {
    return buffer(await this.open(ref));
  }

  async getFile(ref: BlobRef, path: string): Promise<void> {
    await pipeline(await this.open(ref), createWriteStream(path));
  }

  private async *chunks(subject: string, count: number): AsyncGenerator<Uint8Array> {
    const stream = `OBJ_${BLOB_BUCKET}`;
    for (let seq = 1, left = count; left > 0; left--) {
      // The client's types lack this form.
      const request = { seq, next_by_subj: subject } as MsgRequest;
      const chunk = await this.manager[this.readsDirectly ? 'direct' : 'streams'].getMessage(stream, request);
      if (!chunk) throw new Error(`A chunk of ${subject} is missing from the object store.`);
      seq = chunk.seq + 1;
      yield chunk.data;
    }
  }

  private async write(open: () => Readable): Promise<BlobRef> {
    const hash = createHash('sha256');
    let bytes = 0;
    for await (const chunk of open() as AsyncIterable<Uint8Array>) {
      hash.update(chunk);
      bytes += chunk.length;
    }
    const blob = hash.digest('hex');
    if (!(await this.find(blob))) {
      const meta = { name: blob, options: { max_chunk_size: CHUNK_BYTES } };
      const data = Readable.toWeb(open(), { strategy: { highWaterMark: 2 } }) as ReadableStream<Uint8Array>;
      // A second writer must lose: replacing an object deletes the chunks that someone may be reading.
      await unlessConflict(this.store.put(meta, data, { previousRevision: 0 }));
    }
    return { blob, bytes };
  }
}
