import { timingSafeEqual } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { limits, type ModelSpec } from '@zombie/contracts';
import {
  DIALECTS,
  headersToPass,
  readRequest,
  serveMcp,
  Unpriced,
  type AgentError,
  type AgentRequest,
  type Dialect,
  type McpTools,
  type Reading,
  type RequestHistory,
} from '@zombie/gateway';
import type { EventData } from '@zombie/log';
import type { Exchange } from './relay';

/** What the bodies of one run's requests may take of the executor's memory together. */
const BYTES_AT_ONCE = 4 * limits.agentRequestBytes;
const CALL_BYTES = 1024 * 1024;
const BYTES_PER_TOKEN = 3.5;
/** A reply that is given up is charged its worst case, so one that is nearly whole gets time to end. */
const ORPHAN_MS = 3000;

export interface GatewaySetting extends Omit<Reading, 'mask'> {
  token: string;
  history: RequestHistory;
  tools: McpTools;
  mask(): Promise<Reading['mask']>;
  /** Throws `Unpriced` for a model that has no price. */
  modelFor(request: AgentRequest): Promise<ModelSpec>;
  relay(exchange: Exchange): Promise<AgentError | undefined>;
  onRefusal(refusal: EventData<'request_refused'>): Promise<void>;
  /** A call was made, and its result did not reach the agent. */
  onUnheard(): void;
  onFault(error: unknown): void;
  /** Gives up every request. */
  signal: AbortSignal;
}

/** A request's body so far. */
type Held = { bytes: number; chunks: Buffer[] };

class Turned extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const json = (response: ServerResponse, status: number, body: object, headers: object = {}): void =>
  void response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));

/** The HTTP server that an outside agent takes for its provider, and for the runtime's MCP server. */
export class Gateway {
  lastHeardAt = Date.now();
  private readonly dialect: Dialect;
  private readonly connections = new Set<Duplex>();
  /** Requests whose body is still coming. It may never end. */
  private readonly unread = new Set<IncomingMessage>();
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly server = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, (request, response) =>
    this.take(request, response),
  );
  private bytes = 0;
  private isClosing = false;

  constructor(private readonly setting: GatewaySetting) {
    this.dialect = DIALECTS[setting.api];
  }

  get isIdle(): boolean {
    return this.underWay.size === this.unread.size;
  }

  accept(connection: Duplex): void {
    this.connections.add(connection.once('close', () => this.connections.delete(connection)));
    this.server.emit('connection', connection);
  }

  /** Sees through what is under way. A later request loses its connection, and the agent makes it again. */
  async close(): Promise<void> {
    this.isClosing = true;
    for (const request of this.unread) request.destroy();
    await Promise.all(this.underWay);
    for (const connection of this.connections) connection.end();
  }

  private take(request: IncomingMessage, response: ServerResponse): void {
    if (this.isClosing) return void response.destroy();
    const held: Held = { bytes: 0, chunks: [] };
    const work = this.route(request, response, held)
      .catch(async (error: unknown) => {
        if (!(error instanceof Turned || error instanceof Unpriced)) throw error;
        const [status, { message }] = [error instanceof Turned ? error.status : this.dialect.finalStatus, error];
        if (error instanceof Unpriced || status === 413) {
          const hasTools = /"tools" ?: ?\[ ?\{/.test(Buffer.concat(held.chunks).toString('latin1'));
          await this.setting.onRefusal({ message, by: this.askerOf(request, hasTools) });
        }
        this.refuse(response, { status, message });
      })
      .catch((error: unknown) => {
        response.destroy();
        if (!this.setting.signal.aborted) this.setting.onFault(error);
      })
      .finally(() => {
        this.bytes -= held.bytes;
        this.lastHeardAt = Date.now();
        this.underWay.delete(work);
      });
    this.underWay.add(work);
  }

  private async route(request: IncomingMessage, response: ServerResponse, held: Held): Promise<void> {
    const { setting, dialect } = this;
    const { method, headers, url = '' } = request;
    const [path] = url.split('?');
    if (!this.hasToken(request)) throw new Turned(401, "That is not this turn's token.");
    if (path === '/mcp' && method !== 'POST') throw new Turned(405, 'Only POST is served here.');
    if (method !== 'POST' || !['/mcp', dialect.path, `${dialect.path}/count_tokens`].includes(path ?? '')) {
      throw new Turned(404, `The gateway serves only POST ${dialect.path}.`);
    }
    const most = path === '/mcp' ? CALL_BYTES : limits.agentRequestBytes;
    const [body, mask] = await Promise.all([this.bodyOf(request, held, most), setting.mask()]);
    if (path === '/mcp') {
      const answer = await serveMcp(body, setting.tools);
      if (response.destroyed && body.includes('tools/call')) setting.onUnheard();
      return answer ? json(response, 200, answer) : void response.writeHead(202).end();
    }
    // To ask the provider would send it a prompt that the log lacks.
    if (path !== dialect.path) return json(response, 200, { input_tokens: Math.ceil(body.length / BYTES_PER_TOKEN) });

    const read = readRequest(body, setting.history.all, { ...setting, mask });
    const hasTools = [read.traits, ...read.items].some(({ offersTools }) => offersTools);
    const given = new AbortController();
    const giveUp = (): void => given.abort();
    let orphaned: NodeJS.Timeout | undefined;
    const onClose = (): void => void (orphaned = setTimeout(giveUp, response.headersSent ? ORPHAN_MS : 0));
    const model = await setting.modelFor(read);
    response.once('close', onClose);
    setting.signal.addEventListener('abort', giveUp);
    if (response.destroyed || setting.signal.aborted) giveUp();
    try {
      const error = await setting.relay({
        ...{ request: read, model, signal: given.signal, ...headersToPass(headers, dialect, setting.noCharge) },
        by: this.askerOf(request, hasTools),
        hasBegun: () => response.headersSent,
        pass(text) {
          if (!response.headersSent)
            response.setHeader('content-type', read.isStreamed ? 'text/event-stream' : 'application/json');
          // What comes in one go leaves in one message.
          response.cork();
          setImmediate(() => response.uncork());
          response.write(text);
        },
      });
      if (error) this.refuse(response, error);
      else response.end();
    } finally {
      response.off('close', onClose);
      setting.signal.removeEventListener('abort', giveUp);
      clearTimeout(orphaned);
    }
  }

  private askerOf({ headers }: IncomingMessage, hasTools: boolean): Exchange['by'] {
    return this.dialect.isSubagent(headers) ? 'subagent' : hasTools ? 'agent' : 'aside';
  }

  private hasToken({ headers }: IncomingMessage): boolean {
    const token = Buffer.from(this.setting.token);
    return [headers['x-api-key'], headers.authorization?.replace(/^Bearer /i, '')]
      .map((given) => Buffer.from(String(given)))
      .some((given) => given.length === token.length && timingSafeEqual(given, token));
  }

  private bodyOf(request: IncomingMessage, held: Held, most: number): Promise<Buffer> {
    const { chunks } = held;
    this.unread.add(request);
    return new Promise<Buffer>((resolve, reject) => {
      const stop = (error: Error): void => {
        request.off('data', add).resume();
        reject(error);
      };
      const add = (chunk: Buffer): void => {
        chunks.push(chunk);
        [held.bytes, this.bytes] = [held.bytes + chunk.length, this.bytes + chunk.length];
        if (held.bytes > most) stop(new Turned(413, 'The request is too large: the prompt is too long.'));
        else if (this.bytes > BYTES_AT_ONCE) stop(new Turned(429, 'Too many large requests are under way.'));
      };
      request.on('data', add).on('end', () => resolve(Buffer.concat(chunks)));
      request.on('close', () => reject(new Turned(400, 'The request broke off.')));
    }).finally(() => this.unread.delete(request));
  }

  private refuse(response: ServerResponse, error: AgentError): void {
    const { dialect } = this;
    if (!response.headersSent) {
      const isFinal = [401, dialect.finalStatus].includes(error.status);
      return json(response, error.status, dialect.errorBody(error), isFinal ? { 'x-should-retry': 'false' } : {});
    }
    const event = dialect.errorEvent(error);
    response.end(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  }
}
