import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@zombie/contracts';
import type { Registry } from '@zombie/registry';
import { tokensOf, type Tokens } from '@zombie/slack';
import type { Vault } from '@zombie/vault';
import AsyncLock from 'async-lock';
import { Connection, type Parts } from './connection';
import { listenersIn, type Listener } from './rules';

/** The vault tells nobody of a change. It is read only while a zombie uses Slack. */
const VAULT_MS = 1000;

const isSameApp = (a: Tokens | undefined, b: Tokens | undefined): boolean => JSON.stringify(a) === JSON.stringify(b);

/** One connection for each credential that a Slack trigger names, as zombies and credentials come and go. */
export class Connections {
  private readonly open = new Map<string, Connection>();
  private readonly problems = new Map<string, string>();
  private readonly lock = new AsyncLock({ maxPending: Infinity });
  private readonly closed = new AbortController();
  private readonly loops: Promise<void>[];
  private listeners: Listener[] = [];
  private isStale = true;

  constructor(
    private readonly registry: Registry,
    private readonly vault: Vault,
    private readonly parts: Parts,
  ) {
    this.loops = [this.repeat(() => this.watchZombies()), this.repeat(() => this.update())];
  }

  async close(): Promise<void> {
    this.closed.abort();
    await Promise.all(this.loops);
    await this.lock.acquire('', () => Promise.all([...this.open.values()].map((each) => each.close())));
  }

  private async repeat(work: () => Promise<void>): Promise<void> {
    const { signal } = this.closed;
    while (!signal.aborted) {
      await work().catch((error: unknown) => this.warn('', error));
      await sleep(VAULT_MS, undefined, { signal }).catch(() => undefined);
    }
  }

  private async watchZombies(): Promise<void> {
    for await (const name of this.registry.changes(this.closed.signal)) {
      const now = listenersIn([(await this.registry.find(name)) ?? []].flat());
      if (now.length === 0 && !this.listeners.some(({ zombie }) => zombie.name === name)) continue;
      this.isStale = true;
      await this.update();
    }
  }

  private update(): Promise<void> {
    return this.lock.acquire('', async () => {
      if (this.closed.signal.aborted) return;
      if (this.isStale) await this.readZombies();
      const credentials = this.listeners.length > 0 ? (await this.vault.read()).credentials : [];
      for (const name of new Set([...this.open.keys(), ...this.credentialsInUse()])) {
        let tokens: Tokens | undefined;
        try {
          if (this.credentialsInUse().includes(name)) tokens = tokensOf(name, credentials);
          this.problems.delete(name);
        } catch (error) {
          this.warn(name, error);
        }
        await this.connect(name, tokens);
      }
    });
  }

  private async readZombies(): Promise<void> {
    this.isStale = false;
    try {
      this.listeners = listenersIn(await this.registry.list());
      await this.parts.marks.forgetAllBut(this.credentialsInUse());
    } catch (error) {
      this.isStale = true;
      throw error;
    }
  }

  private credentialsInUse(): string[] {
    return this.listeners.map(({ trigger }) => trigger.credential);
  }

  private async connect(name: string, tokens: Tokens | undefined): Promise<void> {
    const present = this.open.get(name);
    if (isSameApp(present?.tokens, tokens)) return;
    // Slack shares an app's events among its connections, so each serves every credential that holds its tokens.
    const served = (): Listener[] =>
      this.listeners.filter(({ trigger }) => isSameApp(this.open.get(trigger.credential)?.tokens, tokens));
    if (tokens) this.open.set(name, new Connection(name, tokens, served, this.parts));
    else this.open.delete(name);
    await present?.close();
  }

  private warn(credential: string, error: unknown): void {
    const problem = messageOf(error);
    if (this.problems.get(credential) !== problem) this.parts.log.warn({ problem }, 'cannot listen to Slack');
    this.problems.set(credential, problem);
  }
}
