import { Controller, Res } from '@nestjs/common';
import { EventStore } from '@zombie/event-store';
import { Bus, SetAside } from '@zombie/messaging';
import type { Metrics } from '@zombie/metrics';
import { CapsView, DiskCheck } from '@zombie/views';
import type { FastifyReply } from 'fastify';
import { Route } from '../http/route';

@Controller()
export class MetricsController {
  private metrics: Promise<Metrics> | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly setAside: SetAside,
    private readonly disk: DiskCheck,
    private readonly caps: CapsView,
  ) {}

  @Route('getMetrics')
  async get(@Res() reply: FastifyReply): Promise<void> {
    // A command that hosts is never scraped, and should not load the library.
    this.metrics ??= import('@zombie/metrics').then(
      ({ Metrics }) => new Metrics(this.bus, this.events, this.setAside, this.disk, this.caps),
    );
    const text = await (await this.metrics).text();
    await reply.type('text/plain; version=0.0.4; charset=utf-8').send(text);
  }
}
