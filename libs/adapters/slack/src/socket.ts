import { setTimeout as sleep } from 'node:timers/promises';
import { PlaceError } from '@zombie/contracts';
import { dispatcherFor } from '@zombie/proxy';
import { clientOptions, placeErrorOf, silent } from './api';
import type { Tokens } from './tokens';

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 60_000;
const GREETING_MS = 30_000;
/** The SDK's five seconds would drop the connection whenever the machine is busy. */
const PONG_MS = 20_000;

export interface Envelope {
  type: string;
  body: unknown;
  /** Until this is called, Slack may send it again. */
  ack: () => Promise<void>;
}

export interface SocketListener {
  connected(): void;
  /** With no error, it was closed by either end. */
  disconnected(error?: PlaceError): void;
  envelope(envelope: Envelope): void;
}

/** Resolves when the connection has ended, and rejects if there never was one. */
async function connectOnce({ apiUrl, app }: Tokens, listener: SocketListener, signal: AbortSignal): Promise<void> {
  const { SocketModeClient } = await import('@slack/socket-mode');
  const client = new SocketModeClient({
    appToken: app,
    logger: silent,
    // The SDK's own reconnecting ends the process when the network is down.
    autoReconnectEnabled: false,
    clientPingTimeout: PONG_MS,
    clientOptions: clientOptions(apiUrl, signal),
    dispatcher: await dispatcherFor(new URL(apiUrl)),
  });
  signal.throwIfAborted();
  let cause = '';
  client.on('error', (error: Error) => (cause = ` ${error.message}`));
  client.on('slack_event', (envelope: Envelope) => listener.envelope(envelope));
  const ended = new Promise((resolve) => client.once('disconnected', resolve));
  const end = (): void => void client.disconnect();
  const greeting = setTimeout(end, GREETING_MS).unref();
  signal.addEventListener('abort', end);
  try {
    const started = client.start().then(() => true);
    const isOpen = await Promise.race([ended.then(() => false), started]);
    if (!isOpen) throw new PlaceError(`Slack's socket did not open.${cause}`, FIRST_PAUSE_MS);
    clearTimeout(greeting);
    listener.connected();
    await ended;
  } finally {
    clearTimeout(greeting);
    signal.removeEventListener('abort', end);
  }
}

/** Keeps a Socket Mode connection until `signal` fires, whatever fails. */
export async function keepConnected(tokens: Tokens, listener: SocketListener, signal: AbortSignal): Promise<void> {
  for (let pause = FIRST_PAUSE_MS; !signal.aborted; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const began = Date.now();
    const failure = await connectOnce(tokens, listener, signal).then(
      () => undefined,
      (error: unknown) => (error instanceof PlaceError ? error : placeErrorOf(error, 'apps.connections.open')),
    );
    if (signal.aborted) return;
    listener.disconnected(failure);
    if (!failure && Date.now() - began > LONGEST_PAUSE_MS) pause = FIRST_PAUSE_MS;
    const wait = Math.max(pause, failure?.retryMs ?? 0);
    await sleep(wait, undefined, { signal }).catch(() => undefined);
  }
}
