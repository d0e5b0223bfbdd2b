import { Readable } from 'node:stream';
import { jetstreamManager, type JetStreamManager, type MsgRequest } from '@nats-io/jetstream';
import { Objm, type ObjectStore } from '@nats-io/obj';
import type { ConnectionOptions, NatsConnection } from '@nats-io/transport-node';
import type { BlobRef } from '@zombie/contracts';
import { connectNats } from './connection';

const BUCKET = 'zombie_blobs';

/** Fetches a blob's chunks as they are read. The object store's own reader holds all that a slow consumer has not taken. */
export class PacedBlobs {
  private constructor(
    private readonly connection: NatsConnection,
    private readonly manager: JetStreamManager,
    private readonly store: ObjectStore,
  ) {}

  /** It has a connection of its own, so that no request waits behind a pack. */
  static async connect(options: ConnectionOptions): Promise<PacedBlobs> {
    const connection = await connectNats(options);
    try {
      const manager = await jetstreamManager(connection);
      return new PacedBlobs(connection, manager, await new Objm(manager.jetstream()).open(BUCKET));
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  async open({ blob }: BlobRef): Promise<Readable> {
    const info = await this.store.info(blob);
    if (!info || info.deleted) throw new Error(`The blob ${blob} is missing from the object store.`);
    return Readable.from(this.chunks(`$O.${BUCKET}.C.${info.nuid}`, info.chunks), { objectMode: false });
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  private async *chunks(subject: string, count: number): AsyncGenerator<Uint8Array> {
    for (let seq = 1, left = count; left > 0; left--) {
      // The client's types lack this form.
      const request = { seq, next_by_subj: subject } as MsgRequest;
      const chunk = await this.manager.streams.getMessage(`OBJ_${BUCKET}`, request);
      if (!chunk) throw new Error(`A chunk of ${subject} is missing from the object store.`);
      seq = chunk.seq + 1;
      yield chunk.data;
    }
  }
}
