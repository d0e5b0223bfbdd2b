import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { Sessions, Tokens } from '@zombie/access';
import { limits } from '@zombie/contracts';
import { nestLogger, withContext, type RunningService, type ServiceContext } from '@zombie/messaging';
import { ORDER_SETTINGS } from '@zombie/orders';
import { Vault } from '@zombie/vault';
import { DiskCheck, VIEW_SETTINGS } from '@zombie/views';
import { listenGrpc, type GrpcServer } from './grpc/grpc.module';
import { authentication } from './http/authentication';
import { browserHeaders } from './http/browser-headers';
import { Drain } from './http/drain';
import { ProblemFilter, refuseUnroutable } from './http/problems';
import { refusalWhenFull } from './http/room';
import { IngressModule } from './ingress.module';
import { SETTINGS, type IngressSettings } from './settings';
import { unreadWebhookBodies } from './webhooks/webhooks.module';

// JSON can spell a byte as six.
const BODY_BYTES = 6 * (limits.specBytes + 2 * limits.settingsFileBytes);

// Thousands of clients may begin to wait for their runs at once.
const BACKLOG = 4096;

/** Without this, each start would load Fastify's own compilers of JSON Schema. */
function noSchemas(): never {
  throw new Error('Routes check their input with zod, and have no JSON Schema.');
}

export interface Ingress extends RunningService {
  url: string;
  grpcAddress: string | undefined;
}

export async function startIngress(context: ServiceContext, settings: IngressSettings): Promise<Ingress> {
  const [tokens, vault] = await Promise.all([
    Tokens.open(context.bus, settings.token),
    Vault.open(context.bus, settings.vaultKey),
  ]);
  const sessions = new Sessions(context.bus, tokens);
  const disk = new DiskCheck(settings.storeDisk);
  // A folder that is not there stops the start, and not each trigger.
  await disk.report();
  // Followers of a run would otherwise keep a stopping server open. They resume elsewhere.
  const adapter = new FastifyAdapter({
    bodyLimit: BODY_BYTES,
    forceCloseConnections: true,
    exposeHeadRoutes: false,
    routerOptions: { ignoreTrailingSlash: true },
    frameworkErrors: refuseUnroutable,
    schemaController: { compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas } },
  });
  const server = adapter.getInstance();
  const drain = new Drain();
  server.addHook('onRequest', browserHeaders);
  server.addHook('onRequest', drain.hook);
  server.addHook('onRequest', authentication(sessions));
  server.addHook('onRequest', refusalWhenFull(disk));
  server.addHook('onRequest', unreadWebhookBodies);
  server.addContentTypeParser('application/octet-stream', (_request, body, done) => done(null, body));
  const module = withContext(IngressModule, context, [
    ...[SETTINGS, ORDER_SETTINGS, VIEW_SETTINGS].map((provide) => ({ provide, useValue: settings })),
    { provide: DiskCheck, useValue: disk },
    { provide: Tokens, useValue: tokens },
    { provide: Sessions, useValue: sessions },
    { provide: Vault, useValue: vault },
  ]);
  const app = await NestFactory.create<NestFastifyApplication>(module, adapter, {
    logger: nestLogger(context.log),
    abortOnError: false,
  });
  app.useGlobalFilters(new ProblemFilter(context.log));

  let grpc: GrpcServer | undefined;
  const close = async (): Promise<void> => {
    await Promise.all([drain.finish(), grpc?.close()]);
    await app.close();
  };
  try {
    await app.init();
    if (context.alwaysOn) grpc = await listenGrpc(app, settings);
    await app.listen({ port: settings.port, host: settings.address, backlog: BACKLOG });
  } catch (error) {
    await close();
    throw error;
  }
  return { url: await app.getUrl(), grpcAddress: grpc?.address, close };
}
