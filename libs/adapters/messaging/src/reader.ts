import { setTimeout as sleep } from 'node:timers/promises';
import {
  AckPolicy,
  DeliverPolicy,
  type Consumer,
  type ConsumerConfig,
  type JetStreamManager,
  type JsMsg,
  type StoredMsg,
} from '@nats-io/jetstream';
import { nanos, TimeoutError, type NatsConnection } from '@nats-io/transport-node';
import pRetry from 'p-retry';
import { isClustered, mayReadDirectly } from './connection';

const ELECTION_RETRIES = 2;
const HEDGE_AFTER_MS = 400;
const MAX_HEDGED = 10;
const ABANDONED_MS = 30_000;
const BATCH = 1000;

export type Lookup = { seq: number } | { last_by_subj: string } | { seq: number; next_by_subj: string };

type Filter = Pick<ConsumerConfig, 'filter_subject' | 'filter_subjects'>;

/** Reads from JetStream. On a cluster they survive the loss of a node. */
export class StreamReader {
  constructor(
    private readonly connection: NatsConnection,
    private readonly manager: JetStreamManager,
  ) {}

  message(stream: string, lookup: Lookup): Promise<StoredMsg | null> {
    // A direct get has the key in its own subject, where a wildcard cannot stand.
    const hasWildcard = 'last_by_subj' in lookup && lookup.last_by_subj.includes('*');
    return mayReadDirectly(this.connection) && !hasWildcard
      ? this.manager.direct.getMessage(stream, lookup)
      : this.messageFromLeader(stream, lookup);
  }

  /** Also for a stream that allows no direct get. */
  messageFromLeader(stream: string, lookup: Lookup): Promise<StoredMsg | null> {
    return this.retryDuringElection(() => this.manager.streams.getMessage(stream, lookup));
  }

  /** The messages from `start` up to `end`, in order and with no gap. After one that is out of turn, it asks anew. */
  async *batches(stream: string, filter: Filter, start: number, end: number): AsyncGenerator<JsMsg[]> {
    const { consumer, pending } = await this.temporaryConsumer(stream, start, filter);
    let [next, count, isWhole] = [start, 0, true];
    try {
      for (let left = pending; left > 0 && isWhole && next < end;) {
        const batch: JsMsg[] = [];
        for await (const message of await consumer.fetch({ max_messages: Math.min(left, BATCH), expires: 1000 })) {
          isWhole &&= message.info.deliverySequence === ++count;
          if (isWhole) batch.push(message);
        }
        yield batch.filter(({ seq }) => seq < end);
        const last = batch.at(-1);
        if (last) [next, left] = [last.seq + 1, last.info.pending];
        else {
          // An empty batch may only mean that the server is busy.
          const { num_pending, delivered } = await consumer.info();
          [left, isWhole] = [num_pending, isWhole && delivered.consumer_seq === count];
        }
      }
    } finally {
      // One that is left behind goes by itself.
      await consumer.delete().catch(() => undefined);
    }
    if (!isWhole && next < end) yield* this.batches(stream, filter, next, end);
  }

  /** A consumer for one pass from `seq` on. One that the caller does not delete goes once it is `abandonedMs` idle. */
  async temporaryConsumer(
    stream: string,
    seq: number,
    { abandonedMs = ABANDONED_MS, ...filter }: Filter & { abandonedMs?: number },
  ): Promise<{ consumer: Consumer; pending: number }> {
    const info = await this.hedged(() =>
      this.manager.consumers.add(stream, {
        ...filter,
        deliver_policy: DeliverPolicy.StartSequence,
        opt_start_seq: seq,
        ack_policy: AckPolicy.None,
        inactive_threshold: nanos(abandonedMs),
        mem_storage: true,
        num_replicas: 1,
      }),
    );
    return { consumer: this.manager.jetstream().consumers.getConsumerFromInfo(info), pending: info.num_pending };
  }

  /** A stream that is electing its leader answers nothing, for longer than one request waits. */
  retryDuringElection<Result>(read: () => Promise<Result>): Promise<Result> {
    if (!isClustered(this.connection)) return read();
    const shouldRetry = ({ error }: { error: Error }): boolean => error instanceof TimeoutError;
    return pRetry(read, { retries: ELECTION_RETRIES, minTimeout: 0, shouldRetry });
  }

  /**
   * For a while NATS still places new one-replica consumers on a lost node. So this asks again while the earlier
   * requests stay unanswered, takes the first answer, and gives the later ones to `discard`.
   */
  async hedged<Result>(create: () => Promise<Result>, discard?: (late: Result) => void): Promise<Result> {
    if (!isClustered(this.connection)) return create();
    const requests: Promise<{ result: Result }>[] = [];
    let first: { result: Result } | undefined;
    try {
      while (!first && requests.length < MAX_HEDGED) {
        requests.push(create().then((result) => ({ result })));
        first = await Promise.race([...requests, sleep(HEDGE_AFTER_MS, undefined, { ref: false })]);
      }
      return (first ??= await Promise.race(requests)).result;
    } finally {
      for (const request of requests) {
        request.then((answer) => answer === first || discard?.(answer.result)).catch(() => undefined);
      }
    }
  }
}
