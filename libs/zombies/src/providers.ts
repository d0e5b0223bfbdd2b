import type { Provider } from '@nestjs/common';
import { Bus } from '@zombie/messaging';
import { Echoes } from './echoes';
import { Intake } from './intake';
import { Registry } from './registry';

export const zombieProviders: Provider[] = [Registry, Intake, Echoes].map((type) => ({
  provide: type,
  useFactory: (bus: Bus) => type.open(bus),
  inject: [Bus],
}));
