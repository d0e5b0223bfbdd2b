import { Bus, openCounts, SetAside } from '@zombie/messaging';
import type { Feature } from '../feature';
import { BudgetsController } from './budgets.controller';
import { DiskController } from './disk.controller';
import { MemoryController } from './memory.controller';
import { OpenApiController } from './openapi.controller';
import { SetAsideController } from './set-aside.controller';
import { SetAsideViews } from './set-aside-views';
import { TokensController } from './tokens.controller';

export const operatorFeature: Feature = {
  controllers: [
    MemoryController,
    BudgetsController,
    TokensController,
    SetAsideController,
    DiskController,
    OpenApiController,
  ],
  providers: [
    SetAsideViews,
    { provide: SetAside, useFactory: (bus: Bus) => openCounts(bus).then(() => SetAside.open(bus)), inject: [Bus] },
  ],
};
