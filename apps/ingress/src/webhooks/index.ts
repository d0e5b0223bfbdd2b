import type { Feature } from '../feature';
import { Admission } from './admission';
import { Receiver } from './receiver';
import { Refusals } from './refusals';
import { WEBHOOKS_PATH, WebhooksController } from './webhooks.controller';

export const webhooksFeature: Feature = {
  controllers: [WebhooksController],
  providers: [Admission, Receiver, Refusals],
  start(app) {
    // Fastify leaves a body of this type unread. The request's `raw.headers` keep the type that was sent.
    app
      .getHttpAdapter()
      .getInstance()
      .addHook('onRequest', (request, _reply, done) => {
        if (request.routeOptions.url?.startsWith(WEBHOOKS_PATH)) {
          request.headers = { 'content-type': 'application/octet-stream' };
        }
        done();
      });
    return Promise.resolve(undefined);
  },
};
