import { Inject, Module } from '@nestjs/common';
import { routes } from '@zombie/api';
import { EventStore, EventStoreModule } from '@zombie/event-store';
import { DispatchModule } from '@zombie/intake';
import { Background, Bus, CONTEXT, LOG, type RunningService, type ServiceContext } from '@zombie/messaging';
import { OrdersModule, Refusals, Resumes, WaitingReviews } from '@zombie/orders';
import type { onRequestHookHandler } from 'fastify';
import { ForgesModule } from '../forges/forges.module';
import { Admission } from './admission';
import { Receiver } from './receiver';
import { Reviews } from './reviews';
import { WebhooksController } from './webhooks.controller';
import { WriteAccess } from './write-access';

@Module({
  imports: [DispatchModule, EventStoreModule, ForgesModule, OrdersModule],
  controllers: [WebhooksController],
  providers: [
    Admission,
    Receiver,
    Refusals,
    Reviews,
    WriteAccess,
    {
      provide: WaitingReviews,
      useFactory: (...needs: Parameters<typeof WaitingReviews.open>) => WaitingReviews.open(...needs),
      inject: [Bus, EventStore, Resumes, LOG],
    },
  ],
})
export class WebhooksModule extends Background {
  constructor(
    @Inject(CONTEXT) private readonly context: ServiceContext,
    private readonly reviews: WaitingReviews,
  ) {
    super();
  }

  protected start(): RunningService | undefined {
    return this.context.alwaysOn ? this.reviews.start() : undefined;
  }
}

/** Fastify leaves a body of this type unread. The request's `raw.headers` keep the type that was sent. */
export const unreadWebhookBodies: onRequestHookHandler = (request, _reply, done) => {
  if (request.routeOptions.url?.startsWith(routes.deliverWebhook.path)) {
    request.headers = { 'content-type': 'application/octet-stream' };
  }
  done();
};
