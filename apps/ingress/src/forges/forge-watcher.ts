import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable } from '@nestjs/common';
import { Background, CONTEXT, type RunningService, type ServiceContext } from '@zombie/messaging';
import { Registry } from '@zombie/registry';
import { openWatches, watchKey } from '@zombie/threads';
import { Poller } from './poller';
import { RepoWatch } from './repo-watch';

/** A forge asks for its requests to come one after another. */
const STAGGER_MS = 100;
const AGAIN_MS = 1000;

/** Keeps a watch on each repo of each installed zombie that has a forge trigger. */
@Injectable()
export class ForgeWatcher extends Background {
  /** By zombie, and then by URL in lower case. */
  private readonly watching = new Map<string, Map<string, RepoWatch>>();

  constructor(
    @Inject(CONTEXT) private readonly context: ServiceContext,
    private readonly registry: Registry,
    private readonly poller: Poller,
  ) {
    super();
  }

  /** For a webhook about the repo `name`, as in "acme/shop". Whether the zombie watches it. */
  wake(zombie: string, name: string): boolean {
    const found = [...(this.watching.get(zombie) ?? [])].filter(([url]) => url.endsWith(`/${name.toLowerCase()}`));
    for (const [, watch] of found) watch.wake();
    return found.length > 0;
  }

  protected start(): RunningService | undefined {
    if (!this.context.alwaysOn) return undefined;
    const closed = new AbortController();
    const following = this.follow(closed.signal);
    return {
      close: async (): Promise<void> => {
        closed.abort();
        await following;
        await Promise.all([...this.watching.keys()].map((name) => this.stop(name)));
      },
    };
  }

  private async follow(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        for await (const name of this.registry.changes(signal)) await this.renew(name);
      } catch (error) {
        if (!signal.aborted) this.context.log.warn({ err: error }, 'following the zombies failed');
      }
      await sleep(AGAIN_MS, undefined, { signal }).catch(() => undefined);
    }
  }

  /** A stopped zombie goes on reading, since its messages wait. A killed one forgets its place, and takes no backlog. */
  private async renew(name: string): Promise<void> {
    const { bus, log } = this.context;
    const zombie = await this.registry.lastKnown(name);
    const trigger = zombie?.triggers.find((each) => each.type === 'forge');
    if (!zombie || (!trigger && !this.watching.has(name))) return;
    await this.stop(name);
    const watches = await openWatches(bus);
    const urls = ['active', 'stopped'].includes(zombie.state) ? (trigger?.repos ?? []) : [];
    const kept = new Set(urls.map((url) => watchKey(name, url)));
    for (const key of await watches.keys(`${name}.*`)) if (!kept.has(key)) await watches.delete(key);
    if (!trigger) return;
    const start = (url: string, index: number): [string, RepoWatch] => [
      url.toLowerCase(),
      new RepoWatch({ zombie, trigger, url }, this.poller, watches, log, index * STAGGER_MS),
    ];
    this.watching.set(name, new Map(urls.map(start)));
  }

  private async stop(name: string): Promise<void> {
    await Promise.all([...(this.watching.get(name)?.values() ?? [])].map((watch) => watch.close()));
    this.watching.delete(name);
  }
}
