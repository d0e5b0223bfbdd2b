import { spawn } from 'node:child_process';
import type { KeyObject } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { RunRecord } from '@zombie/contracts';
import { ensureProgram, startNats, tryLock } from '@zombie/embedded';
import { rawKeyOf } from '@zombie/event-store';
import { readSettings } from '@zombie/hosting/settings';
import { startScriptedModel, type Quirks, type Script, type ScriptedModelOptions } from '@zombie/scripted-model';
import { expect, onTestFinished, vi } from 'vitest';
import { localKeys } from '../../apps/zombiectl/src/replay/key';
import { withoutOwnAgents } from './own-agents';
import { eventually } from './processes';
import { scenarioProvider } from './providers';
import { scratch, writeFiles } from './repo';
import { holdsEvents, problemsIn, withStore } from './stored-logs';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const LIKE_SONNET =
  'context_tokens: 1000000, max_output_tokens: 128000, input: 2, output: 10, cache_read: 0.1, cache_write: 2.5';

type Env = Record<string, string | undefined>;
interface Options {
  env?: Env;
  cwd?: string;
  stdin?: string | Buffer;
}

/** Of all installations, since a restored one has another's logs. */
const keys = new Map<string, KeyObject>();

/** A data folder, and the built zombiectl run against it with a clean environment. The logs that it leaves must verify. */
export class Installation {
  readonly home = join(scratch(), 'data');
  readonly env: Env = {
    PATH: process.env.PATH,
    HOME: process.env.HOME,
    XDG_CACHE_HOME: process.env.XDG_CACHE_HOME,
    USER: 'ana',
    ZOMBIE_HOME: this.home,
  };
  /** Set by a test that leaves a log or a blob damaged on purpose. */
  damagesLogs = false;
  /** Plays the reviewer of the models that start later. By default it approves. */
  reviewer: Script | undefined;
  /** The default model. */
  readonly modelId = scenarioProvider() === 'openai' ? 'openai/gpt-scripted' : 'claude-sonnet-5-6';

  constructor(private readonly program = join(process.env.ZOMBIE_DIST ?? join(ROOT, 'dist'), 'zombiectl.js')) {
    // These hooks run last to first, so by now the test's commands are dead.
    onTestFinished(async () => {
      for (const home of [this.home, join(this.home, 'demo')].filter((each) => holdsEvents(join(each, 'nats')))) {
        // A killed command's NATS server holds the lock until it is gone too.
        const lock = await vi.waitUntil(() => tryLock(join(home, 'host.lock')), { timeout: 30_000, interval: 20 });
        await this.verifyLogs(join(home, 'nats')).finally(() => lock.release());
      }
    });
  }

  private async verifyLogs(storeDir: string) {
    if (this.damagesLogs || !holdsEvents(storeDir)) return;
    this.noteKeys(this.env);
    expect(await withStore(storeDir, (bus) => problemsIn(bus, [...keys.values()])), 'logs that do not verify').toEqual(
      [],
    );
  }

  /** A test may replace a key, or give one to a single command. */
  private noteKeys({ ZOMBIE_SIGNING_KEY, ZOMBIE_VAULT_KEY }: Env) {
    try {
      const settings = readSettings({ ZOMBIE_HOME: this.home, ZOMBIE_SIGNING_KEY, ZOMBIE_VAULT_KEY });
      for (const key of localKeys(settings)) keys.set(rawKeyOf(key), key);
    } catch {
      // A key that is malformed on purpose signs nothing.
    }
  }

  /** Later commands use this model. The test fails if it rejects a request, as the real API would have. */
  async model(script: Script, contextTokens?: number) {
    if (scenarioProvider() === 'anthropic') {
      const model = await this.scripted({ script, contextTokens });
      Object.assign(this.env, { ANTHROPIC_API_KEY: model.apiKey, ANTHROPIC_BASE_URL: model.url });
      return model;
    }
    this.env.ZOMBIE_MODEL = this.modelId;
    if (!existsSync(join(this.home, 'models.yaml')))
      writeFiles(this.home, { 'models.yaml': `${this.modelId}: { ${LIKE_SONNET} }` });
    return this.openAiModel(script, contextTokens);
  }

  /** The same for the models named openai/<id>. */
  async openAiModel(script: Script, contextTokens?: number, quirks?: Partial<Quirks>) {
    const model = await this.scripted({ script, contextTokens, quirks });
    const key = quirks?.needsKey === false ? undefined : model.apiKey;
    Object.assign(this.env, { OPENAI_API_KEY: key, OPENAI_BASE_URL: `${model.url}/v1` });
    return model;
  }

  private async scripted(options: ScriptedModelOptions) {
    const model = await startScriptedModel({ ...options, reviewer: this.reviewer });
    onTestFinished(async () => {
      await model.close();
      expect(model.rejections).toEqual([]);
    });
    return model;
  }

  /** Later commands use a NATS server of the test's own. */
  async externalNats() {
    const program = await ensureProgram('nats-server', this.env, () => {});
    const storeDir = join(scratch(), 'nats');
    const nats = await startNats({ program, storeDir });
    onTestFinished(() => nats.stop().then(() => this.verifyLogs(storeDir)));
    this.env.NATS_URL = nats.url;
    return nats;
  }

  start(args: string[], { env, cwd = this.home.replace(/\/data$/, ''), stdin = '' }: Options = {}) {
    const all = { ...this.env, ...env };
    this.noteKeys(all);
    // It runs each agent that it finds.
    if (args.includes('doctor')) all.PATH = withoutOwnAgents(all.PATH);
    const child = spawn(process.execPath, [this.program, ...args], { env: all, cwd });
    child.stdin.on('error', () => {}).end(stdin);
    const seen = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text: string) => (seen.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (seen.stderr += text));
    const exited = once(child, 'close').then(([code]) => ({ code: code as number | null, ...seen }));
    const kill = (signal: NodeJS.Signals) => {
      child.kill(signal);
      return exited;
    };
    onTestFinished(async () => void (await kill('SIGKILL')));
    const shows = (text: string) => eventually(() => expect(seen.stdout + seen.stderr).toContain(text));
    return { pid: child.pid, seen, exited, kill, shows };
  }

  cli(args: string[], options?: Options) {
    return this.start(args, options).exited;
  }

  async json(args: string[], options?: Options) {
    const { stdout, stderr } = await this.cli([...args, '--json'], options);
    expect(stdout, stderr).not.toBe('');
    return JSON.parse(stdout);
  }

  startRun(repo: string, args: string[] = [], options: Options = {}) {
    const command = this.start(['run', '--spec', '-', '--repo', repo, '--json', ...args], {
      stdin: 'Do the work',
      ...options,
    });
    const id = () =>
      eventually(() => {
        expect(command.seen.stderr).toMatch(/run_\w{20}/);
        return /run_\w{20}/.exec(command.seen.stderr)![0];
      });
    const ended = async () => {
      const result = await command.exited;
      expect(result.stdout, result.stderr).toContain('"status"');
      return { ...result, record: RunRecord.parse(JSON.parse(result.stdout)) };
    };
    return { ...command, id, ended };
  }

  run(repo: string, args?: string[], options?: Options) {
    return this.startRun(repo, args, options).ended();
  }

  /** The log as `replay --json` prints it, or the data of its events of one type. */
  async replay(run: string) {
    const { stdout } = await this.cli(['replay', run, '--json']);
    const events = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    return { events, of: (type: string) => events.filter((event) => event.type === type).map((event) => event.data) };
  }

  /** Starts `up` or `serve <service>` and waits until it is ready. */
  async serve(args: string[] = ['up'], options?: Options) {
    const nats = args[0] === 'up' && !args.includes('--nats-port') ? ['--nats-port', '0'] : [];
    const server = this.start([...args, '--http-port', '0', '--grpc-port', '0', ...nats], options);
    await server.shows('is ready');
    return server;
  }

  /** Calls the running server's HTTP API with its token. */
  http(path: string, init: { method?: string; body?: string; headers?: Record<string, string> } = {}) {
    const { api_url, token } = JSON.parse(readFileSync(join(this.home, 'connection.json'), 'utf8'));
    const headers = { authorization: `Bearer ${token}`, ...(init.body && { 'content-type': 'application/json' }) };
    return fetch(`${api_url}${path}`, { ...init, headers: { ...headers, ...init.headers } });
  }
}
