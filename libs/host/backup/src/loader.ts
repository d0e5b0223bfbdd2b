import { setTimeout as sleep } from 'node:timers/promises';
import type { JetStreamClient, PubAck, StreamConfig } from '@nats-io/jetstream';
import { headers } from '@nats-io/transport-node';
import { BadInput } from '@zombie/contracts';
import { runIdFor } from '@zombie/intake';
import type { Bus } from '@zombie/messaging';
import type { ArchivedMessage, Frame } from './archive';
import { ARRIVALS, EVENTS, INBOX, isBackedUp, TRIGGERS, type RawStore, THREADS } from './store';

/** Logs, zombies and cursors hold positions in these, so each message goes back to its own. */
export const POSITIONED = [EVENTS, ARRIVALS, INBOX, THREADS];
const [WINDOW, WINDOW_BYTES] = [256, 4 * 1024 * 1024];
const REPEAT_MS = 150;

/** Writes a backup's frames to an empty NATS. */
export class Loader {
  private readonly client: JetStreamClient;
  private stream = { name: '', through: 0, position: 0 };
  private sent: Promise<unknown>[] = [];
  private sentBytes = 0;
  private readonly triggers: { zombie: string; run: string; seq: number }[] = [];

  constructor(
    private readonly bus: Bus,
    private readonly store: RawStore,
  ) {
    this.client = store.manager.jetstream();
  }

  async load(frames: AsyncIterable<Frame>): Promise<void> {
    try {
      for await (const { entry, data } of frames) {
        if (entry.kind === 'message') await this.add({ entry, data });
        if (entry.kind !== 'stream') continue;
        await this.finishStream();
        await this.create(entry.config);
        this.stream = { name: entry.config.name, through: entry.through, position: 0 };
      }
      await this.finishStream();
    } finally {
      await Promise.allSettled(this.sent);
    }
    // One with no id is known by its place and time in the queue, which are new here.
    for (const { zombie, run, seq } of this.triggers) {
      if (!(await this.bus.streams.last('arrivals', `${zombie}.${run}`))) continue;
      await this.store.manager.streams.deleteMessage(TRIGGERS + zombie, seq, false);
    }
  }

  /** A stream that exists stays as the operator has it. */
  private async create(config: Partial<StreamConfig> & { name: string }): Promise<void> {
    const { name } = config;
    if (!isBackedUp(name)) throw new BadInput(`The backup holds ${JSON.stringify(name)}, which is not the runtime's.`);
    if (name.startsWith(TRIGGERS)) return this.bus.triggerQueues.ensure(name.slice(TRIGGERS.length));
    if ((await this.store.streams()).some((info) => info.config.name === name)) return;
    await this.store.manager.streams.add({
      ...config,
      num_replicas: this.bus.replicas,
      placement: undefined,
      metadata: undefined,
    });
  }

  private async add(frame: Frame<ArchivedMessage>): Promise<void> {
    const { name } = this.stream;
    if (name.startsWith(TRIGGERS)) return this.addTrigger(name.slice(TRIGGERS.length), frame);
    await this.skipTo(frame.entry.seq - 1);
    await this.send(frame);
  }

  private async addTrigger(zombie: string, frame: Frame<ArchivedMessage>): Promise<void> {
    let ack = await this.publish(frame);
    // Two that share an id were far enough apart when they first came.
    while (ack.duplicate) ack = await sleep(REPEAT_MS).then(() => this.publish(frame));
    const { seq, time } = frame.entry;
    this.triggers.push({ zombie, run: runIdFor(zombie, 'nats', `${seq}@${Number(time)}`), seq: ack.seq });
  }

  /** Uses up the positions of messages that had been removed. */
  private async skipTo(position: number): Promise<void> {
    const { name } = this.stream;
    while (POSITIONED.includes(name) && this.stream.position < position) {
      await this.send({ entry: { subject: this.gap, headers: [] } });
    }
  }

  private get gap(): string {
    return `${this.stream.name.toLowerCase().replace('_', '.')}.gap`;
  }

  private async send(frame: Frame<Pick<ArchivedMessage, 'subject' | 'headers'>>): Promise<void> {
    const { name } = this.stream;
    const position = ++this.stream.position;
    const stored = this.publish(frame).then(({ seq }) => {
      if (POSITIONED.includes(name) && seq !== position) throw new Error(`Something else is writing to ${name}.`);
    });
    // It is awaited with its window.
    stored.catch(() => undefined);
    this.sent.push(stored);
    this.sentBytes += frame.data?.length ?? 0;
    if (this.sent.length >= WINDOW || this.sentBytes >= WINDOW_BYTES) await this.flush();
  }

  private publish({ entry, data }: Frame<Pick<ArchivedMessage, 'subject' | 'headers'>>): Promise<PubAck> {
    const fields = headers();
    for (const [name, values] of entry.headers) for (const value of values) fields.append(name, value);
    return this.client.publish(entry.subject, data, { headers: fields });
  }

  private async flush(): Promise<void> {
    await Promise.all(this.sent);
    [this.sent, this.sentBytes] = [[], 0];
  }

  private async finishStream(): Promise<void> {
    const { name, through } = this.stream;
    await this.skipTo(through);
    await this.flush();
    if (POSITIONED.includes(name)) await this.store.manager.streams.purge(name, { filter: this.gap });
  }
}
