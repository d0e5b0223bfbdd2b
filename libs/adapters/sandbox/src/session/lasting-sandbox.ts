import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { notRun } from '../inside';
import { NO_RELAY } from '../network/network';
import { notesOn } from '../network/notes';
import { withNotes } from '../network/run-command';
import { quote } from '../quote';
import type { Command, Finished, Sandbox, SandboxConfig } from '../sandbox';
import { LastingServices } from '../services/lasting';
import { Background, BACKGROUND_COMMANDS } from './background';
import { openSession, type Opened } from './open';
import { race } from './race';
import { exportsOf } from './scripts';
import { LINGER_MS, SessionEnded, type Running } from './session';

type Live = Opened & { id: string; background: Background };

const NOTHING = { stdout: Buffer.alloc(0), stderr: Buffer.alloc(0), durationMs: 0 };
const TOO_MANY = `${BACKGROUND_COMMANDS} commands are running in the background already. Stop some first.`;

/**
 * One sandbox for many commands, which may run at once. Processes and /tmp stay until it is closed or passes a limit.
 * It starts with the first command, and again with the first after its end.
 */
export class LastingSandbox implements Sandbox {
  private opening: Promise<Live> | undefined;
  private live: Live | undefined;
  private readonly services: LastingServices;
  private serial = 0;

  /** Of a command's own config, only `env` counts. */
  constructor(
    private readonly sandbox: Sandbox,
    readonly config: SandboxConfig,
    { readyMs }: { readyMs?: number } = {},
  ) {
    this.services = new LastingServices(config.services ?? [], readyMs);
  }

  /** It differs after each start. Null while nothing is running. */
  get id(): string | null {
    return this.live?.session.isOpen ? this.live.id : null;
  }

  /** Whether a command is running or has left a process, as far as is known. */
  get isBusy(): boolean {
    return this.live?.session.isBusy ?? false;
  }

  /** What the services created in the checkout, relative to it. */
  get serviceFiles(): string[] {
    return this.services.inRepo;
  }

  /** The background commands that have ended since this was last asked. */
  takeNews(): string[] {
    return (this.live?.background.takeNews() ?? []).map((news) => `[sandbox] ${news}`);
  }

  /** Returns once no process is left. */
  async close(): Promise<void> {
    await (await this.opening?.catch(() => undefined))?.session.close();
  }

  async run(config: SandboxConfig, command: Command): Promise<Finished> {
    const refused = notRun(config, command);
    if (refused) return refused;
    let live: Live | undefined;
    try {
      live = await this.open(command.signal);
      return await (command.shell ? this.runShell(live, config, command) : this.runPlain(live, config, command));
    } catch (error) {
      if (error instanceof SessionEnded) return { ...NOTHING, exitCode: null, stopped: live?.session.passed ?? 'lost' };
      const aborted = notRun(config, command);
      if (aborted) return aborted;
      throw error;
    }
  }

  private async open(signal: AbortSignal | undefined): Promise<Live> {
    const { opening } = this;
    const known = await opening?.catch(() => undefined);
    if (known?.session.isOpen) return known;
    await known?.session.close();
    if (this.opening !== opening) return this.open(signal);
    return (this.opening = openSession(this.sandbox, this.config, signal).then(
      (opened) => (this.live = { ...opened, id: randomUUID().slice(0, 8), background: new Background(opened.session) }),
    ));
  }

  private start({ session, traffic, isConnected }: Live, { env }: SandboxConfig, command: Command): Promise<Running> {
    const unconnected =
      command.shell && (this.config.gateway ?? this.config.allow?.length) ? [`echo ${quote(NO_RELAY)} >&2`] : [];
    // The helper has the proxy's variables, and some of them add to the repo's.
    const network = Object.keys(env).some((name) => name.endsWith('_OPTS')) ? [traffic.exports] : [];
    return session.start(command, ++this.serial, [...exportsOf(env), ...(isConnected ? network : unconnected)]);
  }

  /** The runtime's own commands leave nothing behind. */
  private async runPlain(live: Live, config: SandboxConfig, command: Command): Promise<Finished> {
    const running = await this.start(live, config, command);
    const { isLeft, ...done } = await live.session.finish(running, command);
    for (const stream of [running.stdout, running.stderr]) stream.resume();
    if (isLeft) await live.session.kill(running);
    return done;
  }

  private async runShell(live: Live, config: SandboxConfig, command: Command): Promise<Finished> {
    const { session, traffic, background } = live;
    const { script, signal, fileBytes } = command;
    const host = {
      session,
      start: (own: Command): Promise<Running> => this.start(live, config, { ...own, fileBytes, shell: 'background' }),
      run: (own: Command): Promise<Finished> => this.runPlain(live, config, { ...own, shell: 'foreground' }),
    };
    const notes = await this.services.ensure(host, signal);
    if (command.shell === 'background') {
      if (background.isFull) return withNotes({ ...NOTHING, exitCode: 1, notes }, [TOO_MANY]);
      const running = await this.start(live, config, command);
      const said = background.keep(running, script, false);
      // One that fails at once, as a mistyped one does, is then news in this same call.
      if ((await race(running.gone, LINGER_MS)) !== 'timeout') await setImmediate();
      return withNotes({ ...NOTHING, exitCode: 0, stdout: Buffer.from(`${said}\n`), notes }, []);
    }

    const running = await this.start(live, config, command);
    const { isLeft, ...done } = await session.finish(running, command);
    if (isLeft && !background.isFull) notes.push(background.keep(running, script, true));
    else if (isLeft) {
      for (const stream of [running.stdout, running.stderr]) stream.resume();
      await session.kill(running);
      notes.push(`What the command left running was stopped. ${TOO_MANY}`);
    }
    if (session.isOpen) notes.push(...(await this.services.check(host, done.exitCode, signal)));
    const network = notesOn({
      allow: this.config.allow ?? [],
      purpose: 'agent',
      refused: traffic.refused,
      script,
      exitCode: done.exitCode,
      outputs: [done.stdout, done.stderr],
      serviceBroke: this.services.isBroken,
    });
    traffic.refused.clear();
    return withNotes({ ...done, notes }, network.notes);
  }
}
