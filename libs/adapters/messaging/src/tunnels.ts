import { randomUUID } from 'node:crypto';
import { Duplex } from 'node:stream';
import type { Msg, NatsConnection } from '@nats-io/transport-node';
import pRetry from 'p-retry';
import { Bursts } from './bursts';
import { foreverEvery } from './retry';

const PIECE_BYTES = 512 * 1024;
const PING_MS = 1000;
/** An end that is silent for this long has died. A ping waits longer, since a busy one answers late. */
const SILENCE_MS = 4000;
const PONG_MS = 15_000;
/** A piece is acknowledged once there is room for the next, and its reader may be slow. */
const TAKEN_MS = 60_000;
const OPEN_AGAIN_MS = 100;

/** A gate-runner may listen only on `direct`, and an executor on `tunnel`. */
const atExecutor = (id: string): string => `zombie.tunnel.${id}`;
const atGateRunner = (id: string): string => `zombie.direct.${id}`;

/**
 * One end of a connection. It sends one piece at a time, which keeps their order, and any loss breaks it as it would a
 * socket. An empty request is a ping, and an empty message that wants no answer is the end.
 */
class End extends Duplex {
  private acknowledge: (() => void) | undefined;
  private readonly stopListening: () => void;
  private readonly pinging = setInterval(() => void this.ping(), PING_MS);
  private heardAt = Date.now();
  private readonly sent = new Bursts();
  private readonly received = new Bursts();
  /** Something has come since it last sent. */
  private isAnswered = true;

  constructor(
    private readonly connection: NatsConnection,
    own: string,
    public peer: string,
  ) {
    super({ allowHalfOpen: false, highWaterMark: 2 * PIECE_BYTES });
    const subscription = connection.subscribe(own, {
      callback: (error, message) => void (error ?? this.receive(message)),
    });
    this.stopListening = () => subscription.unsubscribe();
    this.pinging.unref();
  }

  override _read(): void {
    this.acknowledge?.();
    this.acknowledge = undefined;
  }

  override _writev(chunks: { chunk: Buffer }[], done: (error?: Error) => void): void {
    this.send(Buffer.concat(chunks.map(({ chunk }) => chunk))).then(() => done(), done);
  }

  override _final(done: () => void): void {
    done();
    this.destroy();
  }

  override _destroy(_error: Error | null, done: (error: null) => void): void {
    clearInterval(this.pinging);
    this.stopListening();
    if (this.peer && !this.connection.isClosed()) this.connection.publish(this.peer);
    done(null);
  }

  private async ping(): Promise<void> {
    try {
      await this.ask(Buffer.alloc(0), PONG_MS);
      this.heardAt = Date.now();
    } catch {
      if (Date.now() - this.heardAt > SILENCE_MS) this.destroy();
    }
  }

  private async send(bytes: Buffer): Promise<void> {
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
      const packed = this.sent.pack(bytes.subarray(at, at + PIECE_BYTES), this.isAnswered);
      this.isAnswered = false;
      await this.ask(packed, TAKEN_MS);
    }
  }

  private async ask(bytes: Buffer, timeout: number): Promise<void> {
    if (this.peer) await this.connection.request(this.peer, bytes, { timeout });
  }

  private receive(message: Msg): void {
    const { data, reply } = message;
    if (!reply) return void (this.readableEnded || this.push(null));
    if (data.length === 0) return void message.respond();
    this.isAnswered = true;
    try {
      if (this.push(this.received.unpack(Buffer.from(data.buffer, data.byteOffset, data.length)))) message.respond();
      else this.acknowledge = () => void message.respond();
    } catch {
      this.destroy();
    }
  }
}

/** Connections from a gate-runner to the one executor that serves an address, over core NATS, which stores nothing. */
export class Tunnels {
  constructor(private readonly connection: NatsConnection) {}

  /** Until it is disposed of. */
  serve(address: string, accept: (connection: Duplex) => void): Disposable {
    const subscription = this.connection.subscribe(atExecutor(address), {
      callback: (error, message) => {
        const [own, peer] = [randomUUID(), message.string()];
        if (error || !/^[\w-]{36}$/.test(peer)) return;
        accept(new End(this.connection, atExecutor(own), atGateRunner(peer)));
        message.respond(own);
      },
    });
    return { [Symbol.dispose]: () => subscription.unsubscribe() };
  }

  /** Waits until somebody serves the address, as after a takeover. */
  async open(address: string, signal: AbortSignal): Promise<Duplex> {
    const own = randomUUID();
    const end = new End(this.connection, atGateRunner(own), '');
    try {
      const ask = (): Promise<Msg> => this.connection.request(atExecutor(address), own, { timeout: 2 * PING_MS });
      end.peer = atExecutor((await pRetry(ask, { ...foreverEvery(OPEN_AGAIN_MS), signal })).string());
      return end;
    } catch (error) {
      end.destroy();
      throw error;
    }
  }
}
