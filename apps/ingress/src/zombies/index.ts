import { Slots } from '@zombie/contracts';
import { Bus } from '@zombie/messaging';
import type { Feature } from '../feature';
import { HistoryController } from './history.controller';
import { Lifecycle } from './lifecycle';
import { Lines, SLOTS } from './lines';
import { Logs } from './logs';
import { Messages } from './messages';
import { MessagesController } from './messages.controller';
import { OutsideController } from './outside.controller';
import { Receipts } from './receipts';
import { Statuses } from './statuses';
import { ZombiesController } from './zombies.controller';

export const zombiesFeature: Feature = {
  controllers: [ZombiesController, HistoryController, MessagesController, OutsideController],
  providers: [
    Lifecycle,
    Lines,
    Logs,
    Messages,
    Receipts,
    Statuses,
    { provide: SLOTS, useFactory: (bus: Bus) => bus.bucket('slots', Slots), inject: [Bus] },
  ],
};
