import {
  jetstream,
  jetstreamManager,
  type Consumer,
  type JetStreamClient,
  type JetStreamManager,
} from '@nats-io/jetstream';
import { Kvm } from '@nats-io/kv';
import { Objm } from '@nats-io/obj';
import type { ClientProxy } from '@nestjs/microservices';
import type { ConnectionOptions, NatsConnection } from '@nats-io/transport-node';
import type { Tracer } from '@zombie/telemetry';
import type { z } from 'zod';
import { BLOB_BUCKET, BlobStore } from './blob-store';
import { Bucket } from './bucket';
import { BucketStream } from './bucket-stream';
import { connectionOptions, connectNats, mayReadDirectly } from './connection';
import type { Sender } from './envelope';
import { Calls, createProxy } from './rpc';
import { Streams } from './streams';
import { ensureTopology, streamOf, WORKERS, type QueueName } from './topology';
import { TriggerQueues } from './trigger-queues';

/** A process's way to NATS, which is all that services share. */
export class Bus {
  readonly streams: Streams;
  readonly calls: Calls;
  readonly triggerQueues: TriggerQueues;

  private constructor(
    readonly options: ConnectionOptions,
    private readonly connection: NatsConnection,
    private readonly client: JetStreamClient,
    private readonly manager: JetStreamManager,
    readonly blobs: BlobStore,
    readonly tracer: Tracer | undefined,
    private readonly proxy: ClientProxy,
    sender?: Sender,
  ) {
    this.streams = new Streams(connection, client, manager, blobs, sender);
    this.calls = new Calls(proxy, blobs, tracer, sender);
    this.triggerQueues = new TriggerQueues(client, manager);
  }

  static async connect(natsUrl: string, tracer?: Tracer): Promise<Bus> {
    const options = connectionOptions(natsUrl);
    const connection = await connectNats(options);
    try {
      const client = jetstream(connection);
      const manager = await jetstreamManager(connection);
      const [store] = await Promise.all([new Objm(client).create(BLOB_BUCKET), ensureTopology(manager)]);
      const blobs = new BlobStore(store, manager, mayReadDirectly(connection));
      return new Bus(options, connection, client, manager, blobs, tracer, createProxy(options));
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  /** The same connections, for one run: its requests and queued work carry its `traceparent`. */
  within(sender: Sender): Bus {
    const { options, connection, client, manager, blobs, tracer, proxy } = this;
    return new Bus(options, connection, client, manager, blobs, tracer, proxy, sender);
  }

  /** With `keptMs`, an entry goes that long after it was last written. */
  async bucket<Value>(name: string, schema: z.ZodType<Value>, keptMs = 0): Promise<Bucket<Value>> {
    return new Bucket(
      await new Kvm(this.client).create(`zombie_${name}`, {
        history: 1,
        ttl: keptMs,
        allow_direct: mayReadDirectly(this.connection),
      }),
      schema,
    );
  }

  /** For a bucket that has been opened. */
  bucketStream<Value>(name: string, schema: z.ZodType<Value>): BucketStream<Value> {
    return new BucketStream(this.manager, `zombie_${name}`, schema);
  }

  consumer(queue: QueueName): Promise<Consumer> {
    return this.client.consumers.get(streamOf(queue), WORKERS);
  }

  async close(): Promise<void> {
    await this.proxy.close();
    await this.connection.close();
  }
}
