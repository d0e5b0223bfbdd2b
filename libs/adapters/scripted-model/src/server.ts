import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { messageOf } from '@zombie/contracts';
import type { Billed, WireProtocol } from './api';
import { chatApi } from './chat/api';
import { servers, type Quirks } from './chat/quirks';
import { messagesApi } from './messages-api';
import { generate } from './output';
import { Rejection, type ErrorReply } from './rejection';
import { responsesApi } from './responses/api';
import { closing, review, type Answer, type Script, type Turn } from './script';
import { describeTurn } from './turn';

const MAX_BODY_BYTES = 32_000_000;

export interface ScriptedModelOptions {
  script: Script;
  /** Answers the requests that offer `submit_review`, which are counted apart. By default it approves. */
  reviewer?: Script;
  /** The context window: a million by default. */
  contextTokens?: number;
  /** The only key that it takes: a random one by default. */
  apiKey?: string;
  /** How its Chat Completions differ from OpenAI's. `servers` has those of Ollama, vLLM and llama.cpp. */
  quirks?: Partial<Quirks>;
}

export interface Exchange {
  turn: Turn;
  /** When the request was accepted, in milliseconds since the epoch. */
  at: number;
  /** What it reported, if it completed. */
  usage?: Billed;
  /** The body in the form of its own API. */
  sent: object;
  headers: IncomingHttpHeaders;
}

export interface ScriptedModel {
  url: string;
  apiKey: string;
  /** Every accepted request of the agent's, in order. */
  exchanges: Exchange[];
  reviews: Exchange[];
  /** Why each refused request was refused, and each error that the script threw. */
  rejections: string[];
  close(): Promise<void>;
}

async function readBody(request: IncomingMessage): Promise<string> {
  if (Number(request.headers['content-length']) > MAX_BODY_BYTES)
    throw new Rejection('Request exceeds the maximum size', 413);
  return text(request);
}

function sendError(response: ServerResponse, api: WireProtocol, reply: ErrorReply): void {
  response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
  response.end(JSON.stringify(api.errorBody(reply, response.getHeader('request-id'))));
}

function sendWhole(response: ServerResponse, api: WireProtocol, body: object, failure?: Answer['failMidStream']): void {
  if (failure === 'error') sendError(response, api, { status: 529, message: 'Overloaded' });
  else if (failure === 'disconnect') response.destroy();
  else if (!failure) response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

function sendStream(
  response: ServerResponse,
  api: WireProtocol,
  events: string[],
  failure: Answer['failMidStream'],
): void {
  response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8', 'cache-control': 'no-cache' });
  const sent = (failure ? events.slice(0, Math.ceil(events.length / 2)) : events).join('');
  if (failure === 'hang') response.write(sent);
  else if (failure === 'disconnect') response.write(sent, () => response.destroy());
  else response.end(failure === 'error' ? sent + api.overloadEvent : sent);
}

/** Serves a stand-in for the Messages API, Chat Completions and the Responses API on a free loopback port. */
export async function startScriptedModel({
  script,
  reviewer = () => review('approve'),
  contextTokens = 1_000_000,
  apiKey = `scripted-${randomUUID()}`,
  quirks,
}: ScriptedModelOptions): Promise<ScriptedModel> {
  const rejections: string[] = [];
  const messages = messagesApi(apiKey, contextTokens);
  const chat = chatApi(apiKey, contextTokens, { ...servers.openai, ...quirks });
  const responses = responsesApi(apiKey, contextTokens);
  // Counted apart, so that a long benchmark may empty `exchanges`.
  const agent = { script, exchanges: [] as Exchange[], accepted: 0 };
  const reviewing = { script: reviewer, exchanges: [] as Exchange[], accepted: 0 };

  async function serve(api: WireProtocol, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url, headers } = request;
    const path = url?.replace(/\?beta=true$/, '');
    const count = path === `${api.path}/count_tokens` && api.count;
    if (method !== 'POST' || (path !== api.path && !count)) throw new Rejection(`Not found: ${method} ${url}`, 404);
    api.checkHeaders(headers);
    if (count) return sendWhole(response, api, count(await readBody(request), headers));
    const { body, sent, prompt, answer } = api.accept(await readBody(request), headers);

    const role = body.tools.some(({ name }) => name === 'submit_review') ? reviewing : agent;
    const turn = { ...describeTurn(body, role.accepted++, prompt.tokens), headers };
    const exchange: Exchange = { turn, at: Date.now(), sent, headers };
    role.exchanges.push(exchange);
    const scripted = await role.script(turn);
    if (response.destroyed) return;
    if ('status' in scripted) return sendError(response, api, scripted);
    const reply = closing(scripted, turn);

    const { events, whole, usage } = answer(
      turn,
      reply,
      generate(reply, { turn, promptHash: prompt.hash, contextTokens }),
    );
    if (!reply.failMidStream) exchange.usage = usage;
    if (whole) sendWhole(response, api, whole, reply.failMidStream);
    else sendStream(response, api, events, reply.failMidStream);
  }

  // Only the client closes idle connections, so none is closed under a request that is on its way.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    response.setHeader('request-id', `req_${randomUUID()}`);
    const api = [chat, responses].find(({ path }) => request.url?.endsWith(path.slice('/v1'.length))) ?? messages;
    serve(api, request, response).catch((error: unknown) => {
      // A client that died while it was sending broke no rule.
      if (error === request.errored) return;
      const { status, message, details } =
        error instanceof Rejection ? error : new Rejection(`The script failed: ${messageOf(error)}`);
      rejections.push(message);
      sendError(response, api, { ...details, status, message });
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    apiKey,
    exchanges: agent.exchanges,
    reviews: reviewing.exchanges,
    rejections,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
