import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, openAsBlob } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, type InputOf, type RouteName } from '@zombie/api';
import { NotFound, type BlobRef, type RunRecord } from '@zombie/contracts';
import { RunEvent } from '@zombie/log';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { Settings } from '../settings';
import { RETRY_MS, transportOf, type IngressConnection } from './transport';

const bodyOf = (response: Response): ReadableStream<Uint8Array> => response.body ?? new Blob([]).stream();

/** Ingress's routes, and what takes more than one call of them. */
export class RunClient extends Client {
  constructor(
    private readonly connection: IngressConnection,
    settings: Settings,
  ) {
    super(transportOf(connection, settings));
  }

  record(run: string): Promise<RunRecord> {
    return this.call('getRun', { params: { run } });
  }

  diff(run: string, at?: number): Promise<Buffer> {
    return this.read('getDiff', { params: { run }, query: { at } }, async (response) =>
      Buffer.from(await response.arrayBuffer()),
    );
  }

  async events(run: string): Promise<RunEvent[]> {
    return this.all('listRunEvents', { params: { run }, query: { limit: 20_000 } });
  }

  /** Hands over each event once, from the first, and resolves after the last. */
  async follow(run: string, onEvent: (event: RunEvent) => void): Promise<void> {
    let last: RunEvent | undefined;
    await this.stream(
      'listRunEvents',
      () => ({ params: { run }, headers: { 'last-event-id': String(last?.seq ?? 0) } }),
      (data) => onEvent((last = RunEvent.parse(data))),
      () => (last?.type === 'run_ended' ? last : undefined),
    );
  }

  /** Reads a route's server-sent events, and opens it again until it has ended in order and there is an `outcome`. */
  async stream<Name extends RouteName, Outcome>(
    name: Name,
    inputOf: () => InputOf<Name>,
    onData: (data: unknown) => void,
    outcome: () => Outcome | undefined,
  ): Promise<Outcome> {
    /** Whether the stream ended, as against broke. The end of a run that has been resumed is not its last event. */
    const read = async (response: Response): Promise<boolean> => {
      const messages = bodyOf(response).pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
      const reader = messages.getReader();
      // A stream that breaks is opened again, which is no failed attempt.
      for (;;) {
        const next = await reader.read().catch(() => undefined);
        if (!next?.value) return next !== undefined;
        onData(JSON.parse(next.value.data));
      }
    };
    for (;;) {
      const input = inputOf();
      const headers = { ...input.headers, accept: 'text/event-stream' };
      const result = (await this.read(name, { ...input, headers }, read)) && outcome();
      if (result) return result;
      await sleep(RETRY_MS);
      this.connection.forget();
    }
  }

  async upload(file: string): Promise<BlobRef> {
    const hash = createHash('sha256');
    await pipeline(createReadStream(file), hash);
    const body = await openAsBlob(file);
    const ref = { blob: hash.digest('hex'), bytes: body.size };
    return (await this.has(ref)) ? ref : this.call('uploadBlob', { body });
  }

  async has({ blob }: BlobRef): Promise<boolean> {
    try {
      await this.call('hasBlob', { params: { hash: blob } });
      return true;
    } catch (error) {
      if (!(error instanceof NotFound)) throw error;
      return false;
    }
  }

  download({ blob }: BlobRef, file: string): Promise<void> {
    return this.read('getBlob', { params: { hash: blob } }, (response) =>
      pipeline(bodyOf(response), createWriteStream(file)),
    );
  }

  open({ blob }: BlobRef): Promise<Readable> {
    return this.read('getBlob', { params: { hash: blob } }, (response) =>
      Promise.resolve(Readable.from(bodyOf(response))),
    );
  }
}
