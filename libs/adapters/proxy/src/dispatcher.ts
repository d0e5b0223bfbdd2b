import { rootCertificates } from 'node:tls';
import type { Dispatcher } from 'undici';
import { certificatesIn, extraCertificates, proxyFor } from './settings';

/** As `agentFor`, for a library that is built on undici. All that it sends takes the way to this URL. */
export async function dispatcherFor(url: URL): Promise<Dispatcher | undefined> {
  const proxy = proxyFor(url);
  const tls = certificatesIn('SSL_CERT_FILE') ? { ca: [...rootCertificates, ...extraCertificates()] } : undefined;
  if (!proxy && !tls) return undefined;
  const { Agent, ProxyAgent } = await import('undici');
  if (!proxy) return new Agent({ connect: tls });
  // undici leaves names to a SOCKS proxy in any case.
  return new ProxyAgent({ uri: proxy.href.replace(/^socks5h:/, 'socks5:'), requestTls: tls, proxyTls: tls });
}
