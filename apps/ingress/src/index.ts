import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { limits } from '@zombie/contracts';
import { eventStoreProvider } from '@zombie/event-store';
import { Bucket, Bus, nestLogger, withContext, type Service, type ServiceContext } from '@zombie/messaging';
import { requireToken } from './authentication';
import { BlobsController } from './blobs.controller';
import { HealthController } from './health.controller';
import { ProblemFilter } from './problems';
import { CachedRecord, Records } from './records';
import { RunsController } from './runs.controller';
import { SETTINGS, type IngressSettings } from './settings';
import { Submissions } from './submissions';

// JSON can spell a byte as six.
const BODY_BYTES = 6 * (limits.specBytes + 2 * limits.settingsFileBytes);

@Module({
  controllers: [RunsController, BlobsController, HealthController],
  providers: [
    Records,
    Submissions,
    eventStoreProvider,
    { provide: Bucket, useFactory: (bus: Bus) => bus.bucket('records', CachedRecord), inject: [Bus] },
  ],
})
class IngressModule {}

export async function startIngress(
  context: ServiceContext,
  settings: IngressSettings,
): Promise<Service & { url: string }> {
  // Followers of a run would otherwise keep a stopping server open. They resume elsewhere.
  const adapter = new FastifyAdapter({ bodyLimit: BODY_BYTES, forceCloseConnections: true, exposeHeadRoutes: false });
  const server = adapter.getInstance();
  server.addHook('onRequest', requireToken(settings.token));
  server.addContentTypeParser('application/octet-stream', (_request, body, done) => done(null, body));
  const module = withContext(IngressModule, context, [{ provide: SETTINGS, useValue: settings }]);
  const app = await NestFactory.create<NestFastifyApplication>(module, adapter, {
    logger: nestLogger(context.log),
    abortOnError: false,
  });
  app.useGlobalFilters(new ProblemFilter(context.log));
  await app.listen(settings.port, settings.address);
  return { url: await app.getUrl(), close: () => app.close() };
}
