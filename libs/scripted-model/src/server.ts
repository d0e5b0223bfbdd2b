import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { messageOf } from '@zombie/contracts';
import { checkBreakpoints, PromptCache, type InputUsage } from './cache';
import { checkConversation } from './conversation';
import { encodeEvents, streamEvents, type StreamEvent } from './events';
import { History } from './history';
import { generate } from './output';
import { readPrompt } from './prompt';
import { errorBody, Rejection } from './rejection';
import { parseRequest } from './request';
import type { Answer, ErrorReply, Script, Turn } from './script';
import { describeTurn } from './turn';

const MAX_BODY_BYTES = 32_000_000;

export interface ScriptedModelOptions {
  script: Script;
  /** The context window: a million by default. */
  contextTokens?: number;
  /** The only key that it takes: a random one by default. */
  apiKey?: string;
}

export interface Exchange {
  turn: Turn;
  /** When the request was accepted, in milliseconds since the epoch. */
  at: number;
  /** What it reported, if it completed. */
  usage?: InputUsage & { output_tokens: number };
}

export interface ScriptedModel {
  url: string;
  apiKey: string;
  /** Every accepted request, in order. */
  exchanges: Exchange[];
  /** Why each refused request was refused, and each error that the script threw. */
  rejections: string[];
  close(): Promise<void>;
}

async function readBody(request: IncomingMessage, apiKey: string): Promise<string> {
  const { method, url, headers } = request;
  if (method !== 'POST' || url !== '/v1/messages') throw new Rejection(`Not found: ${method} ${url}`, 404);
  if (headers.authorization !== `Bearer ${apiKey}`) throw new Rejection('Invalid API key', 401);
  if (!headers['anthropic-version']) throw new Rejection('anthropic-version: header is required');
  if (Number(headers['content-length']) > MAX_BODY_BYTES) throw new Rejection('Request exceeds the maximum size', 413);
  return text(request);
}

function sendError(response: ServerResponse, reply: ErrorReply): void {
  response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
  response.end(JSON.stringify({ ...errorBody(reply), request_id: response.getHeader('request-id') }));
}

function sendStream(response: ServerResponse, events: StreamEvent[], failure: Answer['failMidStream']): void {
  response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8', 'cache-control': 'no-cache' });
  const sent = encodeEvents(failure ? events.slice(0, Math.ceil(events.length / 2)) : events);
  if (failure === 'hang') response.write(sent);
  else if (failure === 'disconnect') response.write(sent, () => response.destroy());
  else if (failure === 'error') response.end(sent + encodeEvents([errorBody({ status: 529, message: 'Overloaded' })]));
  else response.end(sent);
}

/** Serves a stand-in for the Messages API on a free loopback port. */
export async function startScriptedModel({
  script,
  contextTokens = 1_000_000,
  apiKey = `scripted-${randomUUID()}`,
}: ScriptedModelOptions): Promise<ScriptedModel> {
  const exchanges: Exchange[] = [];
  const rejections: string[] = [];
  const history = new History();
  const cache = new PromptCache();
  // Counted apart, so that a long benchmark may empty `exchanges`.
  let accepted = 0;

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = parseRequest(await readBody(request, apiKey));
    const prompt = readPrompt(body);
    checkConversation(body.messages);
    checkBreakpoints(prompt);
    history.check(body, prompt);
    if (prompt.tokens > contextTokens) {
      throw new Rejection(`prompt is too long: ${prompt.tokens} tokens > ${contextTokens} maximum`);
    }

    const turn = describeTurn(body, accepted++, prompt.tokens);
    const exchange: Exchange = { turn, at: Date.now() };
    exchanges.push(exchange);
    const reply = await script(turn);
    if (response.destroyed) return;
    if ('status' in reply) return sendError(response, reply);

    const output = generate(reply, { turn, promptHash: prompt.hash, contextTokens });
    const input = cache.use(body.model, prompt, Date.now());
    if (!reply.failMidStream) {
      history.record(prompt, { ...output, model: body.model });
      exchange.usage = { ...input, output_tokens: output.tokens };
    }
    sendStream(response, streamEvents(`msg_${turn.index}`, body.model, input, output), reply.failMidStream);
  }

  // Only the client closes idle connections, so none is closed under a request that is on its way.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    response.setHeader('request-id', `req_${randomUUID()}`);
    serve(request, response).catch((error: unknown) => {
      // A client that died while it was sending broke no rule.
      if (error === request.errored) return;
      const { status, message } =
        error instanceof Rejection ? error : new Rejection(`The script failed: ${messageOf(error)}`);
      rejections.push(message);
      sendError(response, { status, message });
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    apiKey,
    exchanges,
    rejections,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
