import type { z } from 'zod';
import { approvalRoutes } from './approvals';
import { auditRoutes } from './audit';
import { budgetRoutes } from './budgets';
import { consoleRoutes } from './console';
import { credentialRoutes } from './credentials';
import { memoryRoutes } from './memory';
import { operationRoutes } from './operations';
import { outsideRoutes } from './outside';
import { packRoutes } from './packs';
import type { ParamsOf } from './route';
import { runRoutes } from './runs';
import { threadRoutes } from './threads';
import { tokenRoutes } from './tokens';
import { webhookRoutes } from './webhooks';
import { zombieRoutes } from './zombies';

/** Every route of the HTTP API, by name. The server, its clients and the OpenAPI document all derive from this. */
export const routes = {
  ...runRoutes,
  ...packRoutes,
  ...approvalRoutes,
  ...auditRoutes,
  ...operationRoutes,
  ...zombieRoutes,
  ...threadRoutes,
  ...outsideRoutes,
  ...credentialRoutes,
  ...memoryRoutes,
  ...budgetRoutes,
  ...tokenRoutes,
  ...webhookRoutes,
  ...consoleRoutes,
};

export type Routes = typeof routes;
export type RouteName = keyof Routes;

export type PathParams<Name extends RouteName> = Record<ParamsOf<Routes[Name]['path']>, string>;

/** The JSON that a route answers with. */
export type ResponseOf<Name extends RouteName> = Routes[Name] extends { response: infer Schema extends z.ZodType }
  ? z.output<Schema>
  : void;
