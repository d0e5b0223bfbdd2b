import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { JetStreamManager } from '@nats-io/jetstream';
import type { ObjectStore } from '@nats-io/obj';
import type { BlobRef, Blobs } from '@zombie/contracts';
import { unlessConflict } from './conflict';
import type { StreamReader } from './reader';

export const BLOB_BUCKET = 'zombie_blobs';
const STREAM = `OBJ_${BLOB_BUCKET}`;
const CHUNK_BYTES = 512 * 1024;

const chunksOf = (nuid: string): string => `$O.${BLOB_BUCKET}.C.${nuid}`;
/** Node's own base64url leaves out the padding that the store's format has. */
const padded = (bytes: Buffer): string => bytes.toString('base64').replaceAll('+', '-').replaceAll('/', '_');

/** Blobs in JetStream's object store, named by their SHA-256. */
export class BlobStore implements Blobs {
  constructor(
    private readonly store: ObjectStore,
    private readonly manager: JetStreamManager,
    private readonly reader: StreamReader,
  ) {}

  /** A blob that has lost a chunk is not found, and writing it again mends it. */
  async find(hash: string): Promise<BlobRef | undefined> {
    return (await this.lookUp(hash)).found;
  }

  put(bytes: Uint8Array): Promise<BlobRef> {
    return this.write(() => Readable.from([bytes]));
  }

  putFile(path: string): Promise<BlobRef> {
    return this.write(() => createReadStream(path, { highWaterMark: CHUNK_BYTES }));
  }

  /** Fetches the chunks as they are read. The object store's own reader holds all that a slow consumer has not taken. */
  async open({ blob }: BlobRef): Promise<Readable> {
    const info = await this.reader.retryDuringElection(() => this.store.info(blob));
    if (!info || info.deleted) throw new Error(`The blob ${blob} is missing from the object store.`);
    return Readable.from(this.chunks(chunksOf(info.nuid), info.chunks), { objectMode: false });
  }

  async get(ref: BlobRef): Promise<Uint8Array> {
    return buffer(await this.open(ref));
  }

  async getFile(ref: BlobRef, path: string): Promise<void> {
    await pipeline(await this.open(ref), createWriteStream(path));
  }

  /** `revision` is that of its entry in the index, or 0. */
  private async lookUp(hash: string): Promise<{ found?: BlobRef; revision: number }> {
    const info = await this.reader.retryDuringElection(() => this.store.info(hash));
    if (!info || info.deleted) return { revision: info?.revision ?? 0 };
    const subjects_filter = chunksOf(info.nuid);
    const { state } = await this.reader.retryDuringElection(() =>
      this.manager.streams.info(STREAM, { subjects_filter }),
    );
    const isWhole = (state.subjects?.[subjects_filter] ?? 0) >= info.chunks;
    return { found: isWhole ? { blob: hash, bytes: info.size } : undefined, revision: info.revision };
  }

  private async *chunks(subject: string, count: number): AsyncGenerator<Uint8Array> {
    for (let seq = 1, left = count; left > 0; left--) {
      const chunk = await this.reader.message(STREAM, { seq, next_by_subj: subject });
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
    const { found, revision } = await this.lookUp(blob);
    if (!found) await this.upload(blob, open(), revision);
    return { blob, bytes };
  }

  /**
   * Writes an object as the store's client does. Its own `put` deletes the chunks after any error, also when only the
   * acknowledgement of their index was lost, which leaves a blob that is there and can never be read.
   */
  private async upload(name: string, content: AsyncIterable<Uint8Array>, revision: number): Promise<void> {
    const client = this.manager.jetstream();
    const digest = `SHA-256=${padded(Buffer.from(name, 'hex'))}`;
    const info = { bucket: BLOB_BUCKET, name, nuid: randomUUID(), digest, size: 0, chunks: 0, mtime: new Date() };
    const filter = chunksOf(info.nuid);
    const dropChunks = (): Promise<unknown> => this.manager.streams.purge(STREAM, { filter }).catch(() => undefined);
    try {
      for await (const piece of content) {
        for (let from = 0; from < piece.length; from += CHUNK_BYTES, info.chunks++) {
          await client.publish(filter, piece.subarray(from, from + CHUNK_BYTES));
        }
        info.size += piece.length;
      }
    } catch (error) {
      await dropChunks();
      throw error;
    }
    const index = `$O.${BLOB_BUCKET}.M.${padded(Buffer.from(name))}`;
    // A second writer must lose, since someone may be reading the first one's chunks.
    const first = { expect: { lastSubjectSequence: revision } };
    if (!(await unlessConflict(client.publish(index, JSON.stringify(info), first)))) await dropChunks();
  }
}
