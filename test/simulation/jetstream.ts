import { isDeepStrictEqual } from 'node:util';
import type { ConsumerConfig, StreamConfig } from '@nats-io/jetstream';
import type { Owner, World } from './world';

export interface Frame {
  subject: string;
  reply?: string;
  status?: string;
  headers?: Record<string, string>;
  data: string;
}

export interface Kept extends Frame {
  seq: number;
  at: number;
}

interface Consumer {
  config: ConsumerConfig & { name: string };
  /** The last that has been delivered, by its place in the stream, and how many deliveries there were. */
  seq: number;
  deliveries: number;
  unacked: Map<number, { count: number; due: number }>;
  pulls: { reply: string; left: number }[];
}

interface Stream {
  config: StreamConfig;
  last: number;
  messages: Kept[];
  consumers: Map<string, Consumer>;
}

interface Wire {
  send(frame: Frame, to?: string): void;
  hasInterest(subject: string): boolean;
}

export function matches(filter: string, subject: string) {
  if (!filter.includes('*')) return filter.endsWith('>') ? subject.startsWith(filter.slice(0, -1)) : filter === subject;
  if (!subject.startsWith(filter.slice(0, filter.indexOf('*')))) return false;
  const [wanted, given] = [filter.split('.'), subject.split('.')];
  const isOpen = wanted.at(-1) === '>' && given.length >= wanted.length;
  return (
    (isOpen || wanted.length === given.length) && wanted.every((each, at) => '*>'.includes(each) || each === given[at])
  );
}

const refusal = (code: number, err_code: number, description: string) => ({ error: { code, err_code, description } });
const iso = (at: number) => new Date(at).toISOString();
const bytesOf = (text: string) => Buffer.from(text, 'latin1');
const NO_CONSUMER = refusal(404, 10014, 'consumer not found');
export const jsonOf = ({ data }: Frame) => JSON.parse(bytesOf(data).toString() || '{}');

/**
 * The part of JetStream that the services use: streams, conditional writes, gets, purges and consumers with leases.
 * jetstream.test.ts holds it to the real server.
 */
export class JetStream {
  readonly streams = new Map<string, Stream>();
  /** Told of each write as it is stored. */
  onStored: (message: Kept, sender: Owner) => void = () => {};
  /** Requests that this stand-in cannot serve. A simulation that makes one fails. */
  readonly unknown: string[] = [];
  /** While set, each write is refused with this. */
  failure: string | undefined;

  constructor(
    private readonly world: World,
    private readonly wire: Wire,
  ) {}

  messages = (name: string) => this.streams.get(name)?.messages ?? [];

  /** Whether the message was meant for JetStream. */
  take(frame: Frame, sender: Owner) {
    const { subject, reply } = frame;
    const stream = [...this.streams.values()].find(({ config }) =>
      config.subjects.some((each) => matches(each, subject)),
    );
    if (!stream && !this.listensOn(subject)) return false;
    const answer = stream ? this.store(stream, frame, sender) : this.serve(frame);
    if (answer && reply) this.wire.send({ subject: reply, data: JSON.stringify(answer) });
    return true;
  }

  /** Ends a lease early, so that a message has two holders. */
  deliverTwice() {
    const held = [...this.streams.values()].flatMap((stream) =>
      [...stream.consumers.values()].flatMap(({ unacked }) =>
        [...unacked.values()].map((lease) => ({ stream, lease })),
      ),
    );
    if (held.length === 0) return;
    const { stream, lease } = this.world.pick(held);
    this.extend(stream, lease, 0);
  }

  /** Direct gets and pulls are served by their stream or consumer, so a missing one gives no answer at all. */
  private listensOn(subject: string) {
    const [, isDirect, name, consumer = ''] =
      /^\$JS\.API\.(?:(DIRECT\.GET)|CONSUMER\.MSG\.NEXT)\.([^.]+)\.?(.*)/.exec(subject) ?? [];
    if (!name) return subject.startsWith('$JS.');
    const stream = this.streams.get(name);
    return isDirect ? stream?.config.allow_direct : stream?.consumers.has(consumer);
  }

  /** Their leases go with them. Gives their number. */
  private remove(stream: Stream, isGone: (message: Kept) => boolean) {
    const gone = new Set(stream.messages.filter(isGone));
    if (gone.size > 0) stream.messages = stream.messages.filter((each) => !gone.has(each));
    for (const { unacked } of stream.consumers.values()) for (const { seq } of gone) unacked.delete(seq);
    return gone.size;
  }

  private store(stream: Stream, { subject, headers = {}, data }: Frame, sender: Owner) {
    if (this.failure) return refusal(503, 10077, this.failure);
    const { config } = stream;
    const earlier = stream.messages.filter((each) => each.subject === subject);
    const [expected, last] = [headers['Nats-Expected-Last-Subject-Sequence'], earlier.at(-1)?.seq ?? 0];
    if (expected !== undefined && Number(expected) !== last) return refusal(400, 10071, `wrong last sequence: ${last}`);
    if (Number(headers['Nats-Expected-Last-Sequence'] ?? stream.last) !== stream.last) {
      return refusal(400, 10071, `wrong last sequence: ${stream.last}`);
    }
    const outnumbered = config.max_msgs_per_subject > 0 && earlier.at(-config.max_msgs_per_subject);
    if (outnumbered) this.remove(stream, (each) => each === outnumbered);
    const message = { subject, headers, data, seq: ++stream.last, at: this.world.now };
    stream.messages.push(message);
    if (config.max_age > 0) {
      this.world.after(config.max_age / 1e6, this.world.outside, () => this.remove(stream, (each) => each === message));
    }
    this.onStored(message, sender);
    if (config.republish) {
      const { src, dest, headers_only } = config.republish;
      const fields = {
        ...headers,
        'Nats-Subject': subject,
        'Nats-Sequence': `${message.seq}`,
        'Nats-Last-Sequence': `${last}`,
      };
      this.wire.send({
        subject: dest.slice(0, -1) + subject.slice(src.length - 1),
        headers: fields,
        data: headers_only ? '' : data,
      });
    }
    this.world.after(0, this.world.outside, () => this.deliver(stream));
    return { stream: config.name, seq: message.seq };
  }

  private serve(frame: Frame): object | void {
    const { subject, reply = '' } = frame;
    if (subject.startsWith('$JS.ACK.')) return this.acknowledge(frame);
    if (subject === '$JS.API.INFO') return { limits: {}, api: {} };
    const [, verb, name = '', rest = ''] =
      /^\$JS\.API\.(\w+\.(?:MSG\.|DURABLE\.)?\w+)\.?([^.]*)\.?(.*)/.exec(subject) ?? [];
    const body = jsonOf(frame);
    if (verb === 'STREAM.CREATE' && !this.streams.has(name)) {
      this.streams.set(name, { config: body, last: 0, messages: [], consumers: new Map() });
    }
    const stream = this.streams.get(name);
    if (!stream) return refusal(404, 10059, 'stream not found');
    const consumer = stream.consumers.get(rest);
    switch (verb) {
      case 'STREAM.CREATE':
      case 'STREAM.INFO': {
        if (verb === 'STREAM.CREATE' && !isDeepStrictEqual(body, stream.config)) {
          return refusal(400, 10058, 'stream name already in use with a different configuration');
        }
        const { config, messages, last } = stream;
        const first_seq = messages[0]?.seq ?? (last && last + 1);
        const subject = body.subjects_filter;
        const subjects = subject && { [subject]: messages.filter((each) => each.subject === subject).length };
        return { config, state: { messages: messages.length, first_seq, last_seq: last, subjects } };
      }
      case 'STREAM.DELETE':
        return { success: this.streams.delete(name) };
      case 'STREAM.PURGE': {
        const { filter = '>', seq = Infinity } = body;
        return {
          success: true,
          purged: this.remove(stream, (each) => matches(filter, each.subject) && each.seq < seq),
        };
      }
      case 'DIRECT.GET': {
        const found = this.find(stream, rest ? { last_by_subj: rest } : body);
        if (!found) return this.wire.send({ subject: reply, status: '404 Message Not Found', data: '' });
        const about = { 'Nats-Stream': name, 'Nats-Subject': found.subject, 'Nats-Sequence': `${found.seq}` };
        const headers = { ...found.headers, ...about, 'Nats-Time-Stamp': iso(found.at) };
        return this.wire.send({ subject: reply, headers, data: found.data });
      }
      case 'STREAM.MSG.GET': {
        const found = this.find(stream, body);
        if (!found) return refusal(404, 10037, 'no message found');
        const fields = Object.entries(found.headers ?? {}).map(([field, value]) => `${field}: ${value}\r\n`);
        const [hdrs, data] = [`NATS/1.0\r\n${fields.join('')}\r\n`, found.data].map((text) =>
          bytesOf(text).toString('base64'),
        );
        return { message: { subject: found.subject, seq: found.seq, time: iso(found.at), hdrs, data } };
      }
      case 'CONSUMER.CREATE':
      case 'CONSUMER.DURABLE.CREATE':
        return this.infoOf(stream, this.addConsumer(stream, body.config));
      case 'CONSUMER.INFO':
        return consumer ? this.infoOf(stream, consumer) : NO_CONSUMER;
      case 'CONSUMER.DELETE':
        return stream.consumers.delete(rest) ? { success: true } : NO_CONSUMER;
      case 'CONSUMER.MSG.NEXT':
        return consumer && this.pull(stream, consumer, reply, body);
      default:
        this.unknown.push(subject);
    }
  }

  private find(
    { messages }: Stream,
    { seq = 0, last_by_subj, next_by_subj }: { seq?: number; last_by_subj?: string; next_by_subj?: string },
  ) {
    if (last_by_subj) return messages.findLast(({ subject }) => matches(last_by_subj, subject));
    return messages.find((each) =>
      next_by_subj ? each.seq >= seq && matches(next_by_subj, each.subject) : each.seq === seq,
    );
  }

  private addConsumer(stream: Stream, given: ConsumerConfig) {
    const name = given.name ?? given.durable_name ?? `reader-${this.world.between(0, 2 ** 30)}`;
    const seq = given.deliver_policy === 'new' ? stream.last : (given.opt_start_seq ?? 1) - 1;
    const pulls = given.deliver_subject ? [{ reply: given.deliver_subject, left: Infinity }] : [];
    const consumer = stream.consumers.get(name) ?? {
      config: { ...given, name },
      seq,
      deliveries: 0,
      unacked: new Map(),
      pulls,
    };
    stream.consumers.set(name, consumer);
    if (given.deliver_subject) this.world.after(5, this.world.outside, () => this.deliver(stream));
    return consumer;
  }

  private pendingOf({ messages }: Stream, { config, seq }: Consumer) {
    const filters = config.filter_subjects ?? [config.filter_subject ?? '>'];
    return messages.filter((each) => each.seq > seq && filters.some((filter) => matches(filter, each.subject)));
  }

  private infoOf(stream: Stream, consumer: Consumer) {
    const { config, seq, deliveries, unacked } = consumer;
    const counts = { num_pending: this.pendingOf(stream, consumer).length, num_ack_pending: unacked.size };
    return {
      stream_name: stream.config.name,
      name: config.name,
      config,
      delivered: { consumer_seq: deliveries, stream_seq: seq },
      ...counts,
    };
  }

  private pull(
    stream: Stream,
    consumer: Consumer,
    reply: string,
    { batch, expires }: { batch: number; expires: number },
  ) {
    const pull = { reply, left: batch };
    consumer.pulls.push(pull);
    this.world.after(expires / 1e6, this.world.outside, () => {
      const headers = { 'Nats-Pending-Messages': `${pull.left}`, 'Nats-Pending-Bytes': '0' };
      if (pull.left > 0) this.wire.send({ subject: reply, status: '408 Request Timeout', headers, data: '' });
      pull.left = 0;
    });
    this.deliver(stream);
  }

  private deliver(stream: Stream) {
    for (const consumer of stream.consumers.values()) {
      const { config, unacked } = consumer;
      const due = stream.messages.filter(({ seq }) => (unacked.get(seq)?.due ?? Infinity) <= this.world.now);
      const fresh = this.pendingOf(stream, consumer);
      for (const [index, message] of [...due, ...fresh].entries()) {
        consumer.pulls = consumer.pulls.filter(({ left, reply }) => left > 0 && this.wire.hasInterest(reply));
        const isFull = index >= due.length && config.max_ack_pending! > 0 && unacked.size >= config.max_ack_pending!;
        if (isFull || consumer.pulls.length === 0) break;
        const pull = this.world.pick(consumer.pulls);
        const lease = { count: (unacked.get(message.seq)?.count ?? 0) + 1, due: 0 };
        if (config.ack_policy === 'explicit') {
          unacked.set(message.seq, lease);
          this.extend(stream, lease, config.ack_wait! / 1e6);
        }
        pull.left--;
        consumer.seq = Math.max(consumer.seq, message.seq);
        const pending = Math.min(fresh.length, due.length + fresh.length - index - 1);
        const about = [
          stream.config.name,
          config.name,
          lease.count,
          message.seq,
          ++consumer.deliveries,
          `${message.at}000000`,
          pending,
        ];
        const data = config.headers_only ? '' : message.data;
        this.wire.send({ ...message, data, reply: `$JS.ACK.${about.join('.')}` }, pull.reply);
      }
    }
  }

  private extend(stream: Stream, lease: { due: number }, ms: number) {
    lease.due = this.world.now + ms;
    this.world.after(ms, this.world.outside, () => lease.due <= this.world.now && this.deliver(stream));
  }

  /** As in NATS, an answer counts whichever delivery it is to. */
  private acknowledge({ subject, data }: Frame) {
    const [, , name = '', consumerName = '', , seq] = subject.split('.');
    const stream = this.streams.get(name);
    const consumer = stream?.consumers.get(consumerName);
    const lease = consumer?.unacked.get(Number(seq));
    if (!stream || !consumer || !lease) return {};
    if (data.startsWith('+WPI')) this.extend(stream, lease, consumer.config.ack_wait! / 1e6);
    else if (data.startsWith('-NAK')) this.extend(stream, lease, Number(/\d+/.exec(data)?.[0] ?? 0) / 1e6);
    else {
      consumer.unacked.delete(Number(seq));
      if (stream.config.retention === 'workqueue') this.remove(stream, (each) => each.seq === Number(seq));
      if (consumer.config.max_ack_pending! > 0) this.deliver(stream);
    }
    return {};
  }
}
