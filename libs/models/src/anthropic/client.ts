import { Anthropic, APIError, type ClientOptions } from '@anthropic-ai/sdk';
import { messageOf, type ModelFailure, type ModelProvider, type ModelReply } from '@zombie/contracts';
import { z } from 'zod';
import { directFetch, Unreachable } from './connection';
import { apiFailure, quote } from './failure';
import { readReply } from './reply';
import { renderRequest } from './request';
import { StreamedMessage } from './stream';

const LINGER_MS = 1000;

export interface ClientSettings {
  apiKey: string;
  baseUrl: string;
  idleTimeoutMs: number;
}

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
    streamIdleTimeout: idleTimeoutMs,
    fetch: directFetch,
  });
  // No option turns off ANTHROPIC_CUSTOM_HEADERS, which lands here and could even replace the key.
  (client as unknown as { _options: ClientOptions })._options.defaultHeaders = undefined;
  return client;
}

async function readStream(stream: AsyncIterable<unknown> & { controller: AbortController }): Promise<ModelReply> {
  const message = new StreamedMessage();
  let linger: NodeJS.Timeout | undefined;
  try {
    for await (const event of stream) {
      if (!message.complete) message.add(event);
      // Reading on to the end keeps the connection for the next request, but is not worth a long wait.
      if (message.complete) linger ??= setTimeout(() => stream.controller.abort(), LINGER_MS);
    }
  } catch (error) {
    if (!message.complete) throw error;
  } finally {
    clearTimeout(linger);
  }
  return readReply(message);
}

function failureOf(error: unknown, signal: AbortSignal, { apiKey, baseUrl }: ClientSettings): ModelFailure {
  // Only an error that came in a response has headers.
  if (error instanceof APIError && error.headers) return apiFailure(error as APIError, apiKey, Date.now());

  const { host } = new URL(baseUrl);
  if (error instanceof Error && error.cause instanceof Unreachable) {
    const message = `Could not connect to ${host} (${error.cause.reason}). Check the network, and ANTHROPIC_BASE_URL if it is set.`;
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
      if (signal.aborted) {
        return { failure: { cause: 'transient', message: 'The request was cancelled unsent.', maybe_billed: false } };
      }
      try {
        return { reply: await readStream(await client.messages.create(renderRequest(request), { signal })) };
      } catch (error) {
        return { failure: failureOf(error, signal, settings) };
      }
    },
  };
}
