import { once } from 'node:events';
import {
  Agent,
  request as httpRequest,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  type ServerResponse,
} from 'node:http';
import type { Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { createSecureContext, type SecureContext } from 'node:tls';
import { matchOf } from '@zombie/egress';
import { secure } from '../network/carry';
import type { Policy, RegistryAccess } from '../network/policy';
import { refusalOf } from '../network/refusal';
import { passAnswer } from './answer';
import { FILE_HOSTS } from './defaults';
import { registryOf, strangeGoHost } from './downloads';
import { loginNote, notDownloadNote, strangeGoNote, untrustedNote } from './messages';
import { registryAt, type Login, type Registry } from './registry';

/** Any other could turn a read into a write, as X-HTTP-Method-Override does, or carry data out. */
const SENT_HEADERS = /^(accept|accept-encoding|user-agent|range|if-(none-match|modified-since|range))$/;
const REDIRECTS = 5;
const LOOKUP_MS = 10_000;

/** Connects under the proxy's rules on addresses. */
export type Dialer = (url: URL) => Promise<Socket>;

/** The part of a command's proxy that speaks to package registries itself. */
export class RegistryGateway {
  private readonly agents = new Map<string, Agent>();
  private context: SecureContext | undefined;
  private defaults: Promise<Registry[]> | undefined;
  private readonly fileHosts = new Map<string, Promise<Registry[]>>();

  constructor(
    private readonly policy: Policy,
    private readonly access: RegistryAccess,
  ) {}

  close(): void {
    for (const agent of this.agents.values()) agent.destroy();
  }

  /** Whether the proxy must see the requests to this host and port, and so end TLS. */
  async inspects(url: URL, dial: Dialer): Promise<boolean> {
    const isThere = ({ base }: Registry): boolean => new URL(base).host === url.host;
    if (this.isOpen(url)) return this.access.named.some((each) => isThere(each) && (each.login ?? each.loginProblem));
    return (await this.find(dial, (known) => known.find(isThere))) !== undefined;
  }

  /** Answers a download. False for a request that is not the gateway's to answer. */
  async serve(url: URL, request: IncomingMessage, response: ServerResponse, dial: Dialer): Promise<boolean> {
    const { method = '' } = request;
    const isOpen = this.isOpen(url);
    const pick = (known: readonly Registry[]): Registry | undefined => registryOf(known, method, url);
    const registry = isOpen ? pick(this.access.named) : await this.find(dial, pick);
    if (isOpen && !registry?.login && !registry?.loginProblem) return false;
    if (!registry) {
      if (await this.inspects(url, dial)) throw refusalOf(url, { problem: notDownloadNote(method, url) });
      return false;
    }
    const strange = isOpen ? undefined : strangeGoHost(registry, url, this.access.downloads?.goHosts ?? []);
    if (strange !== undefined) throw refusalOf(url, { problem: strangeGoNote(strange) });

    const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => SENT_HEADERS.test(name)));
    const answer = await this.download(registry, url, { method, headers }, dial);
    response.once('close', () => answer.complete || answer.destroy());
    const { statusCode: status = 502 } = answer;
    if (status === 401 || (status === 403 && registry.login)) {
      // Its own words may quote the token.
      answer.resume();
      throw refusalOf(url, { problem: loginNote(status, registry) }, status);
    }
    await passAnswer(answer, response, registry.login?.secrets ?? []);
    return true;
  }

  /** The authorities that the machine's tools trust, which Node alone may not. */
  get trust(): SecureContext {
    return (this.context ??= createSecureContext({ ca: this.access.certificates }));
  }

  private isOpen(url: URL): boolean {
    return this.policy.machine !== undefined || matchOf(this.policy.allow, url) !== undefined;
  }

  /** Looks among the registries that may be downloaded from, and goes to more trouble only while it finds none. */
  private async find(dial: Dialer, pick: (known: Registry[]) => Registry | undefined): Promise<Registry | undefined> {
    const { named, downloads } = this.access;
    if (!downloads) return undefined;
    const found = pick(named);
    if (found) return found;
    const known = [...named, ...(await (this.defaults ??= downloads.defaults()))];
    return pick(known) ?? pick((await Promise.all(known.map((each) => this.fileHostOf(each, dial)))).flat());
  }

  private fileHostOf(registry: Registry, dial: Dialer): Promise<Registry[]> {
    const { kind, base } = registry;
    const look = async (): Promise<Registry[]> => {
      const { documents = [], link = /^$/ } = FILE_HOSTS[kind] ?? {};
      for (const document of documents) {
        const options = { method: 'GET', headers: {}, signal: AbortSignal.timeout(LOOKUP_MS) };
        const answer = await this.download(registry, new URL(document, base), options, dial);
        const [url] = link.exec(await text(answer)) ?? [];
        if (url && answer.statusCode === 200) return registryAt(kind, url);
      }
      return [];
    };
    const found = this.fileHosts.get(kind + base) ?? look().catch(() => []);
    this.fileHosts.set(kind + base, found);
    return found;
  }

  /** Registries send files from storage of their own, which a command that may only download cannot reach itself. */
  private async download(registry: Registry, url: URL, options: Options, dial: Dialer): Promise<IncomingMessage> {
    let answer = await this.send(url, withLogin(options, registry.login), dial);
    for (let hops = 0, from = url; this.access.downloads && hops < REDIRECTS; hops++) {
      const { location } = answer.headers;
      if (!location || !`${answer.statusCode}`.startsWith('3') || !URL.canParse(location, from.href)) break;
      const to = new URL(location, from);
      if (!/^https?:$/.test(to.protocol) || registryOf([registry, ...this.access.named], options.method, to)) break;
      answer.resume();
      answer = await this.send((from = to), options, dial);
    }
    return answer;
  }

  private async send(url: URL, options: Options, dial: Dialer): Promise<IncomingMessage> {
    const headers = { ...options.headers, host: url.host };
    const asked = httpRequest({
      ...options,
      headers,
      path: url.pathname + url.search,
      agent: this.agentFor(url, dial),
    });
    try {
      return await new Promise((resolve, reject) => asked.on('response', resolve).on('error', reject).end());
    } catch (error) {
      // The server may have closed an idle connection just then.
      if (asked.reusedSocket && !options.signal?.aborted) return this.send(url, options, dial);
      throw error;
    }
  }

  /** An install asks for thousands of files, so connections are kept. */
  private agentFor(url: URL, dial: Dialer): Agent {
    const connect = async (): Promise<Socket> => {
      // Left half open, one that the server has closed would be used again, and never answer.
      const socket = Object.assign(await dial(url), { allowHalfOpen: false });
      if (url.protocol === 'http:') return socket;
      const secured = secure(socket, url, this.trust);
      await once(secured, 'secureConnect').catch((error: NodeJS.ErrnoException) => {
        throw refusalOf(url, { problem: untrustedNote(error) }, 502);
      });
      return secured;
    };
    const createConnection = (_options: unknown, done: (error: unknown, socket?: Socket) => void): void =>
      void connect().then((socket) => done(null, socket), done);
    const agent = this.agents.get(url.origin) ?? Object.assign(new Agent({ keepAlive: true }), { createConnection });
    this.agents.set(url.origin, agent);
    return agent;
  }
}

type Options = { method: string; headers: OutgoingHttpHeaders; signal?: AbortSignal };

/** The answer must be in a form that can be searched for the login. */
function withLogin(options: Options, login: Login | undefined): Options {
  if (!login) return options;
  const encoding = /gzip/.test(String(options.headers['accept-encoding'])) ? 'gzip' : 'identity';
  return { ...options, headers: { ...options.headers, 'accept-encoding': encoding, [login.header]: login.value } };
}
