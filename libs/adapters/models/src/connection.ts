import { request as httpRequest, type ClientRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { agentFor } from '@zombie/proxy';

const CONNECT_MS = 10_000;
/** A proxy with nobody behind it, or a kept connection that had been closed, drops a request within this time. */
const AT_ONCE_MS = 2000;
/** An SDK also takes headers from the environment, which no option turns off. These are the ones to keep. */
const SDK_HEADERS = /^(accept|content-type|user-agent|anthropic-version|x-stainless-.*)$/;

/** Bedrock's binary frames, which its SDK has to read. */
const FRAMES = 'application/vnd.amazon.eventstream';

/** The connection broke, fell silent or ended before the reply did. */
export class Cut extends Error {}

/** An event of a stream, written out again for an outside agent. */
export const eventText = ({ event, data }: { event?: string; data: string }): string =>
  `${event ? `event: ${event}\n` : ''}data: ${data.replaceAll('\n', '\ndata: ')}\n\n`;

/** Something other than the API answered, such as a proxy's login or maintenance page. */
export class WebPage extends Error {}

/**
 * One request, for the SDK to make through `fetch`. Node's own `fetch` and web streams would cost more processor time
 * than all the rest of a turn. This follows no redirect, and tells a connection that was never made from one that broke.
 */
export class HttpExchange implements Disposable {
  /** Why no connection was made, if none was. */
  unreachable: string | undefined;
  /** An answer that is no success. An SDK loses the words of one that is not in its provider's shape. */
  refusal: { status: number; headers: Headers; text: string } | undefined;
  /** The headers that were sent. Undefined while the SDK has asked for nothing. */
  sent: Readonly<Record<string, string>> | undefined;
  private connectedAt: number | undefined;
  private hasRead = false;
  private request: ClientRequest | undefined;
  private response: IncomingMessage | undefined;
  private failure: Error | undefined;
  private giveUp: ((error: Error) => void) | undefined;
  private readonly cancel = (): void => this.close(new Error('the request was cancelled'));

  constructor(
    readonly signal: AbortSignal,
    private readonly idleTimeoutMs: number,
    /** With none, the SDK's go as they are, since it may have signed them. */
    private readonly headers: Readonly<Record<string, string>> | undefined,
  ) {
    signal.addEventListener('abort', this.cancel);
  }

  /** Whether the model may have begun to write. */
  get mayHaveBegun(): boolean {
    if (this.connectedAt === undefined) return false;
    return this.hasRead || this.failure !== undefined || Date.now() - this.connectedAt > AT_ONCE_MS;
  }

  /** The body of a success is left out, for `read` to give. */
  async fetch(url: string, init: RequestInit): Promise<Response> {
    this.signal.throwIfAborted();
    const response = (this.response = await this.send(url, init));
    const status = response.statusCode ?? 0;
    const headers = Object.entries(response.headers).map(([name, value]): [string, string] => [name, String(value)]);
    if (status < 300 && response.headers['content-type']?.includes(FRAMES)) {
      return new Response(Readable.toWeb(response) as ReadableStream, { status, headers });
    }
    const body = status < 300 ? '' : await text(response).catch(() => '');
    if (status >= 300) this.refusal = { status, headers: new Headers(headers), text: body };
    return new Response(body || null, { status, headers });
  }

  /** Sends a body that no SDK has made. */
  post(url: string, body: Uint8Array): Promise<Response> {
    return this.fetch(url, { method: 'POST', headers: new Headers({ 'content-type': 'application/json' }), body });
  }

  /** The whole of a body that is no stream. */
  async readWhole(): Promise<string> {
    let whole = '';
    await this.read((piece) => (whole += piece));
    return whole;
  }

  /** Resolves at the body's end. It rejects if the connection breaks first, or if `take` throws. */
  read(take: (piece: string) => void): Promise<void> {
    return new Promise((resolve, reject) => {
      const { response } = this;
      const fail = (): void => reject(this.failure ?? new Cut('the connection broke'));
      if (!response || response.destroyed) return fail();
      response.setEncoding('utf8').on('end', resolve);
      response.on('close', () => response.readableEnded || fail());
      response.on('data', (piece: string) => {
        this.hasRead = true;
        try {
          if (!this.failure) take(piece);
        } catch (error) {
          this.close(error as Error);
          fail();
        }
      });
    });
  }

  /** As `read`, for a body that has gone through the SDK. */
  async readDecoded(body: ReadableStream<Uint8Array>, take: (piece: string) => void): Promise<void> {
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    for (;;) {
      const { done, value } = await reader
        .read()
        .catch(() => Promise.reject(this.failure ?? new Cut('the connection broke')));
      if (done) return;
      this.hasRead = true;
      take(value);
    }
  }

  close(reason: Error): void {
    this.failure ??= reason;
    // A request that still waits for its proxy has no socket to tell of this.
    if (this.connectedAt === undefined) this.giveUp?.(reason);
    // With an error, a socket whose response is whole would throw it where nobody listens.
    this.request?.destroy();
  }

  [Symbol.dispose](): void {
    this.signal.removeEventListener('abort', this.cancel);
    if (!this.response?.readableEnded) this.request?.destroy();
  }

  private send(url: string, { method, headers, body }: RequestInit): Promise<IncomingMessage> {
    const kept = [...(headers as Headers)].filter(([name]) => !this.headers || SDK_HEADERS.test(name));
    this.sent = { ...Object.fromEntries(kept), ...this.headers };
    const secure = url.startsWith('https:');
    const connecting = setTimeout(() => this.close(new Error('ETIMEDOUT')), CONNECT_MS);
    // Until then, no byte of the request has left.
    const connected = (): void => {
      this.connectedAt = Date.now();
      clearTimeout(connecting);
    };
    return new Promise<IncomingMessage>((resolve, reject) => {
      this.giveUp = reject;
      const options = { method, headers: this.sent, timeout: this.idleTimeoutMs, agent: agentFor(new URL(url), true) };
      this.request = (secure ? httpsRequest : httpRequest)(url, options)
        .on('socket', (socket) => {
          const isReady = secure ? this.request?.reusedSocket : !socket.connecting;
          if (isReady && !socket.destroyed) connected();
          else socket.once(secure ? 'secureConnect' : 'connect', connected);
        })
        .on('timeout', () => this.close(new Cut(`nothing came for ${this.idleTimeoutMs / 1000} s`)))
        .on('response', (response) => resolve(response.on('error', () => undefined)))
        .on('error', reject)
        .end(body);
    })
      .catch((error: NodeJS.ErrnoException) => {
        if (this.connectedAt === undefined) this.unreachable = this.failure?.message ?? error.code ?? error.message;
        throw this.failure ?? new Cut(error.message);
      })
      .finally(() => clearTimeout(connecting));
  }
}
