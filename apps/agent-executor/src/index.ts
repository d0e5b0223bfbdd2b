import { Module } from '@nestjs/common';
import { eventStoreProvider } from '@zombie/event-store';
import { startService, type Service, type ServiceContext } from '@zombie/messaging';
import { Executor, SETTINGS, type ExecutorSettings } from './executor';
import { ExecutorController } from './executor.controller';

@Module({ controllers: [ExecutorController], providers: [Executor, eventStoreProvider] })
class AgentExecutorModule {}

export const startAgentExecutor = (context: ServiceContext, settings: ExecutorSettings): Promise<Service> =>
  startService(AgentExecutorModule, context, [{ provide: SETTINGS, useValue: settings }]);
