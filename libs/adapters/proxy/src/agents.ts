import type { Agent, ClientRequest } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { SocksProxyAgent } from 'socks-proxy-agent';
import { certificatesIn, extraCertificates, proxyFor } from './settings';

/** As Node's own agent, so that no request goes out on a connection that the other end has dropped. */
const IDLE_MS = 5000;

const agents = new Map<string, Agent | undefined>();

/** Node reads NODE_EXTRA_CA_CERTS by itself, but not SSL_CERT_FILE. A list of one's own replaces all that it has. */
const trust = (): { secureContext?: SecureContext } =>
  certificatesIn('SSL_CERT_FILE')
    ? { secureContext: createSecureContext({ ca: [...rootCertificates, ...extraCertificates()] }) }
    : {};

/** The library would pass a proxy's refusal off as the server's answer, and a 403 would blame the key. */
class Tunnels extends HttpsProxyAgent<string> {
  override async connect(
    request: ClientRequest,
    options: Parameters<HttpsProxyAgent<string>['connect']>[1],
  ): ReturnType<HttpsProxyAgent<string>['connect']> {
    let status = 200;
    request.once('proxyConnect', ({ statusCode }: { statusCode: number }) => (status = statusCode));
    const socket = await super.connect(request, options);
    if (status === 200) return socket;
    const code = `the proxy ${this.proxy.host} answered ${status}`;
    throw Object.assign(new Error(code), { code });
  }
}

function newAgent(isSecure: boolean, proxy: URL | undefined, keepAlive: boolean): Agent | undefined {
  const trusted = isSecure || proxy?.protocol === 'https:' ? trust() : {};
  const options = { keepAlive, ...(keepAlive && { timeout: IDLE_MS }), ...trusted };
  if (!proxy) return trusted.secureContext && new HttpsAgent(options);
  const Kind = proxy.protocol.startsWith('socks') ? SocksProxyAgent : isSecure ? Tunnels : HttpProxyAgent;
  const agent = new Kind(proxy, options);
  // The constructor's options are for the way to the proxy, and these for the server behind it.
  Object.assign(agent.options, trusted);
  return agent;
}

/** The way to a URL that the usual proxy and certificate variables ask for. Undefined where Node's own is that way. */
export function agentFor(url: URL, keepAlive = false): Agent | undefined {
  const proxy = proxyFor(url);
  const key = [url.protocol, proxy?.href, keepAlive, process.env.SSL_CERT_FILE].join(' ');
  if (!agents.has(key)) agents.set(key, newAgent(url.protocol === 'https:', proxy, keepAlive));
  return agents.get(key);
}

/** Node's own `fetch` takes no agent. */
export async function proxiedFetch(url: string, init: RequestInit): Promise<Response> {
  const { default: fetch } = await import('node-fetch');
  // Given a body and a signal that has fired, the library throws where nothing can catch it.
  init.signal?.throwIfAborted();
  return (await fetch(url, { ...(init as object), agent: (each) => agentFor(each) })) as unknown as Response;
}
