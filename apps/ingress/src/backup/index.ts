import { setTimeout as sleep } from 'node:timers/promises';
import { Listing, refuseHalfRestored } from '@zombie/indexes';
import type { ServiceContext } from '@zombie/messaging';
import type { Feature } from '../feature';
import { BackupController } from './backup.controller';

const CATCH_UP_MS = 2000;

/** So that a list finds little left to do. */
async function keepListing({ bus, log }: ServiceContext, signal: AbortSignal): Promise<void> {
  const listing = new Listing(bus);
  while (await sleep(CATCH_UP_MS, true, { signal }).catch(() => false)) {
    await listing.catchUp(signal).catch((error: unknown) => log.warn({ err: error }, 'could not index the runs'));
  }
}

export const backupFeature: Feature = {
  controllers: [BackupController],
  async start(_app, context) {
    await refuseHalfRestored(context.bus);
    if (!context.takesWork) return undefined;
    const stopping = new AbortController();
    const keeping = keepListing(context, stopping.signal);
    return { close: () => (stopping.abort(), keeping) };
  },
};
