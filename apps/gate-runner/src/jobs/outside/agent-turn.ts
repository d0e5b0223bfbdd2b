import type { Socket } from 'node:net';
import { posix } from 'node:path';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  AGENT_FOLDER,
  messageOf,
  plainText,
  readPayload,
  type AgentExit,
  type AgentOrder,
  type Blobs,
  type Payload,
} from '@zombie/contracts';
import { retryDuringOutage } from '@zombie/messaging';
import { HOME, quote, whyStopped, type Finished, type Sandbox, type SandboxConfig } from '@zombie/sandbox';
import type { SessionFiles } from './session-files';

export type Start = Extract<AgentOrder, { kind: 'start' }>;

const FOLDER = posix.join(HOME, AGENT_FOLDER);
const PROGRAM = `${FOLDER}/program`;
const LAYING_MS = 60_000;
/** The run's own time limit is what ends a turn. */
const NO_LIMIT_MS = 2 ** 31 - 1;
/** Each takes some of the executor's memory. */
const CONNECTIONS = 64;
const QUOTED_CHARACTERS = 2000;

export interface TurnSetting {
  blobs: Blobs;
  /** The words that start the program in the sandbox. */
  program: readonly string[];
  session(signal: AbortSignal): Promise<SessionFiles>;
  /** Gives the agent's sandbox to `work`, and keeps it and its files for that long. */
  inSandbox<T>(work: (sandbox: Sandbox, config: SandboxConfig) => Promise<T>): Promise<T>;
  openTunnel(signal: AbortSignal): Promise<Duplex>;
  mask(text: string, signal: AbortSignal): Promise<string>;
}

/** One run of an outside agent's program. It belongs to no job, so it outlives an executor and holds no lock. */
export class AgentTurn {
  exit: AgentExit | undefined;
  readonly ended: Promise<void>;
  private readonly stopping = new AbortController();
  private readonly connections = new Set<Duplex>();

  constructor(
    readonly order: Start,
    private readonly setting: TurnSetting,
  ) {
    this.ended = setting
      .inSandbox((sandbox, config) => this.run(sandbox, config))
      .catch((error: unknown): AgentExit => ({ exit_code: null, output: messageOf(error) }))
      .then(async ({ exit_code, output }) => {
        const masked = await setting.mask(output, AbortSignal.timeout(LAYING_MS)).catch(() => '');
        this.exit = { exit_code, output: plainText(masked).slice(-QUOTED_CHARACTERS).toWellFormed().trim() };
        this.stopping.abort();
        for (const connection of this.connections) connection.destroy();
      });
  }

  /** Resolves when the program has ended, or after `ms`. */
  async wait(ms: number): Promise<void> {
    const timer = new AbortController();
    await Promise.race([this.ended, sleep(ms, undefined, { signal: timer.signal }).catch(() => undefined)]);
    timer.abort();
  }

  async stop(afterMs = 0): Promise<void> {
    await this.wait(afterMs);
    this.stopping.abort();
    await this.ended;
  }

  /** Carries one of the sandbox's connections to the executor, and reads none of it. */
  carry(socket: Socket): void {
    if (this.connections.size >= CONNECTIONS) return void socket.destroy();
    const gone = new AbortController();
    socket.once('close', () => gone.abort());
    this.setting.openTunnel(AbortSignal.any([this.stopping.signal, gone.signal])).then(
      (tunnel) => {
        if (socket.destroyed || this.exit) return void [tunnel, socket].map((each) => each.destroy());
        this.connections.add(tunnel.on('error', () => {}));
        tunnel.once('close', () => {
          this.connections.delete(tunnel);
          socket.destroySoon();
        });
        socket.once('close', () => tunnel.destroy());
        socket.pipe(tunnel).pipe(socket);
      },
      () => socket.destroy(),
    );
  }

  private async run(sandbox: Sandbox, config: SandboxConfig): Promise<AgentExit> {
    const [{ order, setting }, { signal }] = [this, this.stopping];
    const session = await setting.session(signal);
    const read = async (text: Payload): Promise<Buffer> =>
      Buffer.from(await retryDuringOutage(() => readPayload(setting.blobs, text), signal));
    const write = async (path: string, stdin: Uint8Array, first = ':'): Promise<void> => {
      const script = `${first} && mkdir -p ${quote(posix.dirname(path))} && cat > ${quote(path)}`;
      const done = await sandbox.run(config, { script, stdin, timeoutMs: LAYING_MS, signal });
      if (done.exitCode !== 0) throw new Error(`${path} could not be written. ${done.stderr.toString()}`);
    };
    const starter = quote(`#!/bin/sh\nexec ${setting.program.map(quote).join(' ')} "$@"`);
    const afresh = `chmod -R u+rwx ${FOLDER} 2>/dev/null; rm -rf ${FOLDER} && mkdir ${FOLDER} && printf %s ${starter} > ${PROGRAM} && chmod +x ${PROGRAM}`;
    await write(`${FOLDER}/AGENTS.md`, await read(order.instructions), afresh);
    for (const [path, ref] of Object.entries(order.files)) {
      await write(`${FOLDER}/${path}`, await retryDuringOutage(() => setting.blobs.get(ref), signal));
    }
    for (const [path, bytes] of session.files) await write(`${FOLDER}/${order.sessions}${path}`, bytes);

    const own = { AGENT_PROGRAM: PROGRAM, AGENT_DIR: FOLDER, AGENT_RESUMES: session.files.size > 0 ? '1' : '' };
    const env = { ...config.env, ...order.env, ...own };
    // The repo's variables may name a proxy of its own.
    const script = `export AGENT_URL="$SANDBOX_GATEWAY" no_proxy="127.0.0.1,$no_proxy" NO_PROXY="127.0.0.1,$NO_PROXY"; ${order.command}`;
    const stdin = await read(order.prompt);
    const command = { script, stdin, timeoutMs: NO_LIMIT_MS, signal, shell: 'foreground' } as const;
    return exitOf(await sandbox.run({ ...config, env }, command), config);
  }
}

function exitOf(done: Finished, config: SandboxConfig): AgentExit {
  const { exitCode, stopped, stdout, stderr } = done;
  if (!stopped) return { exit_code: exitCode, output: lastLines(stdout) + lastLines(stderr) };
  return { exit_code: null, output: stopped === 'aborted' ? '' : `It ${whyStopped(done, config, 0)}.` };
}

/** Whole lines, since half a secret could not be masked. */
function lastLines(bytes: Buffer): string {
  const from = Math.max(0, bytes.length - 64 * 1024);
  return bytes.toString('utf8', from).replace(/^.*\n?/, (line) => (from > 0 ? '' : line));
}
