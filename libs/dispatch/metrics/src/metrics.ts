import { setTimeout as sleep } from 'node:timers/promises';
import type { EventStore } from '@zombie/event-store';
import { EventBody } from '@zombie/log';
import type { Bus, QueueName, SetAside } from '@zombie/messaging';
import { present } from '@zombie/run';
import type { CapsView, DiskCheck } from '@zombie/views';
import { Gauge, Registry } from 'prom-client';
import { z } from 'zod';
import { COUNTED, EventMetrics } from './event-metrics';

const QUEUES: readonly QueueName[] = ['arrivals', 'signals', 'parked', 'work', 'jobs'];

// Half of Prometheus's default scrape timeout.
const PATIENCE_MS = 5000;

/** Only the events that are counted are checked in full. */
const Commit = z.array(z.object({ type: z.string(), at: z.string(), data: z.unknown() }));

/** The whole installation's metrics. They are read from NATS when asked for, so runs pay nothing for them. */
export class Metrics {
  private readonly eventMetrics = new EventMetrics();
  /** How far the logs have been counted. */
  private position = 0;
  private hasCaughtUp = false;
  private counting: Promise<void> = Promise.resolve();
  private next: Promise<void> | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly setAside: SetAside,
    private readonly disk: DiskCheck,
    private readonly caps: CapsView,
  ) {}

  async text(): Promise<string> {
    await Promise.race([this.catchUp(), sleep(PATIENCE_MS, undefined, { ref: false })]);
    // Counters that are still climbing through history would look like a burst of spend.
    return [await this.queues(), ...(this.hasCaughtUp ? [await this.eventMetrics.text(Date.now())] : [])].join('\n');
  }

  /** One count at a time. Scrapes share the next, since the one under way may stop short of what they should see. */
  private catchUp(): Promise<void> {
    const count = (): Promise<void> => {
      this.next = undefined;
      return this.count();
    };
    return (this.next ??= this.counting = this.counting.then(count, count));
  }

  private async count(): Promise<void> {
    for await (const stored of this.bus.streams.since('events', '*', this.position)) {
      const run = stored.key;
      const commit = await stored.read(Commit);
      const events = commit
        .filter(({ type }) => COUNTED.has(type))
        .map((event) => ({ body: EventBody.parse(event), at: Date.parse(event.at) }));
      const resumed = events.some(({ body }) => body.type === 'run_resumed') ? await this.events.load(run) : undefined;
      // Nothing fails from here on, so no commit is counted in part.
      for (const { body, at } of events) {
        if (body.type === 'run_resumed') this.eventMetrics.open(run, present(resumed, 'beginning').state.request, at);
        else this.eventMetrics.add(run, body, at);
      }
      this.position = stored.position;
    }
    this.hasCaughtUp = true;
  }

  private async queues(): Promise<string> {
    const { bus } = this;
    const registry = new Registry();
    const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
      new Gauge({ name: `zombie_${name}`, help, labelNames, registers: [registry] });
    const [queues, published, last, setAside, disk, caps] = await Promise.all([
      Promise.all(QUEUES.map(async (queue) => ({ queue, info: await (await bus.consumer(queue)).info(true) }))),
      bus.triggerQueues.list(),
      bus.streams.last('events', '*'),
      this.setAside.list(),
      this.disk.report(),
      this.caps.statement(),
    ]);
    const depth = gauge('queue_messages', 'Messages that wait for a service, or that one holds.', 'queue', 'state');
    for (const { queue, info } of queues) {
      depth.set({ queue, state: 'waiting' }, info.num_pending);
      depth.set({ queue, state: 'held' }, info.num_ack_pending);
    }
    const fill = gauge(
      'trigger_queue_fill_ratio',
      'The share of its room that a queue of NATS triggers uses.',
      'zombie',
    );
    for (const queue of published) fill.set({ zombie: queue.zombie }, queue.fill);
    const aside = gauge('set_aside_messages', 'Messages that no worker could handle.', 'queue');
    for (const queue of [...QUEUES, 'trigger']) aside.set({ queue }, 0);
    for (const { queue } of setAside) aside.inc({ queue });
    gauge('disk_free_bytes', "The room on the store's disk.").set(disk.free_bytes);
    gauge('disk_reserve_bytes', 'With less room than this, new triggers are refused.').set(disk.reserve_bytes);
    const cap = gauge('installation_cap_dollars', "The installation's caps.", 'window');
    const spent = gauge('installation_spent_dollars', 'What is spent of each of those caps.', 'window');
    for (const window of ['daily', 'monthly'] as const) {
      if (!caps?.[window].cap_dollars) continue;
      cap.set({ window }, caps[window].cap_dollars);
      spent.set({ window }, caps[window].spent_dollars);
    }
    gauge('metrics_uncounted_commits', 'Commits that this ingress has yet to count.').set(
      Math.max(0, (last?.position ?? 0) - this.position),
    );
    return registry.metrics();
  }
}
