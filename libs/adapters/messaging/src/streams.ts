import type { JetStreamClient, JetStreamManager, JsMsg, StoredMsg } from '@nats-io/jetstream';
import { headers, type MsgHdrs, type NatsConnection } from '@nats-io/transport-node';
import type { Blobs } from '@zombie/contracts';
import type { z } from 'zod';
import { unlessConflict } from './conflict';
import { unwrap, wrapped, type MessageSender } from './envelope';
import type { Lookup, StreamReader } from './reader';
import { announcementOf, streamOf, subjectOf, type AnnouncedName, type StreamName } from './topology';

export interface Stored {
  /** Its place in the stream. */
  position: number;
  key: string;
  storedAt: Date;
  header(name: string): string | undefined;
  read<Schema extends z.ZodType>(schema: Schema): Promise<z.infer<Schema>>;
}

export interface Watch extends Disposable {
  /** Resolves when something may have been stored since the last call. Rejects when `signal` fires. */
  changed(signal: AbortSignal): Promise<void>;
}

// An announcement is lost while the connection is down, so a watcher also looks this often.
const LOOK_AGAIN_MS = 2000;

const FIRST_SPAN = 1024;

/** Writes to and reads from the runtime's streams. A `key` is the part of a subject after the stream's name. */
export class Streams {
  constructor(
    private readonly connection: NatsConnection,
    private readonly client: JetStreamClient,
    private readonly manager: JetStreamManager,
    private readonly reader: StreamReader,
    private readonly blobs: Blobs,
    private readonly sender?: MessageSender,
  ) {}

  /** The same for all that share a connection, so that they can share what they have read. */
  get origin(): object {
    return this.connection;
  }

  /** Resolves once the message is on disk. */
  async add(name: StreamName, key: string, value: unknown): Promise<void> {
    const body = await wrapped(this.blobs, value);
    await this.client.publish(subjectOf(name, key), body, { headers: this.headers() });
  }

  /** Adds only if the key's last message is at `position`, or 0 for none. Gives the new position, if it did. */
  async addAfter(
    name: StreamName,
    key: string,
    position: number,
    value: unknown,
    fields: Record<string, string> = {},
  ): Promise<number | undefined> {
    const options = { headers: this.headers(), expect: { lastSubjectSequence: position } };
    for (const [field, text] of Object.entries(fields)) options.headers.set(field, text);
    const body = await wrapped(this.blobs, value);
    return (await unlessConflict(this.client.publish(subjectOf(name, key), body, options)))?.seq;
  }

  /** Whether it was added. On a queue, a key is free again once its message has been acknowledged. */
  async addOnce(name: StreamName, key: string, value: unknown): Promise<boolean> {
    return (await this.addAfter(name, key, 0, value)) !== undefined;
  }

  last(name: StreamName, key: string): Promise<Stored | undefined> {
    return this.get(name, { last_by_subj: subjectOf(name, key) });
  }

  /** The key's first message after `position`. */
  after(name: StreamName, key: string, position: number): Promise<Stored | undefined> {
    return this.get(name, { seq: position + 1, next_by_subj: subjectOf(name, key) });
  }

  at(name: StreamName, position: number): Promise<Stored | undefined> {
    return this.get(name, { seq: position });
  }

  /** The key's messages above `after` and below `before`, newest first. They are fetched in bulk. */
  async *scan(name: StreamName, key: string, { after = 0, before = Infinity } = {}): AsyncGenerator<Stored> {
    const [first, last] = await Promise.all([this.after(name, key, after), this.last(name, key)]);
    if (!first || !last) return;
    // NATS reads only forwards. Spans that double keep the work in step with how far back the caller goes.
    for (let end = Math.min(before, last.position + 1), span = FIRST_SPAN; end > first.position; span *= 2) {
      const start = Math.max(first.position, end - span);
      const found: Stored[] = [];
      for await (const stored of this.between(name, key, start, end)) found.push(stored);
      yield* found.reverse();
      end = start;
    }
  }

  /** The key's messages above `after`, oldest first, up to the last that is there now. They are fetched in bulk. */
  async *since(name: StreamName, key: string, after: number): AsyncGenerator<Stored> {
    const last = await this.last(name, key);
    if (last && last.position > after) yield* this.between(name, key, after + 1, last.position + 1);
  }

  /** With `through`, messages after that position stay. */
  async purge(name: StreamName, key: string, through?: number): Promise<void> {
    // NATS takes a bound of 1 for no bound.
    if (through === 0) return;
    const bound = through && { seq: through + 1 };
    await this.manager.streams.purge(streamOf(name), { filter: subjectOf(name, key), ...bound });
  }

  /** Start it before the first look at the stream, so that nothing falls between. `withHeader` passes over the rest. */
  watch(name: AnnouncedName, key: string, { withHeader }: { withHeader?: string } = {}): Watch {
    let announced = false;
    let wake = (): void => undefined;
    const subscription = this.connection.subscribe(announcementOf(name, key), {
      callback: (_error, message) => {
        if (withHeader && !message.headers?.has(withHeader)) return;
        announced = true;
        wake();
      },
    });
    return {
      async changed(signal): Promise<void> {
        if (!announced && !signal.aborted) {
          const woken = new Promise<void>((resolve) => (wake = resolve));
          const timer = setTimeout(wake, LOOK_AGAIN_MS);
          signal.addEventListener('abort', wake);
          await woken;
          clearTimeout(timer);
          signal.removeEventListener('abort', wake);
        }
        announced = false;
        signal.throwIfAborted();
      },
      [Symbol.dispose]: () => subscription.unsubscribe(),
    };
  }

  private headers(): MsgHdrs {
    const fields = headers();
    if (this.sender) fields.set('traceparent', this.sender.traceparent);
    return fields;
  }

  private async get(name: StreamName, lookup: Lookup): Promise<Stored | undefined> {
    const message = await this.reader.message(streamOf(name), lookup);
    return message ? this.stored(name, message, message.header) : undefined;
  }

  private async *between(name: StreamName, key: string, start: number, end: number): AsyncGenerator<Stored> {
    const filter = { filter_subject: subjectOf(name, key) };
    for await (const batch of this.reader.batches(streamOf(name), filter, start, end))
      yield* batch.map((message) => this.stored(name, message, message.headers));
  }

  private stored(name: StreamName, message: StoredMsg | JsMsg, fields: JsMsg['headers']): Stored {
    return {
      position: message.seq,
      key: message.subject.slice(subjectOf(name, '').length),
      storedAt: message.time,
      header: (field) => fields?.get(field) || undefined,
      read: (schema) => unwrap(this.blobs, schema, message.json()),
    };
  }
}
