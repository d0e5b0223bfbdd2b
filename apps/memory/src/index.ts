import { Module } from '@nestjs/common';
import { MemoryEntry } from '@zombie/contracts';
import { Bucket, Bus, startService, type Service, type ServiceContext } from '@zombie/messaging';
import { Memories } from './memories';
import { MemoryController } from './memory.controller';

@Module({
  controllers: [MemoryController],
  providers: [
    Memories,
    { provide: Bucket, useFactory: (bus: Bus) => bus.bucket('memory', MemoryEntry), inject: [Bus] },
  ],
})
class MemoryModule {}

export const startMemory = (context: ServiceContext): Promise<Service> => startService(MemoryModule, context);
