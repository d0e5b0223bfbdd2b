import { Anthropic, APIError, type ClientOptions } from '@anthropic-ai/sdk';
import { messageOf, type ModelFailure, type ModelProvider, type ModelReply } from '@zombie/contracts';
import { createParser } from 'eventsource-parser';
import { z } from 'zod';
import { Exchange } from '../connection';
import { quote } from '../server-errors';
import { apiFailure } from './failure';
import { readReply } from './reply';
import { renderRequest } from './request';
import { StreamedMessage } from './stream';

const LINGER_MS = 1000;

export interface ClientSettings {
  apiKey: string;
  baseUrl: string;
  idleTimeoutMs: number;
}

type WithExchange = RequestInit & { exchange: Exchange };

/** Each option that is left out would be read from the environment. */
function createClient({ apiKey, baseUrl, idleTimeoutMs }: ClientSettings): Anthropic {
  const client = new Anthropic({
    apiKey,
    baseURL: baseUrl,
    webhookKey: null,
    logLevel: 'off',
    openTelemetry: false,
    // A retry of the SDK's own would be spend that no log records.
    maxRetries: 0,
    timeout: idleTimeoutMs,
    fetch: (url, init) => (init as WithExchange).exchange.fetch(url as string, init as WithExchange),
  });
  // No option turns off ANTHROPIC_CUSTOM_HEADERS, which lands here and could even replace the key.
  (client as unknown as { _options: ClientOptions })._options.defaultHeaders = undefined;
  return client;
}

function errorEvent(data: string, headers: Headers): APIError {
  const body = JSON.parse(data) as { error?: { type?: APIError['type'] } };
  return new APIError(undefined, body, undefined, headers, body.error?.type);
}

async function readStream(exchange: Exchange, { headers }: Response): Promise<ModelReply> {
  const message = new StreamedMessage();
  let linger: NodeJS.Timeout | undefined;
  const parser = createParser({
    onEvent({ event, data }) {
      if (message.complete || !event || event === 'ping' || !data) return;
      if (event === 'error') throw errorEvent(data, headers);
      message.add(JSON.parse(data));
      // Reading on to the end keeps the connection for the next request, but is not worth a long wait.
      if (message.complete) linger = setTimeout(() => exchange.close(new Error('the reply is whole')), LINGER_MS);
    },
  });
  try {
    await exchange.read((piece) => parser.feed(piece));
    // A last event may lack its blank line.
    if (!message.complete) parser.feed('\n\n');
  } catch (error) {
    if (!message.complete) throw error;
  } finally {
    clearTimeout(linger);
  }
  return readReply(message);
}

function failureOf(
  error: unknown,
  { unreachable }: Exchange,
  signal: AbortSignal,
  { apiKey, baseUrl }: ClientSettings,
): ModelFailure {
  // Only an error that came in a response has headers.
  if (error instanceof APIError && error.headers) return apiFailure(error as APIError, apiKey, Date.now());

  const { host } = new URL(baseUrl);
  if (unreachable && !signal.aborted) {
    const message = `Could not connect to ${host} (${unreachable}). Check the network, and ANTHROPIC_BASE_URL if it is set.`;
    return { cause: 'transient', message, maybe_billed: false };
  }
  // A parser's message quotes a slice of its input, which could be a part of the key.
  const unreadable = error instanceof SyntaxError || error instanceof z.ZodError;
  const detail = unreadable ? 'the stream held an event that is not valid' : quote(messageOf(error), apiKey);
  const message = signal.aborted ? 'The request was cancelled.' : `No whole reply came from ${host}: ${detail}`;
  return { cause: 'transient', message, maybe_billed: true };
}

export function connect(settings: ClientSettings): ModelProvider {
  const client = createClient(settings);
  return {
    async send(request, signal) {
      using exchange = new Exchange(signal, settings.idleTimeoutMs);
      try {
        const fetchOptions: object = { exchange } satisfies WithExchange;
        const response = await client.messages.create(renderRequest(request), { fetchOptions }).asResponse();
        return { reply: await readStream(exchange, response) };
      } catch (error) {
        return { failure: failureOf(error, exchange, signal, settings) };
      }
    },
  };
}
