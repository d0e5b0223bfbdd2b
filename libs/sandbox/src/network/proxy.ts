import { lookup } from 'node:dns/promises';
import { Agent, type IncomingMessage } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { connect, isIP, type LookupFunction, type Socket } from 'node:net';
import { addressProblem, hostOfUrl, matchOf } from '@zombie/egress';
import { type PrepareRequestFunctionOpts, type PrepareRequestFunctionResult, RequestError, Server } from 'proxy-chain';
import { getProxyForUrl } from 'proxy-from-env';
import { howToAllow, NAMED_HOSTS } from './notes';
import { bareName, type Forward, isLocal, urlOfTunnel } from './targets';

/** One command's way out. It serves the connections that it is handed, and remembers what it turned down. */
export class FilteringProxy {
  /** By host, spelt as in `network.allow`: nothing if it is not on the list, else why it was not reached. */
  readonly refused = new Map<string, string | undefined>();
  private readonly server = new Server({ prepareRequestFunction: (request) => this.prepare(request) });
  /** The shared agent's pooled sockets would skip this list's address rules. */
  private readonly agents = { httpAgent: new Agent(), httpsAgent: new HttpsAgent() };
  private readonly asked = new WeakMap<IncomingMessage, string>();

  constructor(private readonly allow: readonly string[]) {
    // axios asks for an https URL with no tunnel. proxy-chain can fetch one, but refuses it before `prepare`.
    this.server.server.prependListener('request', (request: IncomingMessage) => {
      const { url = '' } = request;
      this.asked.set(request, url);
      request.url = url.replace(/^https:/i, 'http:');
    });
  }

  serve(socket: Socket): void {
    // proxy-chain takes a socket with no address, as a Unix socket is, for one that has closed.
    Object.defineProperty(socket, 'remoteAddress', { value: '127.0.0.1' });
    this.server.server.emit('connection', socket);
  }

  async forward(socket: Socket, { url, port }: Forward): Promise<void> {
    const route = await this.route(url).catch(() => undefined);
    if (!route || socket.destroyed) return void socket.destroy();
    const target = connect({ host: bareName(url), port, lookup: route.lookup, allowHalfOpen: true });
    target.on('error', (error: NodeJS.ErrnoException) => {
      if (target.bytesRead === 0) this.remember(url, `The machine's port did not answer (${error.code}).`);
      socket.destroy();
    });
    socket.on('close', () => target.destroy());
    socket.pipe(target).pipe(socket);
  }

  private async prepare(options: PrepareRequestFunctionOpts): Promise<PrepareRequestFunctionResult> {
    const { request, hostname, port, isHttp } = options;
    const url = isHttp ? new URL(this.asked.get(request) ?? '') : urlOfTunnel(this.allow, hostname, port);
    if (!url) throw new RequestError('That is not the name of a host.\n', 400);
    const { lookup, upstream } = await this.route(url);
    // What travels on is what was checked, however the next parser would have read the original.
    request.url = isHttp ? url.origin + url.pathname + url.search : `${url.hostname}:${port}`;
    setHost(request, url.host);
    if (upstream) return { upstreamProxyUrl: upstream };
    return { dnsLookup: lookup as PrepareRequestFunctionResult['dnsLookup'], ...this.agents };
  }

  /** A name that is not allowed is never looked up, since a query can carry data out. */
  private async route(url: URL): Promise<{ lookup?: LookupFunction; upstream?: string }> {
    if (!matchOf(this.allow, url)) throw this.refusal(url, 403);
    const upstream = isLocal(url) ? '' : getProxyForUrl(url.href);
    const name = bareName(url);
    const found = isIP(name)
      ? [{ address: name, family: isIP(name) }]
      : await lookup(name, { all: true }).catch(() => []);
    const problems = found.map(({ address }) => addressProblem(this.allow, url, address));
    const usable = found.filter((_each, index) => !problems[index]);
    // The upstream proxy picks the address, and may know names that this machine does not.
    if (upstream && usable.length === found.length) return { upstream };
    const [first] = usable;
    if (upstream || !first) {
      const problem = problems.find(Boolean);
      throw this.refusal(url, problem ? 403 : 502, problem ?? 'The machine found no address for it.');
    }
    return { lookup: (_name, { all }, done) => (all ? done(null, usable) : done(null, first.address, first.family)) };
  }

  private refusal(url: URL, status: number, problem?: string): RequestError {
    this.remember(url, problem);
    return new RequestError(`${problem ?? `Blocked by the sandbox. ${howToAllow([hostOfUrl(url)])}`}\n`, status);
  }

  private remember(url: URL, problem: string | undefined): void {
    if (this.refused.size <= NAMED_HOSTS) this.refused.set(hostOfUrl(url), problem);
  }
}

/** One address may serve many hosts, and picks by this header. */
function setHost({ rawHeaders }: IncomingMessage, host: string): void {
  // proxy-chain keeps the first.
  rawHeaders.unshift('Host', host);
}
