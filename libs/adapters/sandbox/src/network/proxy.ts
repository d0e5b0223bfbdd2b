import { lookup } from 'node:dns/promises';
import { once, setMaxListeners } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import { isIP, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { TLSSocket } from 'node:tls';
import { messageOf } from '@zombie/contracts';
import { hostOfUrl, localSubnets, matchOf } from '@zombie/egress';
import { getProxyForUrl } from 'proxy-from-env';
import { authority } from '../registries/authority';
import { RegistryGateway, type Dialer } from '../registries/gateway';
import { dial, endToEnd, passOn, type UpstreamRoute } from './carry';
import type { ToolProxy } from './machine';
import { NAMED_HOSTS } from './notes';
import { addressDenial, bypasses, nameDenial, type Policy, reachedIn } from './policy';
import { Refusal, refusalOf } from './refusal';
import { bareName, type Forward, isLocal, portOf, urlOfTunnel } from './targets';

const TLS_HANDSHAKE = 0x16;
const ESTABLISHED = 'HTTP/1.1 200 Connection Established\r\n\r\n';
const FLOOD = { refusals: 50, gapMs: 5000 };

/** One command's way out. It serves the connections that it is handed, and remembers what it turned down. */
export class FilteringProxy {
  /** By host, spelt as in `network.allow`: nothing if it is not on the list, else why it was not reached. */
  readonly refused = new Map<string, string | undefined>();
  private streak = { count: 0, at: 0 };
  private readonly toolProxies = new WeakMap<Duplex, ToolProxy | undefined>();
  private readonly server = createServer({ requireHostHeader: false })
    .on('request', (request, response) => void this.request(request, response))
    .on('connect', (request, socket, head) => void this.tunnel(request, socket, head));

  /** The origin that each inspected connection was made to. */
  private readonly origins = new WeakMap<Duplex, string>();
  private readonly gateway: RegistryGateway | undefined;
  private readonly closed = new AbortController();

  constructor(private readonly policy: Policy) {
    this.gateway = policy.registries && new RegistryGateway(policy, policy.registries);
    setMaxListeners(0, this.closed.signal);
  }

  close(): void {
    this.gateway?.close();
    this.closed.abort();
  }

  /** `toolProxy` takes the place of the one in the runtime's variables. */
  serve(socket: Socket, toolProxy?: ToolProxy): void {
    this.toolProxies.set(socket, toolProxy);
    this.server.emit('connection', socket);
  }

  async forward(socket: Socket, { url }: Forward): Promise<void> {
    try {
      if (await this.gateway?.inspects(url, this.dialerFor(socket))) return await this.inspect(socket, url);
      join(socket, await this.reach(url, socket, (route) => dial(route, url, closeOf(socket))));
    } catch (error) {
      this.note(error);
      socket.destroy();
    }
  }

  private async tunnel(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    const signal = closeOf(socket);
    try {
      const [, name = '', port] = /^([^/@?#\\]+):(\d+)$/.exec(request.url ?? '') ?? [];
      const url = urlOfTunnel(reachedIn(this.policy), name, Number(port));
      if (!url) throw new Refusal(400, 'That is not the name of a host.');
      if (await this.gateway?.inspects(url, this.dialerFor(socket))) {
        socket.write(ESTABLISHED);
        socket.unshift(head);
        return await this.inspect(socket, url);
      }
      const target = await this.reach(url, socket, (route) => dial(route, url, signal));
      socket.write(ESTABLISHED);
      target.write(head);
      join(socket, target);
    } catch (error) {
      const status = this.note(error);
      if (this.isFlooded()) return void socket.destroy();
      socket
        .resume()
        .end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close\r\n\r\n${messageOf(error)}\n`);
    }
  }

  /** Answers on the connection in the host's place. Some clients send plain HTTP through a tunnel. */
  private async inspect(socket: Duplex, url: URL): Promise<void> {
    const secureContext = await (await authority()).contextFor(bareName(url));
    await once(socket, 'readable');
    const first = socket.read() as Buffer | null;
    if (!first) return void socket.destroy();
    socket.unshift(first);
    const isSecure = first[0] === TLS_HANDSHAKE;
    const inner = isSecure ? new TLSSocket(socket, { isServer: true, secureContext }) : socket;
    this.origins.set(inner, `${isSecure ? 'https' : 'http'}://${url.hostname}:${portOf(url)}`);
    this.toolProxies.set(inner, this.toolProxies.get(socket));
    this.server.emit('connection', inner);
  }

  /** A download is under the first set-up's rules on addresses, since the registry says where its files are. */
  private dialerFor(from: Duplex): Dialer {
    const { policy } = this;
    const wide = { ...policy, machine: policy.machine ?? policy.registries?.downloads?.machine };
    return (url) => this.reach(url, from, (route) => dial(route, url, this.closed.signal), wide);
  }

  /** With many downloads waiting, npm asks for a refused tunnel again for ever. It gives up on a dropped connection. */
  private isFlooded(): boolean {
    const now = performance.now();
    this.streak = { count: now - this.streak.at < FLOOD.gapMs ? this.streak.count + 1 : 1, at: now };
    return this.streak.count > FLOOD.refusals;
  }

  private async request(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const signal = closeOf(response);
    try {
      const { url: target = '' } = request;
      const text = target.startsWith('/') ? (this.origins.get(request.socket) ?? '') + target : target;
      if (!/^https?:/i.test(text) || !URL.canParse(text)) throw new Refusal(400, 'That is not a whole HTTP URL.');
      const url = new URL(text);
      if (await this.gateway?.serve(url, request, response, this.dialerFor(request.socket))) return;
      const answer = await this.reach(url, request.socket, (route) =>
        passOn(route, url, request, signal, this.gateway?.trust),
      );
      await pipeline(answer, response.writeHead(answer.statusCode ?? 502, endToEnd(answer)));
    } catch (error) {
      if (response.headersSent) response.destroy();
      else
        response
          .writeHead(this.note(error), { connection: 'close', 'content-type': 'text/plain' })
          .end(`${messageOf(error)}\n`);
    }
  }

  private async reach<T>(
    url: URL,
    from: Duplex,
    open: (route: UpstreamRoute) => Promise<T>,
    policy = this.policy,
  ): Promise<T> {
    const route = await this.route(policy, url, this.toolProxies.get(from));
    return open(route).catch((error: NodeJS.ErrnoException) => {
      if (from.destroyed) throw error;
      const what = 'upstream' in route ? "The machine's proxy" : isLocal(url) ? "The machine's port" : 'The host';
      throw refusalOf(url, { problem: `${what} took no connection (${error.code ?? error.message}).` }, 502);
    });
  }

  /** The connection goes to an address that was checked, so a name cannot pass and then lead elsewhere. */
  private async route(policy: Policy, url: URL, toolProxy: ToolProxy | undefined): Promise<UpstreamRoute> {
    // A name that is not allowed is never looked up, since a query can carry data out.
    if (!policy.machine && !matchOf(policy.allow, url)) throw refusalOf(url, { lacks: [hostOfUrl(url)] });
    const name = bareName(url);
    const found = isIP(name)
      ? [{ address: name, family: isIP(name) }]
      : await lookup(name, { all: true }).catch(() => []);
    const subnets = localSubnets();
    const denials = found.map(({ address }) => addressDenial(policy, url, address, subnets));
    const usable = found.filter((_each, index) => !denials[index]);
    const [first] = usable;
    const upstream = upstreamFor(url, toolProxy);
    // The upstream proxy picks the address, and may know names that this machine does not.
    const denial = upstream && found.length === 0 ? nameDenial(policy, url) : denials.find(Boolean);
    if (denial && (upstream || !first)) throw refusalOf(url, denial);
    if (upstream) return { upstream };
    if (!first) throw refusalOf(url, { problem: 'The machine found no address for it.' }, 502);
    return { lookup: (_name, { all }, done) => (all ? done(null, usable) : done(null, first.address, first.family)) };
  }

  /** Remembers a refusal for the command's stderr, and gives the status to answer with. */
  private note(error: unknown): number {
    if (!(error instanceof Refusal)) return 502;
    for (const host of error.hosts) if (this.refused.size <= NAMED_HOSTS) this.refused.set(host, error.problem);
    return error.status;
  }
}

function upstreamFor(url: URL, toolProxy: ToolProxy | undefined): URL | undefined {
  if (isLocal(url) || (toolProxy && bypasses(toolProxy, url))) return undefined;
  const text = toolProxy?.url ?? getProxyForUrl(url.href);
  return text ? new URL(text) : undefined;
}

function closeOf(stream: Duplex | ServerResponse): AbortSignal {
  const closed = new AbortController();
  if (stream.destroyed) closed.abort();
  stream.once('close', () => closed.abort());
  return closed.signal;
}

function join(near: Duplex, far: Socket): void {
  far.on('error', () => near.destroy());
  if (near.destroyed) return void far.destroy();
  near.on('close', () => far.destroy());
  near.pipe(far).pipe(near);
}
