import type { Feature } from '../feature';
import { BudgetsController } from './budgets.controller';
import { MemoryController } from './memory.controller';
import { OpenApiController } from './openapi.controller';
import { TokensController } from './tokens.controller';

export const operatorFeature: Feature = {
  controllers: [MemoryController, BudgetsController, TokensController, OpenApiController],
};
