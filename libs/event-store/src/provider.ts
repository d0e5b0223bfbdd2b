import type { Provider } from '@nestjs/common';
import { Bus } from '@zombie/messaging';
import { EventStore } from './event-store';

export const eventStoreProvider: Provider = {
  provide: EventStore,
  useFactory: (bus: Bus) => new EventStore(bus.streams),
  inject: [Bus],
};
