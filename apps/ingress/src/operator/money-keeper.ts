import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable } from '@nestjs/common';
import { Background, CONTEXT, type RunningService, type ServiceContext } from '@zombie/messaging';
import { notificationsOfCap } from '@zombie/notify';
import { Registry } from '@zombie/registry';
import { CapsView, SpendReports } from '@zombie/views';

const EVERY_MS = 10_000;

/** Indexes spend, so that a report finds little left to do, and tells webhooks of a cap that is nearly spent. */
@Injectable()
export class MoneyKeeper extends Background {
  /** Only to save writes: the executor sends an id once, however often it is queued. */
  private readonly queued = new Set<string>();

  constructor(
    private readonly reports: SpendReports,
    private readonly caps: CapsView,
    private readonly registry: Registry,
    @Inject(CONTEXT) private readonly context: ServiceContext,
  ) {
    super();
  }

  private async warn(): Promise<void> {
    for (const warning of (await this.caps.statement())?.warnings ?? []) {
      const profiles = (await this.registry.list()).map(({ profile }) => profile);
      for (const notification of notificationsOfCap(profiles, warning, new Date())) {
        const { id, zombie } = notification;
        if (this.queued.has(id)) continue;
        await this.context.bus.streams.addOnce('notifications', `${zombie}.${id}`, notification);
        this.queued.add(id);
      }
    }
  }

  protected start(): RunningService | undefined {
    if (!this.context.alwaysOn) return undefined;
    const stopping = new AbortController();
    const { signal } = stopping;
    const keep = async (work: () => Promise<unknown>, failure: string): Promise<void> => {
      while (await sleep(EVERY_MS, true, { signal }).catch(() => false)) {
        await work().catch((error: unknown) => this.context.log.warn({ err: error }, failure));
      }
    };
    const keeping = Promise.all([
      keep(() => this.reports.index.catchUp(signal), 'could not index the spend'),
      keep(() => this.warn(), "could not look at the installation's caps"),
    ]);
    return { close: async () => void (stopping.abort(), await keeping) };
  }
}
