import { Injectable } from '@nestjs/common';
import { BadInput, type PlaceOf } from '@zombie/contracts';
import { recordReceipt } from '@zombie/intake';
import { Bus } from '@zombie/messaging';
import { ThreadMessages } from '@zombie/orders';
import { msOf, tsAt, unless, type Bot, type Message, type Self } from '@zombie/slack';
import { threadAt, Threads } from '@zombie/threads';
import { LONGEST_CATCH_UP_MS, type Marks } from './marks';
import { isAddressed, isWrittenByOther, listenerFor, refusalOf, repoNamedIn, type Listener } from './rules';
import { peopleIn, wordsOf, writerOf } from './wording';

const MOST_READ = 1000;

/** A Slack app, as one credential reaches it. */
export interface App {
  bot: Bot;
  self: Self;
  listeners: readonly Listener[];
  marks: Marks;
  /** Nothing older begins a thread, unless Slack sends it. */
  since: number;
}

type Place = PlaceOf<'slack'>;

/** An edit's refusal must not settle the message as it was first sent. */
const keyOf = ({ self }: App, { channel }: Place, { ts, edited }: Message): string =>
  [self.user_id, channel, ts, ...(edited ? ['edited'] : [])].join('.');

/**
 * Brings a Slack thread's orders to its zombie. Slack's events come in any order, each to any one process, and some
 * never. So an event has the thread read from its last order on, and what is there is added in Slack's own order.
 */
@Injectable()
export class SlackReader {
  constructor(
    private readonly bus: Bus,
    private readonly threads: Threads,
    private readonly messages: ThreadMessages,
  ) {}

  /** The listener whose zombie has this thread. */
  async ownerOf(listeners: readonly Listener[], place: Place): Promise<Listener | undefined> {
    const found = await Promise.all(listeners.map(({ zombie }) => this.threads.find(threadAt(zombie.name, place))));
    return listenerFor(
      listeners.filter((_, at) => found[at]),
      place.channel,
    );
  }

  /** Resolves once all is on disk. With no `sent`, it only looks for what was missed. Safe to repeat. */
  async read(app: App, place: Place, sent?: Message): Promise<void> {
    if (sent && !isWrittenByOther(sent, app.self)) return;
    const owner = await this.ownerOf(app.listeners, place);
    if (sent && !isAddressed(sent, app.self, place.channel, owner !== undefined)) return;
    if (sent && (await app.marks.isSettled(keyOf(app, place, sent)))) return;
    const listener = owner ?? listenerFor(app.listeners, place.channel);
    if (!listener) return;

    const last = owner && (await this.lastOrder(owner, place));
    const first = last ? undefined : await this.begin(app, listener, place, sent);
    const from = last ?? first?.ts;
    if (!from) return;
    // Read after the thread is stored, since until then another process passes over its plain replies.
    const oldest = tsAt(Math.max(msOf(from), Date.now() - LONGEST_CATCH_UP_MS));
    const later = (await this.replies(app, place, { oldest })).filter(({ ts }) => msOf(ts) > msOf(oldest));
    for (const message of inOrder(later, sent === first ? undefined : sent)) {
      // What came before its first order is not in the zombie's thread.
      if (!isAddressed(message, app.self, place.channel, !first || msOf(message.ts) > msOf(first.ts))) continue;
      if (await this.offer(app, listener, place, message, [])) await app.marks.settle(keyOf(app, place, message));
    }
    if (first) await app.marks.settle(keyOf(app, place, first));
  }

  /** Resolves to the message that has begun the thread, if one has. */
  private async begin(app: App, listener: Listener, place: Place, sent?: Message): Promise<Message | undefined> {
    const all = inOrder(sent?.ts === place.ts ? [] : await this.replies(app, place, {}), sent);
    for (const [at, message] of all.entries()) {
      const isNew = message === sent || msOf(message.ts) > app.since;
      if (!isNew || !isAddressed(message, app.self, place.channel, false)) continue;
      if (await this.offer(app, listener, place, message, all.slice(0, at))) return message;
    }
    return undefined;
  }

  private async lastOrder({ zombie }: Listener, place: Place): Promise<string | undefined> {
    for await (const { entry } of this.threads.before(threadAt(zombie.name, place)))
      if (entry.kind === 'message' && entry.place.kind === 'slack' && entry.ref) return entry.ref;
    return undefined;
  }

  /** Where the bot may not read, it makes do with what it is sent. */
  private async replies({ bot }: App, { channel, ts }: Place, span: { oldest?: string }): Promise<Message[]> {
    const found: Message[] = [];
    const read = async (): Promise<void> => {
      for await (const message of bot.replies(channel, ts, span)) if (found.push(message) === MOST_READ) return;
    };
    await read().catch(unless('missing_scope', 'thread_not_found', 'channel_not_found', 'not_in_channel'));
    return found;
  }

  /** Adds an addressed message or refuses it, and resolves to whether it is now in the thread. */
  private async offer(
    app: App,
    listener: Listener,
    place: Place,
    message: Message,
    earlier: readonly Message[],
  ): Promise<boolean> {
    const { bot, self } = app;
    const { zombie } = listener;
    const key = keyOf(app, place, message);
    if (await app.marks.isSettled(key)) return false;
    const person = message.user && !message.bot_id ? await bot.person(message.user) : undefined;
    const actor = `slack:${person?.name ?? writerOf(message, new Map())}`;
    const reason = refusalOf(message, person, self, listener, place.channel);
    if (reason) {
      const receipt = { source: 'slack', actor, event: 'message', outcome: 'filtered', reason } as const;
      if (await app.marks.settle(key)) await recordReceipt(this.bus.streams, zombie.name, receipt);
      return false;
    }

    const words = wordsOf(message, earlier, self, await bot.names(peopleIn(message, earlier)));
    const head = {
      ...threadAt(zombie.name, place),
      place,
      title: words.text,
      url: new URL(`archives/${place.channel}/p${place.ts.replace('.', '')}`, self.url).href,
      repo: repoNamedIn(words.text, zombie),
    };
    try {
      await this.messages.add(zombie, head, `${place.channel} ${message.ts}`, {
        place,
        actor,
        ref: message.ts,
        ...words,
      });
      return true;
    } catch (error) {
      // The zombie was killed, and has a receipt that says so.
      if (!(error instanceof BadInput)) throw error;
      await app.marks.settle(key);
      return false;
    }
  }
}

/** Oldest first. An event has a message as it was sent, and so goes before what the thread shows now. */
function inOrder(read: readonly Message[], sent: Message | undefined): Message[] {
  const byTs = new Map([...read, ...(sent ? [sent] : [])].map((message) => [message.ts, message]));
  return [...byTs.values()].sort((a, b) => Number(a.ts) - Number(b.ts));
}
