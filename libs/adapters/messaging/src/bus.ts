import { setImmediate } from 'node:timers/promises';
import { jetstreamManager, type Consumer, type JetStreamClient, type JetStreamManager } from '@nats-io/jetstream';
import { Kvm, type KV } from '@nats-io/kv';
import { Objm } from '@nats-io/obj';
import type { ConnectionOptions, NatsConnection, Subscription } from '@nats-io/transport-node';
import type { Tracer } from '@zombie/telemetry';
import type { z } from 'zod';
import { BLOB_BUCKET, BlobStore } from './blob-store';
import { Bucket } from './bucket';
import { BucketCopy } from './bucket-copy';
import { BucketStream } from './bucket-stream';
import { retryUntilClusterIsReady, type ClusterWait } from './cluster-ready';
import { connectNats, isClustered, mayReadDirectly, parseNatsUrl } from './connection';
import { Direct } from './direct';
import type { MessageSender } from './envelope';
import { Liveness } from './liveness';
import { StreamReader } from './reader';
import { RpcClient } from './rpc';
import { Streams } from './streams';
import {
  ensureStreams,
  GATE_RUNNER_STREAMS,
  OTHERS_BUCKETS,
  raiseReplicas,
  streamOf,
  WORKERS,
  type QueueName,
} from './topology';
import { TriggerQueues } from './trigger-queues';
import { Tunnels } from './tunnels';

export interface JoinOptions extends ClusterWait {
  /** Which streams to look for, and create if they are missing. */
  checks?: 'all' | 'gate-runner';
  /** Gives a connection that stands in front of this one, for all that goes to JetStream. */
  tap?: (connection: NatsConnection) => NatsConnection;
}

const CLUSTER_REPLICAS = 3;

/** A process's way to NATS, which is all that services share. */
export class Bus {
  readonly streams: Streams;
  readonly calls: RpcClient;
  readonly liveness: Liveness;
  readonly direct: Direct;
  readonly tunnels: Tunnels;
  readonly triggerQueues: TriggerQueues;
  private readonly reader: StreamReader;

  private constructor(
    readonly options: ConnectionOptions,
    readonly replicas: number,
    private readonly connection: NatsConnection,
    private readonly client: JetStreamClient,
    private readonly manager: JetStreamManager,
    readonly blobs: BlobStore,
    readonly tracer?: Tracer,
    sender?: MessageSender,
  ) {
    this.reader = new StreamReader(connection, manager);
    this.streams = new Streams(connection, client, manager, this.reader, blobs, sender);
    this.calls = new RpcClient(connection, blobs, tracer, sender);
    this.liveness = new Liveness(connection);
    this.direct = new Direct(connection, sender);
    this.tunnels = new Tunnels(connection);
    this.triggerQueues = new TriggerQueues(client, manager, replicas);
  }

  static async connect(natsUrl: string, joining: JoinOptions = {}): Promise<Bus> {
    const { options, replicas: asked } = parseNatsUrl(natsUrl);
    const connection = await connectNats(options);
    try {
      const replicas = asked ?? (isClustered(connection) ? CLUSTER_REPLICAS : 1);
      const manager = await jetstreamManager(joining.tap?.(connection) ?? connection, { checkAPI: false });
      const client = manager.jetstream();
      const objects = new Objm(client);
      const check = (): Promise<unknown> =>
        Promise.all([
          // Creating a store passes over most errors, and opening it does not.
          objects.create(BLOB_BUCKET, { replicas }).then(() => objects.open(BLOB_BUCKET)),
          ensureStreams(manager, replicas, joining.checks === 'gate-runner' ? GATE_RUNNER_STREAMS : undefined),
        ]);
      await retryUntilClusterIsReady(isClustered(connection), check, joining);
      const blobs = new BlobStore(
        await objects.open(BLOB_BUCKET, false),
        manager,
        new StreamReader(connection, manager),
      );
      return new Bus(options, replicas, connection, client, manager, blobs);
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  /** That of the server that it is connected to. */
  get serverVersion(): string | undefined {
    return this.connection.info?.version;
  }

  /** The same connection, for one run: its requests and queued work carry its `traceparent`. */
  within(sender: MessageSender): Bus {
    const { options, replicas, connection, client, manager, blobs, tracer } = this;
    return new Bus(options, replicas, connection, client, manager, blobs, tracer, sender);
  }

  /** The same connection, for one of the process's services. */
  tracedBy(tracer: Tracer | undefined): Bus {
    const { options, replicas, connection, client, manager, blobs } = this;
    return new Bus(options, replicas, connection, client, manager, blobs, tracer);
  }

  /** The connection, for a listener that takes it for its own: closing it only ends that listener's subscriptions. */
  lend(): Pick<NatsConnection, 'subscribe' | 'flush' | 'close'> {
    const { connection } = this;
    const subscriptions: Subscription[] = [];
    return {
      subscribe(subject, options): Subscription {
        const subscription = connection.subscribe(subject, options);
        subscriptions.push(subscription);
        return subscription;
      },
      flush: () => connection.flush(),
      close: () => Promise.resolve(subscriptions.forEach((each) => each.unsubscribe())),
    };
  }

  /** Tells what befalls the connection, until it is closed. */
  async report(tell: (message: string) => void): Promise<void> {
    for await (const status of this.connection.status()) {
      if (status.type === 'disconnect') tell(`The connection to NATS at ${status.server} is lost. Work waits for it.`);
      else if (status.type === 'reconnect') tell(`Connected to NATS again, at ${status.server}.`);
      else if (status.type === 'error') tell(`NATS says: ${status.error.message}`);
    }
  }

  /** Ingress's part on a cluster. Whoever may create a stream can copy the vault into it, so the others may not. */
  async provide(wait: ClusterWait): Promise<void> {
    if (!isClustered(this.connection)) return;
    const provide = async (): Promise<void> => {
      await Promise.all(Object.entries(OTHERS_BUCKETS).map(([name, keptMs]) => this.openKv(name, keptMs)));
      await raiseReplicas(this.manager, this.replicas);
    };
    await retryUntilClusterIsReady(true, provide, wait);
  }

  /** With `keptMs`, an entry goes that long after it was last written. */
  async bucket<Value>(name: string, schema: z.ZodType<Value>, keptMs = 0): Promise<Bucket<Value>> {
    const kv = await retryUntilClusterIsReady(isClustered(this.connection), () => this.openKv(name, keptMs));
    return new Bucket(kv, this.reader, schema);
  }

  /** For a bucket that has been opened. */
  bucketStream<Value>(name: string, schema: z.ZodType<Value>): BucketStream<Value> {
    return new BucketStream(this.manager, this.reader, `zombie_${name}`, schema);
  }

  /** For a bucket that has been opened. */
  bucketCopy<Value>(name: string, schema: z.ZodType<Value>): BucketCopy<Value> {
    return new BucketCopy(this.manager, this.reader, `zombie_${name}`, schema);
  }

  /** A connection of the caller's own, which it closes, so that no service waits behind its bulk work. */
  async apart(
    timeoutMs: number,
  ): Promise<{ connection: NatsConnection; manager: JetStreamManager; reader: StreamReader }> {
    const connection = await connectNats(this.options);
    const manager = await jetstreamManager(connection, { checkAPI: false, timeout: timeoutMs });
    return { connection, manager, reader: new StreamReader(connection, manager) };
  }

  consumer(queue: QueueName): Promise<Consumer> {
    return retryUntilClusterIsReady(isClustered(this.connection), () =>
      this.client.consumers.get(streamOf(queue), WORKERS),
    );
  }

  async close(): Promise<void> {
    // The last acknowledgements leave at the end of this turn.
    await setImmediate();
    await this.connection.close();
  }

  private openKv(name: string, ttl: number): Promise<KV> {
    const options = { history: 1, ttl, replicas: this.replicas, allow_direct: mayReadDirectly(this.connection) };
    return new Kvm(this.client).create(`zombie_${name}`, options);
  }
}
