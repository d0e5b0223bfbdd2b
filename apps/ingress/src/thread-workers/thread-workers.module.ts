import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Module } from '@nestjs/common';
import { EventStoreModule } from '@zombie/event-store';
import { DispatchModule } from '@zombie/intake';
import {
  Background,
  CONTEXT,
  Delayed,
  QueueWorker,
  unwrap,
  type Disposition,
  type RunningService,
  type ServiceContext,
} from '@zombie/messaging';
import { OrdersModule } from '@zombie/orders';
import { askAgain, Overtaken, Threads, ThreadWork } from '@zombie/threads';
import { ViewsModule } from '@zombie/views';
import { Speaker } from './speaker';
import { Taker } from './taker';
import { ThreadRuns } from './thread-runs';
import { Turn } from './turn';
import { Voices } from './voices';

// Enough that a forge that hangs does not hold up the other threads.
const AT_ONCE = 500;
const BEHIND_PAUSES_MS = [2, 5, 10, 20, 40, 80, 160, 320, 640];

@Module({
  imports: [DispatchModule, EventStoreModule, OrdersModule, ViewsModule],
  providers: [Speaker, Taker, ThreadRuns, Voices],
})
export class ThreadWorkersModule extends Background {
  constructor(
    @Inject(CONTEXT) private readonly context: ServiceContext,
    private readonly threads: Threads,
    private readonly taker: Taker,
    private readonly speaker: Speaker,
  ) {
    super();
  }

  protected async start(): Promise<RunningService | undefined> {
    const { bus, log, takesWork } = this.context;
    if (!takesWork) return undefined;
    const worker = new QueueWorker(
      bus,
      await bus.consumer('thread_work'),
      AT_ONCE,
      async (message, { draining }) => this.handle(await unwrap(bus.blobs, ThreadWork, message.json()), draining),
      log,
    );
    return { close: () => worker.drain() };
  }

  private async handle(work: ThreadWork, draining: AbortSignal): Promise<Disposition> {
    if (work.behind) return this.askAgain(work);
    using turn = await Turn.begin(this.context.bus, `${work.id}.${work.task}`, draining);
    if (!turn) return 'lost';
    try {
      const outcome = await this.perform(work, turn);
      return turn.isOver ? 'lost' : outcome;
    } catch (error) {
      if (error instanceof Overtaken || turn.isOver) return 'lost';
      if (draining.aborted) return 'release';
      if (error instanceof Delayed) return 'later';
      throw error;
    }
  }

  private async perform(work: ThreadWork, turn: Turn): Promise<Disposition> {
    const thread = await this.threads.find(work);
    if (!thread) return 'done';
    if (work.task === 'take') return this.taker.take(thread, turn);
    return work.task === 'speak' ? this.speaker.speak(thread, turn) : this.speaker.watch(thread);
  }

  private async askAgain(work: ThreadWork): Promise<Disposition> {
    for (const ms of BEHIND_PAUSES_MS) {
      if (await askAgain(this.context.bus.streams, work)) return 'done';
      await sleep(ms);
    }
    return 'later';
  }
}
