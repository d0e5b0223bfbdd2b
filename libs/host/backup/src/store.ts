import { RetentionPolicy, type JetStreamManager, type JsMsg, type StreamInfo } from '@nats-io/jetstream';
import type { MsgHdrs, NatsConnection } from '@nats-io/transport-node';
import { INDEXES } from '@zombie/event-store';
import type { Bus, StreamReader } from '@zombie/messaging';
import type { ArchivedMessage, Frame } from './archive';

export const [EVENTS, ARRIVALS, INBOX] = ['ZOMBIE_EVENTS', 'ZOMBIE_ARRIVALS', 'ZOMBIE_INBOX'];
export const [RECEIPTS, BLOBS, ZOMBIES] = ['ZOMBIE_RECEIPTS', 'OBJ_zombie_blobs', 'KV_zombie_zombies'];
export const [MEMORY, THREADS] = ['KV_zombie_memory', 'ZOMBIE_THREADS'];
export const [TRIGGERS, BUCKETS, MARK] = ['ZOMBIE_TRIGGER_', 'KV_zombie_', 'KV_zombie_restore'];

/** A restored installation makes these again from the logs. */
const DERIVED = ['ZOMBIE_JOBS', 'ZOMBIE_RESULTS', ...[...INDEXES, 'outages'].map((name) => BUCKETS + name)];

export const isOurs = (name: string): boolean => /^(ZOMBIE|KV_zombie|OBJ_zombie)_/.test(name) && name !== MARK;
export const isBackedUp = (name: string): boolean => isOurs(name) && !DERIVED.includes(name);
export const isQueue = ({ config }: StreamInfo): boolean => config.retention === RetentionPolicy.Workqueue;

// A message is up to 512 KiB, as most of the blobs' are, and NATS drops a client that is 64 MiB behind.
const batchOf = (name: string): number => (name === BLOBS ? 16 : 100);
const ABANDONED_MS = 10 * 60_000;

/** What a publisher expected when it first wrote the message no longer holds. */
const headersOf = (headers: MsgHdrs | undefined): ArchivedMessage['headers'] =>
  [...(headers ?? [])].filter(([name]) => !/^Nats-Expected-/i.test(name));

/** The installation's streams as NATS has them, over a connection of its own so that no service waits behind it. */
export class RawStore implements AsyncDisposable {
  private constructor(
    private readonly connection: NatsConnection,
    readonly manager: JetStreamManager,
    private readonly reader: StreamReader,
  ) {}

  static async open(bus: Bus): Promise<RawStore> {
    const { connection, manager, reader } = await bus.apart(60_000);
    return new RawStore(connection, manager, reader);
  }

  async streams(): Promise<StreamInfo[]> {
    const found: StreamInfo[] = [];
    for await (const info of this.manager.streams.list()) if (isOurs(info.config.name)) found.push(info);
    return found;
  }

  info(name: string): Promise<StreamInfo> {
    return this.manager.streams.info(name);
  }

  /** A queue allows no second consumer, so it is read a message at a time. */
  async *queued({ config, state }: StreamInfo): AsyncGenerator<Frame<ArchivedMessage>> {
    for (let seq = state.first_seq; state.messages > 0 && seq <= state.last_seq; seq++) {
      const stored = await this.reader.messageFromLeader(config.name, { seq, next_by_subj: '>' });
      if (!stored || stored.seq > state.last_seq) return;
      seq = stored.seq;
      const fraction = /\.(\d+)/.exec(stored.timestamp)?.[1] ?? '';
      const time = `${Math.floor(stored.time.getTime() / 1000)}${fraction.padEnd(9, '0')}`;
      const entry = { kind: 'message', seq, subject: stored.subject, time, headers: headersOf(stored.header) } as const;
      yield { entry, data: stored.data };
    }
  }

  /** The messages above `after`, up to `through` or until no more come. */
  async *messages(name: string, after: number, through = Infinity): AsyncGenerator<Frame<ArchivedMessage>> {
    const { consumer, pending } = await this.reader.temporaryConsumer(name, after + 1, { abandonedMs: ABANDONED_MS });
    try {
      for (let left = pending, count = 0; left > 0;) {
        const batch: JsMsg[] = [];
        for await (const message of await consumer.fetch({
          max_messages: Math.min(left, batchOf(name)),
          expires: 5000,
        })) {
          batch.push(message);
          if (message.info.pending === 0) break;
        }
        const end = batch.at(-1)?.info ?? (await consumer.info());
        count += batch.length;
        left = 'pending' in end ? end.pending : end.num_pending;
        if (count !== ('pending' in end ? end.deliverySequence : end.delivered.consumer_seq)) {
          throw new Error(`The connection to NATS lost messages of ${name}. Take the backup again.`);
        }
        for (const { seq, subject, data, headers, info } of batch) {
          if (seq > through) return;
          const time = String(info.timestampNanos);
          yield { entry: { kind: 'message', seq, subject, time, headers: headersOf(headers) }, data };
          if (seq === through) return;
        }
      }
    } finally {
      // One that is left behind goes by itself.
      await consumer.delete().catch(() => undefined);
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.connection.close();
  }
}
