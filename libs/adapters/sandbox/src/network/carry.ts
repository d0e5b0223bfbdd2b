import { once } from 'node:events';
import { type ClientRequest, request as httpRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { connect, isIP, type LookupFunction, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { connect as connectTls, type SecureContext } from 'node:tls';
import { SocksClient } from 'socks';
import { bareName, portOf } from './targets';

/** The way to a host that was let through: the addresses that were checked, or the machine's proxy. */
export type UpstreamRoute = { lookup: LookupFunction } | { upstream: URL };

const SOCKS_PORT = 1080;
const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade)$/;

export const endToEnd = ({ headersDistinct }: IncomingMessage): NodeJS.Dict<string[]> =>
  Object.fromEntries(Object.entries(headersDistinct).filter(([name]) => !HOP_BY_HOP.test(name)));

export async function dial(route: UpstreamRoute, url: URL, signal: AbortSignal): Promise<Socket> {
  const target = { host: bareName(url), port: portOf(url) };
  if ('lookup' in route) {
    const socket = connect({ ...target, lookup: route.lookup, allowHalfOpen: true, noDelay: true, signal });
    await once(socket, 'connect');
    // The signal may fire when its user has let go of it.
    return socket.on('error', () => {});
  }
  const { upstream } = route;
  if (upstream.protocol.startsWith('socks')) {
    const proxy = {
      ...{ host: bareName(upstream), port: Number(upstream.port || SOCKS_PORT) },
      ...{ userId: unescape(upstream.username), password: unescape(upstream.password) },
      type: upstream.protocol.includes('4') ? (4 as const) : (5 as const),
    };
    return (await SocksClient.createConnection({ proxy, command: 'connect', destination: target })).socket;
  }
  const path = `${url.hostname}:${target.port}`;
  const asked = askProxy(upstream, { method: 'CONNECT', path, headers: { host: path }, signal }).end();
  const [{ statusCode }, socket, head] = (await once(asked, 'connect')) as [IncomingMessage, Socket, Buffer];
  socket.unshift(head);
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`it answered ${statusCode}`);
}

export function secure(socket: Socket, url: URL, secureContext?: SecureContext): Socket {
  const host = bareName(url);
  return connectTls({ socket, host, servername: isIP(host) ? undefined : host, secureContext });
}

/** Sends on a request that came with no tunnel. axios asks so even for an https URL. */
export async function passOn(
  route: UpstreamRoute,
  url: URL,
  request: IncomingMessage,
  signal: AbortSignal,
  trust?: SecureContext,
): Promise<IncomingMessage> {
  const framing = request.headers['transfer-encoding'] ? { 'transfer-encoding': 'chunked' } : {};
  // One address may serve many hosts, and picks by this header.
  const options = { method: request.method, headers: { ...endToEnd(request), ...framing, host: url.host }, signal };
  const path = url.pathname + url.search;
  let outgoing: ClientRequest;
  if ('upstream' in route && route.upstream.protocol.startsWith('http') && url.protocol === 'http:') {
    outgoing = askProxy(route.upstream, { ...options, path: url.origin + path });
  } else {
    const socket = await dial(route, url, signal);
    const createConnection = (): Socket => (url.protocol === 'https:' ? secure(socket, url, trust) : socket);
    outgoing = httpRequest({ ...options, path, createConnection });
  }
  // An error after the answer has begun ends the answer's stream too.
  return new Promise((resolve, reject) => request.pipe(outgoing.on('response', resolve).on('error', reject)));
}

function askProxy({ protocol, origin, username, password }: URL, options: RequestOptions): ClientRequest {
  const request = (protocol === 'https:' ? httpsRequest : httpRequest)(origin, { ...options, agent: false });
  const login = Buffer.from(unescape(`${username}:${password}`)).toString('base64');
  return username || password ? request.setHeader('proxy-authorization', `Basic ${login}`) : request;
}
