import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as bodyOf } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { WebSocketServer, type WebSocket } from 'ws';
import { refusalOfMessage, shownIn, type Block } from './slack-blocks';

export const TEAM = 'T0ACME';
export const BOT = { user: 'U0ZOMBIE', bot_id: 'B0ZOMBIE' };
export const PEOPLE = {
  U0ANA: { name: 'ana', team_id: TEAM },
  U0BEN: { name: 'ben', team_id: TEAM },
  U0GUEST: { name: 'gus', team_id: TEAM, is_restricted: true },
  U0OUTSIDER: { name: 'olga', team_id: 'T0OTHER' },
  U0ROBOT: { name: 'robot', team_id: TEAM, is_bot: true },
  U0ZOMBIE: { name: 'zombie', team_id: TEAM, is_bot: true },
};
const CHANNELS = { C0DEV: true, C0OPS: true, G0PRIVATE: true, D0ANA: true, C0ELSEWHERE: false };
const KINDS = {
  C: { scope: 'channels', type: 'public_channel', event: 'channel' },
  G: { scope: 'groups', type: 'private_channel', event: 'group' },
  D: { scope: 'im', type: 'im', event: 'im' },
};
export const SCOPES = [
  ...['app_mentions:read', 'chat:write', 'reactions:write', 'users:read'],
  ...Object.values(KINDS).flatMap(({ scope }) => [`${scope}:history`, `${scope}:read`]),
];
const RETRIES = 3;

export interface SlackMessage {
  channel: string;
  ts: string;
  thread_ts?: string;
  user: string;
  bot_id?: string;
  text: string;
  blocks?: Block[];
  reactions?: string[];
  [more: string]: unknown;
}
type Args = Record<string, string>;
type Fault = (response: ServerResponse, answer: () => object) => void;

class Refusal extends Error {
  constructor(readonly answer: { error: string; needed?: string }) {
    super(answer.error);
  }
}
function refuse(error: string, needed?: string): never {
  throw new Refusal({ error, needed });
}
const kindOf = (channel: string) => KINDS[channel[0] as keyof typeof KINDS];

/** One workspace with one app: Slack's Web API and Socket Mode, on loopback. */
export class Slack {
  url = '';
  tokens = { app_token: 'xapp-1-A0ZOMBIE-standin-first', bot_token: 'xoxb-1-standin-first' };
  scopes = [...SCOPES];
  /** Slack's is a minute or more. */
  retryMs = 500;
  pageSize = 1000;
  /** While set, events are never sent, as when Slack has given up on them. */
  losesEvents = false;
  readonly messages: SlackMessage[] = [];
  readonly ephemerals: Args[] = [];
  readonly calls: { method: string; args: Args }[] = [];
  readonly sockets: WebSocket[] = [];
  readonly unacknowledged = new Set<string>();
  private readonly faults = new Map<string, Fault>();
  private readonly tickets = new Set<string>();
  private serial = 0;
  private micros = 0;

  static async start() {
    const slack = new Slack();
    const server = createServer((request, response) => void slack.serve(request, response));
    const sockets = new WebSocketServer({
      server,
      verifyClient: ({ req }: { req: IncomingMessage }) => slack.tickets.delete(req.url!),
    });
    sockets.on('connection', (socket) => slack.greet(socket));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    slack.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    onTestFinished(() => {
      slack.unacknowledged.clear();
      for (const socket of sockets.clients) socket.terminate();
      server.close().closeAllConnections();
    });
    return slack;
  }

  credential(name = 'slack') {
    return { name, host: this.url, fields: { ...this.tokens }, added_at: new Date().toISOString() };
  }

  /** The next call of the method meets this. */
  failOnce(method: string, fault: Fault) {
    this.faults.set(method, fault);
  }

  /** Someone writes. `more` may give a `thread_ts`, a `channel`, attachments and so on. */
  say(user: string, text: string, more: Partial<SlackMessage> = {}) {
    const message = { channel: 'C0DEV', ts: this.stamp(), user, text, ...more };
    if (user === 'U0ROBOT') message.bot_id = 'B0ROBOT';
    this.messages.push(message);
    this.announce(message);
    return message;
  }

  edit(message: SlackMessage, text: string) {
    Object.assign(message, { text, edited: { user: message.user, ts: this.stamp() } });
    if (this.mentionsBot(message)) this.emit({ ...message, type: 'app_mention' });
    this.emit({ type: 'message', subtype: 'message_changed', channel: message.channel, ts: this.stamp(), message });
  }

  /** Sends a message's events. */
  announce(message: SlackMessage) {
    if (this.mentionsBot(message)) this.emit({ ...message, type: 'app_mention' });
    const { scope, event } = kindOf(message.channel);
    if (this.scopes.includes(`${scope}:history`)) this.emit({ ...message, type: 'message', channel_type: event });
  }

  /** Slack sends a press only once. */
  press(user: keyof typeof PEOPLE, { channel, ...message }: SlackMessage, label: string) {
    const button = message.blocks!.flatMap((block) => block.elements ?? []).find((each) => each.text?.text === label)!;
    const payload = {
      type: 'block_actions',
      user: { id: user, username: PEOPLE[user].name, team_id: PEOPLE[user].team_id },
      channel: { id: channel },
      message,
      actions: [{ ...button, action_ts: this.stamp() }],
    };
    this.deliver({ type: 'interactive', payload: structuredClone(payload) }, RETRIES);
  }

  /** As Slack does every few hours. */
  refresh() {
    for (const socket of this.sockets) socket.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
  }

  /** The bot's messages in a thread, each with what a reader sees. */
  postsIn({ channel, ts }: { channel: string; ts: string }) {
    return this.messages
      .filter((each) => each.channel === channel && each.thread_ts === ts && each.user === BOT.user)
      .map((each) => ({ ...each, shown: shownIn(each.blocks) }));
  }

  private mentionsBot({ channel, text }: SlackMessage) {
    return channel[0] !== 'D' && text.includes(`<@${BOT.user}>`) && this.scopes.includes('app_mentions:read');
  }

  private stamp() {
    this.micros = Math.max(this.micros + 1, Date.now() * 1000);
    return String(this.micros).replace(/\d{6}$/, '.$&');
  }

  private emit(event: object) {
    const payload = { type: 'event_callback', team_id: TEAM, event_id: `Ev${++this.serial}`, event };
    if (!this.losesEvents) this.deliver({ type: 'events_api', payload: structuredClone(payload) }, 0);
  }

  /** To one of the connections, in turn, and again until it is acknowledged. */
  private deliver(envelope: object, retry_attempt: number) {
    const envelope_id = `envelope-${++this.serial}`;
    this.unacknowledged.add(envelope_id);
    const socket = this.sockets.shift();
    if (socket) this.sockets.push(socket);
    socket?.send(JSON.stringify({ ...envelope, envelope_id, retry_attempt, accepts_response_payload: false }));
    if (retry_attempt === RETRIES) return;
    const again = () => this.unacknowledged.delete(envelope_id) && this.deliver(envelope, retry_attempt + 1);
    setTimeout(again, this.retryMs).unref();
  }

  private greet(socket: WebSocket) {
    this.sockets.push(socket);
    socket.on('message', (data: Buffer) => this.unacknowledged.delete(JSON.parse(data.toString()).envelope_id));
    socket.on('close', () => this.sockets.splice(this.sockets.indexOf(socket), 1));
    socket.on('error', () => {});
    socket.send(JSON.stringify({ type: 'hello', num_connections: this.sockets.length }));
  }

  private async serve(request: IncomingMessage, response: ServerResponse) {
    const method = request.url!.replace('/api/', '');
    const args = Object.fromEntries(new URLSearchParams(await bodyOf(request).catch(() => '')));
    this.calls.push({ method, args });
    const answer = () => {
      try {
        return { ok: true, ...this.answer(method, args, request.headers.authorization?.replace('Bearer ', '')) };
      } catch (error) {
        if (error instanceof Refusal) return { ok: false, ...error.answer };
        throw error;
      }
    };
    const fault = this.faults.get(method);
    if (fault && this.faults.delete(method)) return fault(response, answer);
    response.writeHead(200, { 'content-type': 'application/json', 'x-oauth-scopes': this.scopes.join(',') });
    response.end(JSON.stringify(answer()));
  }

  private answer(method: string, args: Args, token: string | undefined): object {
    if (!Object.values(this.tokens).includes(token!)) refuse(token ? 'invalid_auth' : 'not_authed');
    if ((token === this.tokens.app_token) !== (method === 'apps.connections.open')) refuse('not_allowed_token_type');
    const { channel = '', ts, thread_ts, text = '' } = args;
    const inChannel = () => this.messages.filter((each) => each.channel === channel);
    const messageAt = (at?: string) => inChannel().find((each) => each.ts === at) ?? refuse('message_not_found');
    const content = () => {
      const blocks = args.blocks && JSON.parse(args.blocks);
      const error = refusalOfMessage(text, blocks);
      return error ? refuse(error) : { text, blocks };
    };
    switch (method) {
      case 'apps.connections.open': {
        const path = `/link/?ticket=${++this.serial}`;
        this.tickets.add(path);
        return { url: this.url.replace('http', 'ws') + path };
      }
      case 'auth.test':
        return { url: 'https://acme.slack.com/', team_id: TEAM, user: 'zombie', user_id: BOT.user, bot_id: BOT.bot_id };
      case 'users.info':
        this.need('users:read');
        return { user: { id: args.user, ...(PEOPLE[args.user as keyof typeof PEOPLE] ?? refuse('user_not_found')) } };
      case 'users.conversations': {
        const kinds = Object.values(KINDS).filter(({ type }) => args.types!.split(',').includes(type));
        for (const { scope } of kinds) this.need(`${scope}:read`);
        const joined = Object.entries(CHANNELS).filter(([id, isMember]) => isMember && kinds.includes(kindOf(id)));
        return this.page(
          'channels',
          args,
          joined.map(([id]) => ({ id })),
        );
      }
      case 'conversations.info': {
        const is_member = CHANNELS[channel as keyof typeof CHANNELS] ?? refuse('channel_not_found');
        this.need(`${kindOf(channel).scope}:read`);
        return { channel: { id: channel, ...(channel[0] === 'D' ? { is_im: true } : { is_member }) } };
      }
      case 'conversations.history': {
        this.enter(channel, `${kindOf(channel)?.scope}:history`);
        const latest = new Map(inChannel().map((each) => [each.thread_ts, each.ts]));
        const listed = inChannel()
          .filter((each) => !each.thread_ts)
          .map((each) => ({
            ...each,
            ...(latest.has(each.ts) && { thread_ts: each.ts, latest_reply: latest.get(each.ts) }),
          }));
        return this.page('messages', args, listed.reverse());
      }
      case 'conversations.replies': {
        this.enter(channel, `${kindOf(channel)?.scope}:history`);
        const first = inChannel().find((each) => each.ts === ts) ?? refuse('thread_not_found');
        const replies = inChannel().filter(
          (each) => each.thread_ts === ts && Number(each.ts) > Number(args.oldest ?? 0),
        );
        return this.page('messages', args, [first, ...replies]);
      }
      case 'chat.postMessage': {
        this.enter(channel, 'chat:write');
        return { channel, ts: this.say(BOT.user, text, { ...BOT, channel, thread_ts, ...content() }).ts };
      }
      case 'chat.update': {
        this.enter(channel, 'chat:write');
        if (messageAt(ts).user !== BOT.user) refuse('cant_update_message');
        this.edit(Object.assign(messageAt(ts), content()), text);
        return { channel, ts };
      }
      case 'chat.postEphemeral':
        this.enter(channel, 'chat:write');
        this.ephemerals.push({ ...args, text: content().text });
        return { message_ts: this.stamp() };
      case 'reactions.add': {
        this.enter(channel, 'reactions:write');
        const reactions = (messageAt(args.timestamp).reactions ??= []);
        if (reactions.includes(args.name!)) refuse('already_reacted');
        reactions.push(args.name!);
        return {};
      }
      default:
        return refuse('unknown_method');
    }
  }

  private need(scope: string) {
    if (!this.scopes.includes(scope)) refuse('missing_scope', scope);
  }

  private enter(channel: string, scope: string) {
    if (!(channel in CHANNELS)) refuse('channel_not_found');
    this.need(scope);
    if (!CHANNELS[channel as keyof typeof CHANNELS]) refuse('not_in_channel');
  }

  private page(key: string, { cursor, limit = '100' }: Args, all: object[]) {
    const start = Number(cursor ?? 0);
    const end = start + Math.min(Number(limit), this.pageSize);
    return { [key]: all.slice(start, end), response_metadata: { next_cursor: end < all.length ? String(end) : '' } };
  }
}
