import { APIError, type Anthropic, type ClientOptions } from '@anthropic-ai/sdk';
import { messageOf, type ModelOutcome, type ModelProvider, type ModelReply, type Relay } from '@zombie/contracts';
import { createParser } from 'eventsource-parser';
import { eventText, HttpExchange, WebPage } from '../connection';
import { billOf, unanswered } from '../failures';
import { objectIn } from '../json-object';
import { unusable } from '../lazy-provider';
import { quote } from '../server-errors';
import { apiFailure, type Advice } from './failure';
import { keysAmong } from './headers';
import { progressOf, readReply } from './reply';
import type { renderRequest } from './request';
import { StreamedMessage } from './stream';

const LINGER_MS = 1000;
const API_VERSION = '2023-06-01';

/** One way to the Messages API: Anthropic's own, or a cloud's. */
export interface Platform extends Advice {
  host: string;
  idleTimeoutMs: number;
  /** All that is sent beside the SDK's usual headers. With none, the SDK authenticates the request. */
  headers?: Record<string, string>;
  /** What a server's words must not repeat, beside the keys in a request's headers. */
  keys: string[];
  /** The body as the platform's SDK takes it. */
  render: typeof renderRequest;
  createClient(options: ReturnType<typeof sdkOptions>): { messages: Pick<Anthropic['messages'], 'create'> };
}

type WithExchange = RequestInit & { exchange: HttpExchange };

/** Each option that is left out would be read from the environment. */
const sdkOptions = (timeout: number): Omit<ClientOptions, 'apiKey' | 'authToken'> => ({
  webhookKey: null,
  logLevel: 'off',
  openTelemetry: false,
  // A retry of the SDK's own would be spend that no log records.
  maxRetries: 0,
  timeout,
  fetch: (url, init) => (init as WithExchange).exchange.fetch(url as string, init as WithExchange),
});

function errorEvent(data: string, headers: Headers): APIError {
  const body: { error?: { type?: APIError['type'] } } | undefined = objectIn(data);
  return new APIError(undefined, body, data, headers, body?.error?.type);
}

/** A gateway may give an error as an event with no name, or as the whole body of a 200. */
const isError = (json: string): boolean => Boolean((objectIn(json) as { error?: unknown } | undefined)?.error);

async function readStream(
  exchange: HttpExchange,
  { headers, body: decoded }: Response,
  message: StreamedMessage,
  pass?: (text: string) => void,
): Promise<ModelReply> {
  let linger: NodeJS.Timeout | undefined;
  // All that has come, while none of it is an event.
  let body: string | undefined = '';
  const parser = createParser({
    onEvent({ event, data }) {
      body = undefined;
      if (message.complete || !data) return;
      if (event ? event === 'error' : isError(data)) throw errorEvent(data, headers);
      if (!event) return;
      if (event !== 'ping') message.add(JSON.parse(data));
      pass?.(eventText({ event, data }));
      // Reading on to the end keeps the connection for the next request, but is not worth a long wait.
      if (message.complete) linger = setTimeout(() => exchange.close(new Error('the reply is whole')), LINGER_MS);
    },
  });
  try {
    const take = (piece: string): void => {
      if (body !== undefined) body += piece;
      parser.feed(piece);
    };
    await (decoded ? exchange.readDecoded(decoded, take) : exchange.read(take));
    // A last event may lack its blank line.
    if (!message.complete) parser.feed('\n\n');
  } catch (error) {
    if (!message.complete) throw error;
  } finally {
    clearTimeout(linger);
  }
  if (body && isError(body)) throw errorEvent(body, headers);
  if (body && headers.get('content-type')?.startsWith('text/html')) throw new WebPage();
  return readReply(message);
}

const quoterFor =
  ({ keys }: Platform, { sent = {} }: HttpExchange) =>
  (text: string): string =>
    quote(text, ...keys, ...keysAmong(Object.entries(sent)));

function failed(error: unknown, platform: Platform, exchange: HttpExchange, message: StreamedMessage): ModelOutcome {
  const quoted = quoterFor(platform, exchange);
  // Only an error that came in a response has headers.
  if (!(error instanceof APIError && error.headers)) {
    const server = { host: platform.host, fix: platform.fixes.unreachable, quote: quoted };
    return { failure: unanswered(error, exchange, server) };
  }
  return {
    failure: { ...apiFailure(error as APIError, platform, quoted, Date.now()), ...billOf(progressOf(message)) },
  };
}

export const relayTo =
  (url: string, platform: Platform): Relay =>
  async ({ body, headers, isStreamed, asksForAnHour }, pass, signal) => {
    const all = { 'anthropic-version': API_VERSION, ...headers, ...platform.headers };
    using exchange = new HttpExchange(signal, platform.idleTimeoutMs, all);
    const message = new StreamedMessage(asksForAnHour);
    try {
      const response = await exchange.post(url, body);
      const { refusal } = exchange;
      if (refusal) throw APIError.generate(refusal.status, objectIn(refusal.text), refusal.text, refusal.headers);
      if (isStreamed) return { reply: await readStream(exchange, response, message, pass) };
      const whole = await exchange.readWhole();
      if (isError(whole)) throw errorEvent(whole, response.headers);
      message.addWhole(JSON.parse(whole));
      const reply = readReply(message);
      pass(whole);
      return { reply };
    } catch (error) {
      return failed(error, platform, exchange, message);
    }
  };

export function connect(platform: Platform): ModelProvider {
  const { idleTimeoutMs, headers } = platform;
  let client: ReturnType<Platform['createClient']> | undefined;
  return {
    async send(request, signal) {
      using exchange = new HttpExchange(signal, idleTimeoutMs, headers);
      const message = new StreamedMessage(request.cache_ttl === '1h');
      try {
        client ??= platform.createClient(sdkOptions(idleTimeoutMs));
        const fetchOptions: object = { exchange } satisfies WithExchange;
        const response = await client.messages.create(platform.render(request), { fetchOptions }).asResponse();
        return { reply: await readStream(exchange, response, message) };
      } catch (error) {
        if (!exchange.sent && !signal.aborted) {
          // A client remembers that it found no credentials.
          client = undefined;
          const why = quoterFor(platform, exchange)(messageOf((error as Error).cause ?? error)).replace(/\.$/, '');
          return unusable(`No request could be made to ${platform.api}: ${why}. ${platform.fixes[401]}`);
        }
        return failed(error, platform, exchange, message);
      }
    },
  };
}
