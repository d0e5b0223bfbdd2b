import { AckPolicy, DeliverPolicy, type ConsumerInfo, type JetStreamManager } from '@nats-io/jetstream';
import { nanos } from '@nats-io/transport-node';
import type { z } from 'zod';

export interface Scanned<Value> {
  key: string;
  /** Rises with each write to the bucket. */
  revision: number;
  value: Value;
}

const BATCH = 100;
const ABANDONED_MS = 30_000;

/** A bucket as the stream that it is, for work on many keys. Use `drop` in place of `delete`, which leaves a marker. */
export class BucketStream<Value> {
  private readonly stream: string;
  private readonly prefix: string;

  constructor(
    private readonly manager: JetStreamManager,
    bucket: string,
    private readonly schema: z.ZodType<Value>,
  ) {
    this.stream = `KV_${bucket}`;
    this.prefix = `$KV.${bucket}.`;
  }

  /** The entries whose keys match a filter, in the order of their last write. */
  async *scan(filters: readonly string[], afterRevision = 0): AsyncGenerator<Scanned<Value>> {
    const info = await this.reader(filters, afterRevision);
    const consumer = this.manager.jetstream().consumers.getConsumerFromInfo(info);
    try {
      for (let left = info.num_pending; left > 0;) {
        const batch = await consumer.fetch({ max_messages: Math.min(left, BATCH), expires: 1000 });
        left = -1;
        for await (const message of batch) {
          left = message.info.pending;
          const key = message.subject.slice(this.prefix.length);
          yield { key, revision: message.seq, value: this.schema.parse(message.json()) };
          if (left === 0) break;
        }
        // Nothing came: either the rest was dropped meanwhile, or the server is slow.
        if (left < 0) left = (await consumer.info()).num_pending;
      }
    } finally {
      await consumer.delete();
    }
  }

  async count(filter: string): Promise<number> {
    const { name, num_pending } = await this.reader([filter], 0);
    await this.manager.consumers.delete(this.stream, name);
    return num_pending;
  }

  /** With `throughRevision`, what was written later stays. */
  async drop(filter: string, throughRevision?: number): Promise<void> {
    const bound = throughRevision === undefined ? {} : { seq: throughRevision + 1 };
    await this.manager.streams.purge(this.stream, { filter: this.prefix + filter, ...bound });
  }

  private reader(filters: readonly string[], afterRevision: number): Promise<ConsumerInfo> {
    return this.manager.consumers.add(this.stream, {
      filter_subjects: filters.map((filter) => this.prefix + filter),
      deliver_policy: DeliverPolicy.StartSequence,
      opt_start_seq: afterRevision + 1,
      ack_policy: AckPolicy.None,
      inactive_threshold: nanos(ABANDONED_MS),
      mem_storage: true,
      num_replicas: 1,
    });
  }
}
