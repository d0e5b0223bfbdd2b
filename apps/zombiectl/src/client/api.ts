import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, openAsBlob } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  BadInput,
  BlobRef,
  messageOf,
  NotFound,
  Problem,
  RunPage,
  RunRecord,
  type ForkRun,
  type NewRunInput,
  type ResumeRun,
} from '@zombie/contracts';
import { EventPage, RunEvent } from '@zombie/run';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { z } from 'zod';
import { note } from '../display/output';
import type { Settings } from '../settings';
import { Link, type Need } from './link';

/** The server answered, and the answer was no. */
class Declined extends Error {}

const RETRIES = 40;
const RETRY_MS = 250;
const SILENCE_MS = 15_000;

async function refusalOf(response: Response): Promise<Error> {
  const problem = Problem.safeParse(await response.json().catch(() => undefined)).data;
  const detail = problem?.detail ?? `The server answered ${response.status} ${response.statusText}.`;
  if (response.status === 404) return new NotFound(detail);
  if (response.status === 401)
    return new BadInput(
      'The server refused ZOMBIE_TOKEN. It may have been revoked: "zombiectl token add" makes a new one.',
    );
  // A 5xx that is not one of ours comes from a server that is stopping, or from a proxy in front of it.
  return response.status < 500 ? new BadInput(detail) : problem ? new Declined(detail) : new Error(detail);
}

/** A CI job's own trace, which a run then continues. */
function traceOf({ env }: Settings): { traceparent?: string } {
  const traceparent = env.TRACEPARENT?.trim() ?? '';
  return /^[\da-f-]{55}$/.test(traceparent) ? { traceparent } : {};
}

const bodyOf = (response: Response): ReadableStream<Uint8Array> => response.body ?? new Blob([]).stream();

/** Ingress's routes. Each request is safe to repeat, so one that loses its host is made again with the next. */
export class Api {
  private constructor(
    readonly link: Link,
    private readonly trace: { traceparent?: string },
  ) {}

  /** Whatever the command had to host is gone again when this resolves. */
  static async use<Result>(settings: Settings, need: Need, work: (api: Api) => Promise<Result>): Promise<Result> {
    const link = new Link(settings, need);
    try {
      return await work(new Api(link, traceOf(settings)));
    } finally {
      await link.close();
    }
  }

  submit(run: NewRunInput): Promise<RunRecord> {
    return this.json(RunRecord, '/v1/runs', run);
  }

  record(run: string): Promise<RunRecord> {
    return this.json(RunRecord, `/v1/runs/${run}`);
  }

  list(query: Record<string, string>): Promise<RunPage> {
    return this.json(RunPage, `/v1/runs?${new URLSearchParams(query).toString()}`);
  }

  cancel(run: string, actor: string): Promise<RunRecord> {
    return this.json(RunRecord, `/v1/runs/${run}/cancel`, { actor });
  }

  resume(run: string, order: ResumeRun): Promise<RunRecord> {
    return this.json(RunRecord, `/v1/runs/${run}/resume`, order);
  }

  fork(run: string, order: ForkRun): Promise<RunRecord> {
    return this.json(RunRecord, `/v1/runs/${run}/fork`, order);
  }

  diff(run: string, at?: number): Promise<Buffer> {
    return this.request(`/v1/runs/${run}/diff${at ? `?at=${at}` : ''}`, {}, async (response) =>
      Buffer.from(await response.arrayBuffer()),
    );
  }

  async events(run: string): Promise<RunEvent[]> {
    let events: RunEvent[] = [];
    for (let cursor: string | null = '0'; cursor !== null;) {
      const page: EventPage = await this.json(EventPage, `/v1/runs/${run}/events?limit=20000&cursor=${cursor}`);
      events = events.concat(page.items);
      cursor = page.next_cursor;
    }
    return events;
  }

  /** Hands over each event once, from the first, and resolves after the last. */
  async follow(run: string, onEvent: (event: RunEvent) => void): Promise<void> {
    let last: RunEvent | undefined;
    /** Whether the stream ended, as against broke. The end of a run that has been resumed is not its last event. */
    const read = async (response: Response): Promise<boolean> => {
      const messages = bodyOf(response).pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
      const reader = messages.getReader();
      // A stream that breaks is opened again, which is no failed attempt.
      for (;;) {
        const next = await reader.read().catch(() => undefined);
        if (!next?.value) return next !== undefined;
        onEvent((last = RunEvent.parse(JSON.parse(next.value.data))));
      }
    };
    for (;;) {
      const headers = { accept: 'text/event-stream', 'last-event-id': String(last?.seq ?? 0) };
      const ended = await this.request(`/v1/runs/${run}/events`, { headers }, read);
      if (ended && last?.type === 'run_ended') return;
      await sleep(RETRY_MS);
      this.link.forget();
    }
  }

  async upload(file: string): Promise<BlobRef> {
    const hash = createHash('sha256');
    await pipeline(createReadStream(file), hash);
    const body = await openAsBlob(file);
    const ref = { blob: hash.digest('hex'), bytes: body.size };
    try {
      return await this.request(`/v1/blobs/${ref.blob}`, { method: 'HEAD' }, () => Promise.resolve(ref));
    } catch (error) {
      if (!(error instanceof NotFound)) throw error;
      const init = { method: 'POST', headers: { 'content-type': 'application/octet-stream' }, body };
      return this.request('/v1/blobs', init, async (response) => BlobRef.parse(await response.json()));
    }
  }

  download({ blob }: BlobRef, file: string): Promise<void> {
    return this.request(`/v1/blobs/${blob}`, {}, (response) => pipeline(bodyOf(response), createWriteStream(file)));
  }

  open({ blob }: BlobRef): Promise<Readable> {
    return this.request(`/v1/blobs/${blob}`, {}, (response) => Promise.resolve(Readable.from(bodyOf(response))));
  }

  /** With a body it is a POST, unless `method` says otherwise. */
  json<Schema extends z.ZodType>(
    schema: Schema,
    path: string,
    body?: object,
    method = body ? 'POST' : 'GET',
  ): Promise<z.infer<Schema>> {
    const init = body
      ? { method, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }
      : { method };
    return this.request(path, init, async (response) => schema.parse(await response.json()));
  }

  async request<Result>(
    path: string,
    init: { method?: string; headers?: Record<string, string>; body?: string | Blob },
    read: (response: Response) => Promise<Result>,
  ): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      const { api_url, token } = await this.link.get();
      try {
        const headers = { ...init.headers, ...this.trace, authorization: `Bearer ${token}` };
        const silent = setTimeout(
          () => note(`Waiting for ${api_url}. If a zombiectl is suspended, resume it.`),
          SILENCE_MS,
        );
        const response = await fetch(api_url + path, { ...init, headers, redirect: 'error' }).finally(() =>
          clearTimeout(silent),
        );
        // Another host has the port now, and a token of its own.
        if (response.status === 401 && !this.link.isRemote) throw new Error('the token was refused');
        if (!response.ok) throw await refusalOf(response);
        return await read(response);
      } catch (error) {
        if (error instanceof BadInput || error instanceof Declined || error instanceof z.ZodError) throw error;
        if (attempt >= RETRIES) {
          const cause = messageOf((error as Error).cause ?? error);
          throw new Error(`Cannot reach the server at ${api_url}: ${cause}. Check that it is running.`, {
            cause: error,
          });
        }
        await sleep(RETRY_MS);
        this.link.forget();
      }
    }
  }
}
