import { Controller, HttpException, Param, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Route, type RouteSpec } from '../http/route';
import { Admission, GITHUB } from './admission';
import { Receiver, WebhookAnswer } from './receiver';

export const WEBHOOKS_PATH = '/v1/webhooks/:zombie';

// Closing at once would reset a sender that is still writing, before it has read its refusal.
const LINGER_MS = 5000;

const hook = (ending: string, summary: string): RouteSpec => ({
  method: 'POST',
  path: `${WEBHOOKS_PATH}${ending}`,
  access: 'own',
  summary,
  status: 202,
  body: '*/*',
  response: WebhookAnswer,
});

@Controller()
export class WebhooksController {
  constructor(
    private readonly admission: Admission,
    private readonly receiver: Receiver,
  ) {}

  @Route(hook('', "Deliver a webhook, signed or with a bearer token, to any of a zombie's webhook triggers"))
  any(@Param('zombie') zombie: string, @Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    return this.deliver(zombie, undefined, request, reply);
  }

  @Route(hook(`/${GITHUB}`, 'Deliver a GitHub webhook, and pass on only failed workflow runs, as a flat envelope'))
  failedRuns(
    @Param('zombie') zombie: string,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    return this.deliver(zombie, GITHUB, request, reply);
  }

  @Route(hook('/:source', "Deliver a webhook to the zombie's trigger with this source"))
  bySource(
    @Param('zombie') zombie: string,
    @Param('source') source: string,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    return this.deliver(zombie, source.toLowerCase(), request, reply);
  }

  private async deliver(
    zombie: string,
    source: string | undefined,
    { raw }: FastifyRequest,
    reply: FastifyReply,
  ): Promise<void> {
    try {
      const admitted = await this.admission.admit(zombie, source, raw);
      const { status, body } = await this.receiver.receive(admitted, source === GITHUB);
      void reply.status(status).send(body);
    } catch (error) {
      if (!raw.complete) setTimeout(() => raw.complete || raw.socket.destroy(), LINGER_MS).unref();
      if (error instanceof HttpException && error.getStatus() === 401) void reply.header('www-authenticate', 'Bearer');
      throw error;
    }
  }
}
