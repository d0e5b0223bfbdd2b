import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { createRequire } from 'node:module';
import { service, type Seen } from './loopback';

// It would listen on every address, at a fixed port.
const ON_LOOPBACK = `import { Server } from 'node:net';
const { listen } = Server.prototype;
Server.prototype.listen = function () { return listen.call(this, 0, '127.0.0.1', () => process.send(this.address().port)); };`;

/** The protocol's own reference server. The caller stops it. */
export async function referenceServer() {
  const program = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-everything/dist/index.js');
  const args = ['--import', `data:text/javascript,${encodeURIComponent(ON_LOOPBACK)}`, program, 'streamableHttp'];
  const child = spawn(process.execPath, args, { env: {}, stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
  const [port] = await once(child, 'message');
  return { url: `http://127.0.0.1:${port}/mcp`, stop: () => void child.kill('SIGKILL') };
}

export interface Asked extends Seen {
  rpc: string;
  params: { name?: string; cursor?: string; arguments?: Record<string, unknown> };
  response: ServerResponse;
  reply: (result: unknown) => unknown;
  fail: (code: number, message: string) => unknown;
}

export const tool = (name: string, more: object = {}) => ({ name, inputSchema: { type: 'object' }, ...more });
export const words = (text: string) => ({ content: [{ type: 'text', text }] });

/** A server with sessions and one tool, `find`. A request is `handle`'s if that returns anything. */
export async function smallServer(handle: (asked: Asked) => unknown = () => undefined) {
  const sessions = new Set<unknown>();
  const asked: Asked[] = [];
  const server = await service((seen, response) => {
    const { id, method: rpc = seen.method, params = {} } = JSON.parse(seen.body || '{}');
    const send = (body: object) =>
      response.setHeader('content-type', 'application/json').end(JSON.stringify({ jsonrpc: '2.0', id, ...body }));
    const reply = (result: unknown) => send({ result });
    asked.push({ ...seen, rpc, params, response, reply, fail: (code, message) => send({ error: { code, message } }) });
    if (handle(asked.at(-1)!)) return;
    if (rpc === 'initialize') {
      sessions.add(`s${asked.length}`);
      response.setHeader('mcp-session-id', `s${asked.length}`);
      const serverInfo = { name: 'small', version: '1' };
      return reply({ protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo });
    }
    if (!sessions.has(seen.headers['mcp-session-id'])) return response.writeHead(404).end();
    if (id === undefined) return response.writeHead(202).end();
    return reply(rpc === 'tools/list' ? { tools: [tool('find')] } : words('found'));
  });
  const of = (rpc: string) => asked.filter((each) => each.rpc === rpc);
  return { ...server, origin: server.url, url: `${server.url}/mcp`, sessions, of };
}
