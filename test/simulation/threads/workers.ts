import { startService, type ServiceContext } from '@zombie/messaging';
import { ORDER_SETTINGS } from '@zombie/orders';
import { Vault } from '@zombie/vault';
import { DiskCheck, VIEW_SETTINGS } from '@zombie/views';
import { SETTINGS } from '../../../apps/ingress/src/settings';
import { ThreadWorkersModule } from '../../../apps/ingress/src/thread-workers/thread-workers.module';

export const roomyDisk = { report: () => Promise.resolve({}), requireRoom: () => Promise.resolve() };

/** The part of ingress that takes work from a queue. */
export const startThreadWorkers = async (context: ServiceContext) =>
  startService(ThreadWorkersModule, context, [
    ...[SETTINGS, ORDER_SETTINGS, VIEW_SETTINGS].map((provide) => ({ provide, useValue: {} })),
    { provide: DiskCheck, useValue: roomyDisk },
    { provide: Vault, useValue: await Vault.open(context.bus, () => Buffer.alloc(32)) },
  ]);
