import { setTimeout as sleep } from 'node:timers/promises';
import { Module } from '@nestjs/common';
import { EventStore, eventStoreProvider } from '@zombie/event-store';
import { Bus, startService, type Service, type ServiceContext } from '@zombie/messaging';
import type { Log } from '@zombie/telemetry';
import { Memories } from './memories';
import { MemoryController } from './memory.controller';
import { MemoryTools } from './memory-tools';
import { OperatorController } from './operator.controller';

const SWEEP_EVERY_MS = 5 * 60_000;

@Module({
  controllers: [MemoryController, OperatorController],
  providers: [
    eventStoreProvider,
    {
      provide: Memories,
      useFactory: (bus: Bus, events: EventStore) => Memories.open(bus, events),
      inject: [Bus, EventStore],
    },
    {
      provide: MemoryTools,
      useFactory: (bus: Bus, memories: Memories) => MemoryTools.open(bus, memories),
      inject: [Bus, Memories],
    },
  ],
})
class MemoryModule {}

async function keepSweeping(memories: Memories, log: Log, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await memories.sweep(signal).catch((error: unknown) => log.warn({ err: error }, 'could not sweep old entries'));
    await sleep(SWEEP_EVERY_MS, undefined, { signal }).catch(() => undefined);
  }
}

export async function startMemory(context: ServiceContext, _settings: { kurrentUrl?: string } = {}): Promise<Service> {
  const app = await startService(MemoryModule, context);
  const stopping = new AbortController();
  const memories = app.get(Memories);
  const sweeping = context.takesWork ? keepSweeping(memories, context.log, stopping.signal) : undefined;
  return {
    async close(): Promise<void> {
      stopping.abort();
      await sweeping;
      await app.close();
    },
  };
}
