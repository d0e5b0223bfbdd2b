import type { JetStreamManager } from '@nats-io/jetstream';
import type { z } from 'zod';
import { unlessConflict } from './conflict';
import type { StreamReader } from './reader';

/** A small bucket, whole and in memory, for decisions that rest on all of its keys. Its calls must take turns. */
export class BucketCopy<Value> {
  private readonly stream: string;
  private readonly prefix: string;
  private readonly known = new Map<string, { value: Value | undefined; revision: number }>();
  /** The bucket's last write, as of `refresh`. */
  private revision = 0;
  private created: string | undefined;

  constructor(
    private readonly manager: JetStreamManager,
    private readonly reader: StreamReader,
    bucket: string,
    private readonly schema: z.ZodType<Value>,
  ) {
    this.stream = `KV_${bucket}`;
    this.prefix = `$KV.${bucket}.`;
  }

  /** Reads what has been written since the last time. A key that was deleted comes with no value. */
  async refresh(): Promise<Map<string, Value | undefined>> {
    const { created, state } = await this.reader.retryDuringElection(() => this.manager.streams.info(this.stream));
    if (created !== this.created || state.last_seq < this.revision) {
      this.known.clear();
      [this.created, this.revision] = [created, 0];
    }
    // To the very end, since a key that is written meanwhile moves there.
    for (let isBehind = state.last_seq > this.revision; isBehind;) isBehind = await this.readNext();
    this.revision = Math.max(this.revision, state.last_seq);
    return new Map([...this.known].map(([key, { value }]) => [key, value]));
  }

  /** Writes unless that key, or any key of the bucket, was written since `refresh`. Tells whether it did. */
  async put(key: string, value: Value, unchanged: 'key' | 'bucket'): Promise<boolean> {
    const lastSubjectSequence = this.known.get(key)?.revision ?? 0;
    const expect = unchanged === 'key' ? { lastSubjectSequence } : { lastSequence: this.revision };
    const write = this.manager.jetstream().publish(this.prefix + key, JSON.stringify(value), { expect });
    const revision = (await unlessConflict(write))?.seq;
    if (revision === this.revision + 1) {
      this.known.set(key, { value, revision });
      this.revision = revision;
    }
    return revision !== undefined;
  }

  private async readNext(): Promise<boolean> {
    const message = await this.reader.message(this.stream, { seq: this.revision + 1, next_by_subj: `${this.prefix}>` });
    if (!message) return false;
    const value = message.header.has('KV-Operation') ? undefined : this.schema.parse(message.json());
    this.known.set(message.subject.slice(this.prefix.length), { value, revision: message.seq });
    this.revision = message.seq;
    return true;
  }
}
