import { request as httpRequest, type ClientRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';

const CONNECT_MS = 10_000;

/**
 * One request, for the SDK to make through `fetch`. Node's own `fetch` and web streams would cost more processor time
 * than all the rest of a turn. This follows no redirect, and tells a connection that was never made from one that broke.
 */
export class Exchange implements Disposable {
  /** Why no connection was made, if none was. Nothing can have been billed then. */
  unreachable: string | undefined;
  private request: ClientRequest | undefined;
  private response: IncomingMessage | undefined;
  private failure: Error | undefined;
  private readonly cancel = (): void => this.close(new Error('the request was cancelled'));

  constructor(
    private readonly signal: AbortSignal,
    private readonly idleTimeoutMs: number,
  ) {
    signal.addEventListener('abort', this.cancel);
  }

  /** The body of a success is left out, for `read` to give. */
  async fetch(url: string, init: RequestInit): Promise<Response> {
    this.signal.throwIfAborted();
    const response = (this.response = await this.send(url, init));
    const status = response.statusCode ?? 0;
    const headers = Object.entries(response.headers).map(([name, value]): [string, string] => [name, String(value)]);
    const body = status < 300 ? '' : await text(response).catch(() => '');
    return new Response(body || null, { status, headers });
  }

  /** Resolves at the body's end. It rejects if the connection breaks first, or if `take` throws. */
  read(take: (piece: string) => void): Promise<void> {
    return new Promise((resolve, reject) => {
      const { response } = this;
      const fail = (): void => reject(this.failure ?? new Error('the connection broke'));
      if (!response || response.destroyed) return fail();
      response.setEncoding('utf8').on('end', resolve);
      response.on('close', () => response.readableEnded || fail());
      response.on('data', (piece: string) => {
        try {
          if (!this.failure) take(piece);
        } catch (error) {
          this.close(error as Error);
          fail();
        }
      });
    });
  }

  close(reason: Error): void {
    this.failure ??= reason;
    // With an error, a socket whose response is whole would throw it where nobody listens.
    this.request?.destroy();
  }

  [Symbol.dispose](): void {
    this.signal.removeEventListener('abort', this.cancel);
    if (!this.response?.readableEnded) this.request?.destroy();
  }

  private send(url: string, { method, headers, body }: RequestInit): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      const secure = url.startsWith('https:');
      const options = { method, headers: Object.fromEntries(headers as Headers), timeout: this.idleTimeoutMs };
      let connecting: NodeJS.Timeout | undefined;
      // Until then, no byte of the request has left.
      let isConnected = false;
      const connected = (): void => {
        isConnected = true;
        clearTimeout(connecting);
      };
      this.request = (secure ? httpsRequest : httpRequest)(url, options)
        .on('socket', (socket) => {
          if (!socket.connecting && !socket.destroyed) return connected();
          connecting = setTimeout(() => this.close(new Error('ETIMEDOUT')), CONNECT_MS);
          socket.once(secure ? 'secureConnect' : 'connect', connected);
        })
        .on('timeout', () => this.close(new Error(`nothing came for ${this.idleTimeoutMs / 1000} s`)))
        .on('response', (response) => resolve(response.on('error', () => undefined)))
        .on('error', (error: NodeJS.ErrnoException) => {
          clearTimeout(connecting);
          if (!isConnected) this.unreachable = this.failure?.message ?? error.code ?? error.message;
          reject(this.failure ?? error);
        })
        .end(body);
    });
  }
}
