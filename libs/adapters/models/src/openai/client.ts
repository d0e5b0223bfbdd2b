import type { ModelFailure, ModelProvider, Relay } from '@zombie/contracts';
import { createParser } from 'eventsource-parser';
import { APIError, OpenAI } from 'openai';
import { eventText, HttpExchange, WebPage } from '../connection';
import { billOf, unanswered } from '../failures';
import { objectIn } from '../json-object';
import { apiFailure, quoted } from './failure';
import { renderRequest } from './request';
import { renderResponsesRequest } from './responses/request';
import { StreamedResponse } from './responses/stream';
import { StreamedCompletion } from './stream';

/** No reply that keeps to its limit averages tokens as long as this. */
const CHARACTERS_PER_TOKEN = 64;
const LINGER_MS = 1000;

export interface ClientSettings {
  apiKey: string | undefined;
  baseUrl: string;
  idleTimeoutMs: number;
}

type Streamed = StreamedCompletion | StreamedResponse;
type WithExchange = RequestInit & { exchange: HttpExchange };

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

/** Each option that is left out would be read from the environment. */
const createClient = ({ apiKey, baseUrl, idleTimeoutMs }: ClientSettings): OpenAI =>
  new OpenAI({
    apiKey: apiKey ?? 'none',
    baseURL: baseUrl,
    ...{ adminAPIKey: null, organization: null, project: null, webhookSecret: null },
    logLevel: 'off',
    // A retry of the SDK's own would be spend that no log records.
    maxRetries: 0,
    timeout: idleTimeoutMs,
    fetch: (url, init) => (init as WithExchange).exchange.fetch(url as string, init as WithExchange),
  });

function statusError({ status, headers, text }: NonNullable<HttpExchange['refusal']>): APIError {
  // Gemini wraps its error in a list.
  const body = objectIn(text.trim().replace(/^\[(.*)\]$/s, '$1'));
  return new APIError(status, body && errorIn(body), body ? undefined : text, headers);
}

function throwIfError(body: { error?: unknown; object?: unknown }, headers: Headers): void {
  if (body.error || body.object === 'error') throw new APIError(undefined, errorIn(body), undefined, headers);
}

async function readStream(
  exchange: HttpExchange,
  { headers }: Response,
  maxTokens: number,
  streamed: Streamed,
  pass?: (text: string) => void,
): Promise<void> {
  const type = headers.get('content-type') ?? '';
  if (type.startsWith('text/html')) throw new WebPage();
  const finish = (): void => exchange.close(new Error('the reply is whole'));
  let linger: NodeJS.Timeout | undefined;
  const take = (data: string, event?: string): void => {
    if (streamed.done || !data) return;
    if (data.trim() === '[DONE]') {
      streamed.done = true;
      return finish();
    }
    const chunk = JSON.parse(data) as object;
    throwIfError(chunk, headers);
    const error = streamed.add(chunk);
    if (error) throwIfError({ error }, headers);
    pass?.(eventText({ event, data }));
    // An outside agent's connection is kept for its next request, if it ends soon.
    if (streamed.done) return pass ? void (linger = setTimeout(finish, LINGER_MS)) : finish();
    if (streamed.characters <= maxTokens * CHARACTERS_PER_TOKEN) return;
    const fix = "Set the other max_tokens_field on the model's line in models.yaml.";
    throw new Unfit(`wrote far past its limit of ${maxTokens} tokens. ${fix}`, true);
  };
  if (type.startsWith('application/json')) {
    const body = await exchange.readWhole();
    // Some gateways give an error with status 200.
    throwIfError(objectIn(body) ?? {}, headers);
    const fix = 'Check OPENAI_BASE_URL: it usually ends in /v1, and the server must stream.';
    throw new Unfit(`answered with ${type}, which is no stream. ${fix}`, true);
  }
  const parser = createParser({
    onEvent: ({ data, event }) => take(data, event),
    // Older llama.cpp sends an error as a field of that name.
    onError: ({ field, value }) => field === 'error' && take(`{"error":${value}}`),
  });
  try {
    await exchange.read((piece) => parser.feed(piece));
    // A last event may lack its blank line.
    parser.feed('\n\n');
  } catch (error) {
    if (!streamed.done && (!streamed.isWhole || error instanceof APIError || error instanceof Unfit)) throw error;
  } finally {
    clearTimeout(linger);
  }
}

function failureOf(
  thrown: unknown,
  exchange: HttpExchange,
  streamed: Streamed,
  { baseUrl, apiKey }: ClientSettings,
): ModelFailure {
  const { host } = new URL(baseUrl);
  const quote = (text: string): string => quoted(text, apiKey);
  const error = exchange.refusal ? statusError(exchange.refusal) : thrown;
  // Only an error that came in a response has headers.
  if (error instanceof APIError && error.headers)
    return { ...apiFailure(error as APIError, host, apiKey, Date.now()), ...billOf(streamed.progress) };
  if (error instanceof Unfit) {
    const message = `The model server at ${host} ${quote(error.message)}`;
    return { cause: 'permanent', message, maybe_billed: error.maybeBilled };
  }
  return unanswered(error, exchange, {
    host,
    quote,
    fix: 'Check OPENAI_BASE_URL, which usually ends in /v1, and that the server is running.',
  });
}

const keyHeader = ({ apiKey }: ClientSettings): Record<string, string> =>
  apiKey ? { authorization: `Bearer ${apiKey}` } : {};

const relayTo =
  (settings: ClientSettings): Relay =>
  async ({ body, headers, isStreamed, maxTokens }, pass, signal) => {
    using exchange = new HttpExchange(signal, settings.idleTimeoutMs, { ...headers, ...keyHeader(settings) });
    const streamed = new StreamedResponse();
    try {
      const response = await exchange.post(`${settings.baseUrl.replace(/\/+$/, '')}/responses`, body);
      if (exchange.refusal) throw statusError(exchange.refusal);
      if (isStreamed) await readStream(exchange, response, maxTokens, streamed, pass);
      else {
        const whole = await exchange.readWhole();
        const parsed = JSON.parse(whole) as { error?: unknown };
        throwIfError(parsed, response.headers);
        streamed.add({ type: 'response.completed', response: parsed });
        pass(whole);
      }
      return streamed.relayedOutcome();
    } catch (error) {
      return { failure: failureOf(error, exchange, streamed, settings) };
    }
  };

export function connect(settings: ClientSettings): ModelProvider {
  const client = createClient(settings);
  const { idleTimeoutMs } = settings;
  // llama.cpp drops a connection after a stream, unannounced.
  const headers = { connection: 'close', ...keyHeader(settings) };
  return {
    relay: relayTo(settings),
    async send(request, signal) {
      using exchange = new HttpExchange(signal, idleTimeoutMs, headers);
      const isResponses = request.api === 'responses';
      const streamed = isResponses ? new StreamedResponse() : new StreamedCompletion();
      try {
        const fetchOptions: object = { exchange } satisfies WithExchange;
        const response = await (
          isResponses
            ? client.responses.create(renderResponsesRequest(request), { fetchOptions })
            : client.chat.completions.create(renderRequest(request), { fetchOptions })
        ).asResponse();
        await readStream(exchange, response, request.max_tokens, streamed);
        return streamed.outcome(request);
      } catch (error) {
        return { failure: failureOf(error, exchange, streamed, settings) };
      }
    },
  };
}
