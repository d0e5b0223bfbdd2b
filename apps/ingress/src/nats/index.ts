import { Registry } from '@zombie/zombies';
import type { Feature } from '../feature';
import { Publications } from './publications';
import { QueueWorkers } from './queue-workers';
import { watchForStrays } from './strays';

export const natsTriggersFeature: Feature = {
  providers: [Publications],
  async start(app, context) {
    if (!context.alwaysOn) return undefined;
    const publications = app.get(Publications);
    const workers = new QueueWorkers(context.bus, publications, context.log);
    const strays = await watchForStrays(context, workers, app.get(Registry), publications);
    await workers.sweep();
    return { close: () => strays.close().finally(() => workers.close()) };
  },
};
