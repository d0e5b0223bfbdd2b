import { once } from 'node:events';
import { chmod, mkdir, mkdtemp, open, rm, symlink, writeFile } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { join, resolve } from 'node:path';
import { quote } from '../quote';
import { authority } from '../registries/authority';
import { TRUST, trustFiles } from '../registries/trust';
import type { Sandbox, SandboxConfig } from '../sandbox';
import type { PackageTool } from './machine';
import { isOnline, type Policy, reachedIn } from './policy';
import { FilteringProxy } from './proxy';
import { nodeFiles, startRelay } from './relay';
import { forwardsOf } from './targets';
import { exportsOf } from './variables';

/** Below the ports that the kernel hands out, and no known server's. */
const PROXY_PORT = 31287;
/** They use the runtime's own file descriptors, which other runs need too. */
const CONNECTIONS = 256;
export const NO_RELAY =
  "[sandbox] No host can be reached: neither /usr/bin/perl nor the runtime's Node runs in this sandbox. " +
  'Install perl on the machine, or in the image.';

export interface Traffic {
  /** The proxy's port in the sandbox. */
  port: number;
  refused: FilteringProxy['refused'];
  /** The line of sh that leads programs to the proxy. */
  exports: string;
}

type Way = { address: string; port: number; serve: (socket: Socket) => unknown };

/** Gives `work` a sandbox whose commands reach what `policy` lets them, and nothing else. */
export async function withNetwork<T>(
  sandbox: Sandbox,
  config: SandboxConfig,
  policy: Policy,
  work: (connected: Sandbox, traffic: Traffic) => Promise<T>,
): Promise<{ result: T; traffic: Traffic }> {
  const proxy = new FilteringProxy(policy);
  const forwards = forwardsOf(reachedIn(policy));
  // A tool whose settings name a proxy gets a port of its own, which leads on to that proxy.
  const tools = Object.entries((policy.machine ?? policy.registries?.downloads?.machine)?.proxies ?? {});
  let port = PROXY_PORT;
  while (forwards.some((forward) => forward.port >= port && forward.port <= port + tools.length + 1)) port++;
  const gateway = config.gateway && { address: '127.0.0.1', port: port + tools.length + 1, serve: config.gateway };
  const portOf = (tool?: PackageTool): number => port + 1 + tools.findIndex(([name]) => name === tool);
  const ways: Way[] = [
    { address: '127.0.0.1', port, serve: (socket) => proxy.serve(socket) },
    ...tools.map(([tool, upstream]) => ({
      address: '127.0.0.1',
      port: portOf(tool as PackageTool),
      serve: (socket: Socket) => proxy.serve(socket, upstream),
    })),
    ...(gateway ? [gateway] : []),
    ...forwards.map((forward) => ({ ...forward, serve: (socket: Socket) => proxy.forward(socket, forward) })),
  ];

  // Beside the checkout: as private as that, and swept with it after a crash.
  const folder = await mkdtemp(`${resolve(config.home)}-network-`);
  const [sockets, kit] = [join(folder, 'sockets'), join(folder, 'kit')];
  const start = join(sockets, 'start');
  const node = nodeFiles();
  const names = [...node.keys()];
  try {
    await Promise.all([sockets, kit].map((path) => mkdir(path)));
    // Each is mounted where its link is. At its own path, it would replace the image's library.
    await Promise.all([...node].map(([name, path]) => symlink(path, join(kit, name))));
    const args = ways.map(
      ({ address, port }, index) => `${address},${port},${index}${index <= tools.length ? ',1' : ''}`,
    );
    const way = gateway ? [`SANDBOX_GATEWAY=http://127.0.0.1:${gateway.port}`] : [];
    const exports = `export ${[...exportsOf(portOf, config.env, policy), ...way].join(' ')}`;
    const trusted = policy.registries && [...policy.registries.certificates, (await authority()).certificate];
    const link = trusted ? `ln -s ${quote(sockets)} ${TRUST}\n` : '';
    const script = link + startScript(startRelay(args, sockets, kit, names), exports, policy);
    const files = Object.entries({ start: script, ...(trusted && trustFiles(trusted)) });
    await Promise.all(files.map(([name, content]) => writeFile(join(sockets, name), content)));
    // A container's user may not be the runtime's.
    await Promise.all(['', ...files.map(([name]) => name)].map((name) => chmod(join(sockets, name), 0o755)));
    const readOnly = [...(config.readOnly ?? []), sockets, ...names.map((name) => join(kit, name))];
    const connected: Sandbox = {
      // On the command's first line, so that its errors keep their line numbers.
      run: (at, command) =>
        sandbox.run({ ...at, readOnly }, { ...command, script: `. ${quote(start)}; ${command.script}` }),
    };
    const traffic = { port, refused: proxy.refused, exports };
    return { result: await listening(sockets, ways, () => work(connected, traffic)), traffic };
  } finally {
    proxy.close();
    await rm(folder, { recursive: true, force: true });
  }
}

function startScript(relay: string, exports: string, policy: Policy): string {
  const otherwise = isOnline(policy) ? `echo ${quote(NO_RELAY)} >&2` : ':';
  return `if ${relay}\nthen has_relay=1; ${exports}\nelse ${otherwise}\nfi\n`;
}

/** Serves each way on a Unix socket in `folder`, named by its index, until `work` ends. */
async function listening<T>(folder: string, ways: readonly Way[], work: () => Promise<T>): Promise<T> {
  const handle = await open(folder);
  const connected = new Set<Socket>();
  const servers = ways.map(({ serve }) =>
    createServer({ allowHalfOpen: true }, (socket) => {
      if (connected.size >= CONNECTIONS) return void socket.destroy();
      connected.add(socket.on('error', () => {}).on('close', () => connected.delete(socket)));
      serve(socket);
    }),
  );
  try {
    for (const [index, server] of servers.entries()) {
      // The path of a socket holds 107 bytes, and the folder's may be longer.
      await once(server.listen({ path: `/proc/self/fd/${handle.fd}/${index}`, writableAll: true }), 'listening');
      server.on('error', () => {});
    }
    return await work();
  } finally {
    for (const server of servers) server.close();
    for (const socket of connected) socket.destroy();
    await handle.close();
  }
}
