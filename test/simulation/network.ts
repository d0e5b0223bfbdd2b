import { EventEmitter } from 'node:events';
import net from 'node:net';
import { JetStream, matches, type Frame } from './jetstream';
import type { Owner, World } from './world';

export const NATS_URL = 'nats://127.0.0.1:1';
const INFO = { version: '2.10.0', proto: 1, headers: true, jetstream: true, max_payload: 1024 * 1024 };

/** What the network does to a message: `lose` it, send it `twice`, or hold it for a while so that others overtake it. */
export type Mishap = 'lose' | 'twice' | number | undefined;

export interface Weather {
  /** For a message on its way to the server, whose sender may be killed here. */
  sent(frame: Frame, sender: Owner): Mishap;
  /** For one on its way to a client. `request` is what it answers. */
  delivered(frame: Frame, receiver: Owner, request: Frame | undefined): Mishap;
}

interface Subscription {
  socket: Socket;
  sid: string;
  subject: string;
  queue: string | undefined;
}

/** In place of a TCP connection. Text is Latin-1 throughout, so that a character is a byte. */
class Socket extends EventEmitter {
  destroyed = false;
  unread = '';

  constructor(
    readonly owner: Owner,
    private readonly receive: (socket: Socket) => void,
  ) {
    super();
  }

  write(bytes: Uint8Array, written?: () => void) {
    this.unread += Buffer.from(bytes).toString('latin1');
    this.receive(this);
    written?.();
  }

  destroy() {
    this.destroyed = true;
  }

  end = () => this.destroy();
  setNoDelay() {}
}

/** Core NATS over its wire protocol, so that the services run with the real client and all of their own code. */
export class Network {
  readonly jetStream: JetStream;
  weather: Weather | undefined;
  private subscriptions: Subscription[] = [];
  private handling: Frame | undefined;

  constructor(private readonly world: World) {
    this.jetStream = new JetStream(world, {
      send: (frame, to) => void this.route(frame, to),
      hasInterest: (subject) => this.listeners(subject).length > 0,
    });
    world.replace(net, 'createConnection', (_port: number, _host: string, connected: () => void) => {
      const socket = new Socket(world.current, (written) => this.read(written));
      world.after(0, socket.owner, connected);
      this.write(socket, `INFO ${JSON.stringify(INFO)}\r\n`);
      return socket;
    });
  }

  private write(socket: Socket, text: string, delay = 0) {
    this.world.after(1 + delay, socket.owner, () => socket.emit('data', Buffer.from(text, 'latin1')));
  }

  private read(socket: Socket) {
    for (let end; !socket.owner.dead && (end = socket.unread.indexOf('\r\n')) >= 0;) {
      const [verb, subject = '', ...rest] = socket.unread.slice(0, end).split(/ +/);
      const size = verb === 'PUB' || verb === 'HPUB' ? Number(rest.pop()) : -2;
      const body = socket.unread.slice(end + 2, end + 2 + size);
      if (body.length < size) return;
      socket.unread = socket.unread.slice(end + 4 + size);
      if (verb === 'PING') this.write(socket, 'PONG\r\n');
      else if (verb === 'SUB') this.subscriptions.push({ socket, subject, sid: rest.pop()!, queue: rest[0] });
      else if (verb === 'UNSUB' && rest.length === 0) {
        this.subscriptions = this.subscriptions.filter((each) => each.socket !== socket || each.sid !== subject);
      } else if (size >= 0) {
        const split = verb === 'HPUB' ? Number(rest.pop()) : 0;
        const lines = body.slice(0, split).split('\r\n').slice(1, -2);
        const headers = Object.fromEntries(lines.map((line) => /^(.*?): ?(.*)/.exec(line)!.slice(1)));
        this.publish({ subject, reply: rest[0], headers, data: body.slice(split) }, socket.owner);
      }
    }
  }

  private publish(frame: Frame, sender: Owner) {
    const arrive = () => {
      this.handling = frame;
      const isHeard = this.jetStream.take(frame, sender) || this.route(frame);
      if (!isHeard && frame.reply) this.route({ subject: frame.reply, status: '503', data: '' });
      this.handling = undefined;
    };
    const mishap = this.weather?.sent(frame, sender);
    if (typeof mishap === 'number') this.world.after(mishap, this.world.outside, arrive);
    else if (mishap !== 'lose') arrive();
    if (mishap === 'twice') this.world.after(this.world.between(1, 3000), this.world.outside, arrive);
  }

  private listeners(subject: string) {
    return this.subscriptions.filter(
      ({ socket, ...each }) => !socket.owner.dead && !socket.destroyed && matches(each.subject, subject),
    );
  }

  private route(frame: Frame, to = frame.subject) {
    const all = this.listeners(to);
    const queued = all.filter(({ queue }) => queue);
    const chosen = [...all.filter(({ queue }) => !queue), ...(queued.length > 0 ? [this.world.pick(queued)] : [])];
    const { subject, reply, status, headers = {}, data } = frame;
    const fields = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    const head = status || fields.length > 0 ? `NATS/1.0${status ? ` ${status}` : ''}\r\n${fields.join('')}\r\n` : '';
    for (const { socket, sid } of chosen) {
      const mishap = this.weather?.delivered(
        frame,
        socket.owner,
        this.handling?.reply === to ? this.handling : undefined,
      );
      if (mishap === 'lose') continue;
      const line = [head ? 'HMSG' : 'MSG', subject, sid, reply, head.length, String(head.length + data.length)];
      this.write(socket, `${line.filter(Boolean).join(' ')}\r\n${head}${data}\r\n`, Number(mishap) || 0);
    }
    return all.length > 0;
  }
}
