import type { Credential } from '@zombie/vault';
import { z } from 'zod';
import { callsWith, unless, type Call } from './api';
import { Message, Person, Self } from './shapes';
import { tokensOf, type Tokens } from './tokens';

const PAGE = 200;
/** Spares a call for each message of a burst. Someone who is made a guest counts as one this much later. */
const PERSON_KEPT_MS = 10_000;

const More = z.object({ response_metadata: z.object({ next_cursor: z.string().optional() }) });
const Messages = More.extend({ messages: z.array(Message) });
const Channels = More.extend({ channels: z.array(z.object({ id: z.string() })) });

/** A Slack app's bot user, and what it can read. */
export class Bot {
  private static readonly known = new WeakMap<readonly Credential[], Map<string, Bot>>();
  readonly call: Call;
  private readonly people = new Map<string, { person: Person | undefined; at: number }>();
  private identity: Self | undefined;

  constructor(
    readonly tokens: Tokens,
    stop?: AbortSignal,
  ) {
    this.call = callsWith(tokens.apiUrl, tokens.bot, stop);
  }

  /** The same one until the vault changes. Throws a `PlaceError` if the credential is unfit. */
  static of(name: string, credentials: readonly Credential[]): Bot {
    const bots = Bot.known.get(credentials) ?? new Map<string, Bot>();
    const bot = bots.get(name) ?? new Bot(tokensOf(name, credentials));
    Bot.known.set(credentials, bots.set(name, bot));
    return bot;
  }

  async self(): Promise<Self> {
    return (this.identity ??= await this.call('auth.test', {}, Self));
  }

  async person(user: string): Promise<Person | undefined> {
    const known = this.people.get(user);
    if (known && performance.now() - known.at < PERSON_KEPT_MS) return known.person;
    const asked = this.call('users.info', { user }, z.object({ user: Person }));
    const person = (await asked.catch(unless('user_not_found', 'user_not_visible')))?.user;
    this.people.set(user, { person, at: performance.now() });
    return person;
  }

  /** By their ids. A name is only for show, so one that Slack does not give now is left out. */
  async names(users: readonly string[]): Promise<ReadonlyMap<string, string>> {
    const unknown = users.filter((user) => !this.people.has(user));
    await Promise.allSettled(unknown.map((user) => this.person(user)));
    return new Map(
      users.flatMap((user) => {
        const name = this.people.get(user)?.person?.name;
        return name ? [[user, name]] : [];
      }),
    );
  }

  /** A thread's messages after `oldest`. Slack may give its first one too. */
  async *replies(channel: string, ts: string, span: { oldest?: string }): AsyncGenerator<Message> {
    for await (const page of this.pages('conversations.replies', { channel, ts, ...span }, Messages))
      yield* page.messages;
  }

  /** A channel's messages, newest first, without the replies in their threads. */
  async *history(channel: string): AsyncGenerator<Message> {
    for await (const page of this.pages('conversations.history', { channel }, Messages)) yield* page.messages;
  }

  /** The ids of the channels of one type that it is in. */
  async *channels(types: 'public_channel' | 'private_channel' | 'im'): AsyncGenerator<string> {
    for await (const page of this.pages('users.conversations', { types, exclude_archived: true }, Channels))
      yield* page.channels.map(({ id }) => id);
  }

  private async *pages<Page extends z.infer<typeof More>>(
    method: string,
    args: Record<string, unknown>,
    shape: z.ZodType<Page>,
  ): AsyncGenerator<Page> {
    let cursor: string | undefined;
    do {
      const page = await this.call(method, { ...args, limit: PAGE, cursor }, shape);
      yield page;
      cursor = page.response_metadata.next_cursor;
    } while (cursor);
  }
}
