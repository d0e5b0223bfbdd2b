import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, PlaceError } from '@zombie/contracts';
import { isOutage } from '@zombie/messaging';
import { Bot, keepConnected, MessageEvent, Press, type Envelope, type Message, type Tokens } from '@zombie/slack';
import type { Log } from '@zombie/telemetry';
import AsyncLock from 'async-lock';
import type { SlackButtons } from './buttons';
import { LONGEST_CATCH_UP_MS, type Marks } from './marks';
import { channelsOf, threadsToRead } from './missed';
import type { App, SlackReader } from './reader';
import type { Listener } from './rules';

/** Longer than a dead connection goes unnoticed. */
const BEAT_MS = 60_000;
const OUTAGE_PAUSE_MS = 1000;
const MOST_TRIES = 20;

export interface Parts {
  reader: SlackReader;
  buttons: SlackButtons;
  marks: Marks;
  log: Log;
}

/** One credential's socket. It deals with what comes, and reads up on what may not have. */
export class Connection {
  private readonly stopping = new AbortController();
  /** By thread. */
  private readonly lock = new AsyncLock({ maxPending: Infinity });
  private readonly upkeep = new AsyncLock({ maxPending: Infinity });
  private readonly beat = setInterval(() => void this.keepUp(), BEAT_MS).unref();
  private readonly bot: Bot;
  private readonly ended: Promise<void>;
  private isOpen = false;
  /** A message may have been missed since the time in the store. */
  private isBehind = true;
  private lastProblem = '';

  constructor(
    private readonly credential: string,
    readonly tokens: Tokens,
    private readonly listeners: () => readonly Listener[],
    private readonly parts: Parts,
  ) {
    this.bot = new Bot(tokens, this.stopping.signal);
    const listener = {
      connected: (): void => {
        this.isOpen = true;
        this.lastProblem = '';
        parts.log.info({ credential }, 'connected to Slack');
        void this.keepUp();
      },
      disconnected: (error?: PlaceError): void => {
        this.isOpen = false;
        this.fallBehind('connecting to Slack failed', error);
      },
      envelope: (envelope: Envelope): void => {
        this.receive(envelope).catch((error: unknown) => this.fallBehind('a Slack event was not taken', error));
      },
    };
    this.ended = keepConnected(tokens, listener, this.stopping.signal);
  }

  /** What is under way has not been acknowledged, so it comes again or is caught up on. */
  close(): Promise<void> {
    clearInterval(this.beat);
    this.stopping.abort();
    return this.ended;
  }

  private async receive({ body, ack }: Envelope): Promise<void> {
    const event = MessageEvent.safeParse(body).data?.event;
    const press = Press.safeParse(body).data;
    if (event) await this.read(event.channel, event.thread_ts ?? event.ts, event);
    if (press) await this.patiently((app) => this.parts.buttons.press(app, press));
    await ack().catch(() => undefined);
  }

  private read(channel: string, ts: string, sent?: Message): Promise<void> {
    return this.lock.acquire(`${channel} ${ts}`, () =>
      this.patiently((app) => this.parts.reader.read(app, { kind: 'slack', channel, ts }, sent)),
    );
  }

  private async keepUp(): Promise<void> {
    const work = async (): Promise<void> => {
      if (!this.isOpen) return;
      const began = Date.now();
      if (this.isBehind) await this.catchUp();
      if (!this.isBehind && !this.lock.isBusy()) await this.parts.marks.heard(this.credential, began - BEAT_MS);
    };
    await this.upkeep
      .acquire('', work)
      .catch((error: unknown) => this.fallBehind('catching up on Slack failed', error));
  }

  private async catchUp(): Promise<void> {
    this.isBehind = false;
    for (const channel of await this.patiently(channelsOf))
      for (const ts of await this.patiently((app) => threadsToRead(app, channel))) await this.read(channel, ts);
  }

  /** Waits out rate limits and short outages. */
  private async patiently<Result>(work: (app: App) => Promise<Result>): Promise<Result> {
    const { signal } = this.stopping;
    const { marks } = this.parts;
    for (let tries = 1; ; tries++) {
      signal.throwIfAborted();
      try {
        const since = Math.max(await marks.heard(this.credential), Date.now() - LONGEST_CATCH_UP_MS);
        return await work({ bot: this.bot, self: await this.bot.self(), listeners: this.listeners(), marks, since });
      } catch (error) {
        const pause = error instanceof PlaceError ? error.retryMs : isOutage(error) ? OUTAGE_PAUSE_MS : undefined;
        if (pause === undefined || tries === MOST_TRIES) throw error;
        await sleep(pause, undefined, { signal });
      }
    }
  }

  private fallBehind(what: string, error: unknown): void {
    this.isBehind = true;
    if (!error || this.stopping.signal.aborted || messageOf(error) === this.lastProblem) return;
    this.lastProblem = messageOf(error);
    this.parts.log.warn({ credential: this.credential, problem: this.lastProblem }, what);
  }
}
