import {
  messageOf,
  type ModelFailure,
  type ModelOutcome,
  type ModelProvider,
  type ModelRequest,
} from '@zombie/contracts';
import { createParser } from 'eventsource-parser';
import { APIError, OpenAI } from 'openai';
import { z } from 'zod';
import { Exchange } from '../connection';
import { apiFailure, quoted } from './failure';
import { readReply } from './reply';
import { renderRequest } from './request';
import { StreamedCompletion } from './stream';

/** No reply that keeps to its limit averages tokens as long as this. */
const CHARACTERS_PER_TOKEN = 64;

export interface ClientSettings {
  apiKey: string | undefined;
  baseUrl: string;
  idleTimeoutMs: number;
}

type WithExchange = RequestInit & { exchange: Exchange };

/** The server is not one that this provider can work with. */
class Unfit extends Error {
  constructor(
    message: string,
    readonly maybeBilled: boolean,
  ) {
    super(message);
  }
}

/** An error is an object or a text under `error`, or else the whole body. */
function errorIn(body: object): object {
  const { error = body } = body as { error?: unknown };
  return typeof error === 'object' && error !== null ? error : { ...body, message: String(error) };
}

class Client extends OpenAI {
  /** Each option that is left out would be read from the environment. */
  constructor({ apiKey, baseUrl, idleTimeoutMs }: ClientSettings) {
    super({
      apiKey: apiKey ?? 'none',
      baseURL: baseUrl,
      ...{ adminAPIKey: null, organization: null, project: null, webhookSecret: null },
      logLevel: 'off',
      // A retry of the SDK's own would be spend that no log records.
      maxRetries: 0,
      timeout: idleTimeoutMs,
      fetch: (url, init) => (init as WithExchange).exchange.fetch(url as string, init as WithExchange),
    });
    // No option turns off OPENAI_CUSTOM_HEADERS, which lands here. llama.cpp drops a connection after a stream,
    // unannounced, and a request that is lost on it would be charged its worst case.
    this._options.defaultHeaders = { connection: 'close', ...(!apiKey && { authorization: null }) };
  }

  /** The SDK's own loses the words of an error that is not in OpenAI's shape. */
  protected override makeStatusError(
    status: number,
    body: unknown,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    return new APIError(status, typeof body === 'object' && body ? errorIn(body) : undefined, text, headers);
  }
}

async function readStream(exchange: Exchange, { headers }: Response, request: ModelRequest): Promise<ModelOutcome> {
  const type = headers.get('content-type') ?? '';
  if (/^(text\/html|application\/json)/.test(type)) {
    const fix = 'Check OPENAI_BASE_URL: it usually ends in /v1, and the server must stream.';
    throw new Unfit(`answered with ${type}, which is no stream. ${fix}`, !type.includes('html'));
  }
  const streamed = new StreamedCompletion();
  const take = (data: string): void => {
    if (streamed.done || !data) return;
    if (data.trim() === '[DONE]') {
      streamed.done = true;
      return exchange.close(new Error('the reply is whole'));
    }
    const chunk = JSON.parse(data) as { error?: unknown; object?: unknown };
    if (chunk.error || chunk.object === 'error') throw new APIError(undefined, errorIn(chunk), undefined, headers);
    streamed.add(chunk);
    if (streamed.characters <= request.max_tokens * CHARACTERS_PER_TOKEN) return;
    const fix = "Set the other max_tokens_field on the model's line in models.yaml.";
    throw new Unfit(`wrote far past its limit of ${request.max_tokens} tokens. ${fix}`, true);
  };
  const parser = createParser({
    onEvent: ({ data }) => take(data),
    // Older llama.cpp sends an error as a field of that name.
    onError: ({ field, value }) => field === 'error' && take(`{"error":${value}}`),
  });
  try {
    await exchange.read((piece) => parser.feed(piece));
    // A last event may lack its blank line.
    parser.feed('\n\n');
  } catch (error) {
    // After the finish reason, a broken connection loses only the usage.
    if (!streamed.done && (!streamed.finishReason || error instanceof APIError || error instanceof Unfit)) throw error;
  }
  return readReply(streamed, request);
}

function failureOf(error: unknown, exchange: Exchange, signal: AbortSignal, settings: ClientSettings): ModelFailure {
  const { host } = new URL(settings.baseUrl);
  const say = (text: string): string => quoted(text, settings.apiKey);
  // Only an error that came in a response has headers.
  if (error instanceof APIError && error.headers)
    return apiFailure(error as APIError, host, settings.apiKey, Date.now());
  if (error instanceof Unfit) {
    const message = `The model server at ${host} ${say(error.message)}`;
    return { cause: 'permanent', message, maybe_billed: error.maybeBilled };
  }
  const failure = (message: string, maybe_billed = true): ModelFailure => ({
    cause: 'transient',
    message,
    maybe_billed,
  });
  if (signal.aborted) return failure('The request was cancelled.');
  if (exchange.unreachable) {
    const fix = 'Check OPENAI_BASE_URL, and that the server is running.';
    return failure(`Could not connect to ${host} (${exchange.unreachable}). ${fix}`, false);
  }
  // A parser's message quotes a slice of its input, which could be a part of the key.
  const isUnreadable = error instanceof SyntaxError || error instanceof z.ZodError;
  const detail = isUnreadable
    ? 'the stream held a chunk that is not valid'
    : say(messageOf((error as Error).cause ?? error));
  return failure(`No whole reply came from ${host}: ${detail}`);
}

export function connect(settings: ClientSettings): ModelProvider {
  const client = new Client(settings);
  return {
    async send(request, signal) {
      using exchange = new Exchange(signal, settings.idleTimeoutMs);
      try {
        const fetchOptions: object = { exchange } satisfies WithExchange;
        const response = await client.chat.completions.create(renderRequest(request), { fetchOptions }).asResponse();
        return await readStream(exchange, response, request);
      } catch (error) {
        return { failure: failureOf(error, exchange, signal, settings) };
      }
    },
  };
}
